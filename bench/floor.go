package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/tributary-feed/tributary/internal/client"
)

// startFloor serves the least that any ZSET feed must do: net/http, one read of
// the reader's real inbox, and a real page's bytes, which never change.
func (r *rig) startFloor(ctx context.Context, ours *node) (*target, error) {
	var page json.RawMessage
	if err := ours.as(r.readerIDs()[0]).Do(ctx, firstPage, nil, &page); err != nil {
		return nil, err
	}
	store, keys, err := r.inboxes(ctx)
	if err != nil {
		return nil, err
	}
	floor := &target{tokens: map[string]string{}}
	for i, reader := range r.readerIDs() {
		floor.tokens[reader] = keys[i%len(keys)]
	}
	length := strconv.Itoa(len(page))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body)
		key := req.Header.Get("Authorization")[len("Bearer "):]
		if err := store.Do(req.Context(), "ZREVRANGEBYSCORE", key, "+inf", "0", "LIMIT", 0, 20).Err(); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", length)
		_, _ = w.Write(page)
	}))
	r.onClose(func() error { server.Close(); return nil })
	floor.Client = client.New(server.URL+"/graphql", "")
	return floor, nil
}

// inboxMemory asks Redis for the size of the largest inbox.
func (r *rig) inboxMemory(ctx context.Context) error {
	store, keys, err := r.inboxes(ctx)
	if err != nil {
		return err
	}
	var largest int64
	for _, key := range keys {
		size, err := store.MemoryUsage(ctx, key).Result()
		if err != nil {
			return err
		}
		largest = max(largest, size)
	}
	r.report.add("Redis memory for an active reader", fmt.Sprintf("the largest of %d inboxes", len(keys)), float64(largest)/1000, atMost(4, "%.1f KB"))
	return nil
}

func (r *rig) inboxes(ctx context.Context) (*redis.Client, []string, error) {
	options, err := redis.ParseURL(r.ours.redisURL)
	if err != nil {
		return nil, nil, err
	}
	options.PoolSize = 32
	store := redis.NewClient(options)
	r.onClose(store.Close)
	keys, err := store.Keys(ctx, "*:feeds:*").Result()
	if err == nil && len(keys) == 0 {
		err = errors.New("no reader has an inbox")
	}
	return store, keys, err
}
