package main

import (
	"context"
	"embed"
	"fmt"
	"net"
	"os"
	"reflect"

	"github.com/tributary-feed/tributary/internal/client"
)

//go:embed peer/peer.js peer/peer.sql peer/package.json
var peerFiles embed.FS

// comparedAnswers is how many of a workload's requests must get the same answer from both servers.
const comparedAnswers = 200

// againstPeer runs each workload on both servers, and the first pages on the floor too.
func (r *rig) againstPeer(ctx context.Context) error {
	if err := r.startPeer(ctx); err != nil {
		return err
	}
	ours, err := r.ours.serve(ctx)
	if err != nil {
		return err
	}
	floor, err := r.startFloor(ctx, ours)
	if err != nil {
		return err
	}
	if err := r.inboxMemory(ctx); err != nil {
		return err
	}
	for _, w := range []struct {
		name        string
		next        workload
		peer, floor float64
	}{
		{"First page", r.firstPage, 3, 0.55},
		{"First page, with fragments", r.fragments, 3, 0.55},
		{"Profile with common follows", r.profile, 2, 0},
		{"Deep page", r.deepPage, 2, 0},
		{"60/30/10 mix", r.mix, 2, 0},
	} {
		requests := r.draw(w.next)
		if err := sameAnswers(ctx, &ours.target, r.peer, requests[:min(comparedAnswers, len(requests))]); err != nil {
			return err
		}
		contenders := []contender{r.hammer(&ours.target, requests), r.hammer(r.peer, requests)}
		if w.floor > 0 {
			contenders = append(contenders, r.hammer(floor, requests))
		}
		results, err := race(ctx, contenders...)
		if err != nil {
			return err
		}
		us, them := results[0], results[1]
		r.report.bars = append(r.report.bars, bar{w.name, us.rate(), them.rate()})
		r.report.add(w.name, fmt.Sprintf("%s; peer %s", us, them), us.over(them), atLeast(w.peer, "%.2f× the peer"))
		if w.floor > 0 {
			r.report.add(w.name+", p99", "", us.p99()/them.p99(), atMost(1, "%.2f× the peer"))
			r.report.add(w.name+", against the floor", fmt.Sprint("floor ", results[2]), 100*us.over(results[2]), atLeast(100*w.floor, "%.0f%%"))
		}
	}
	return ours.stop()
}

// startPeer installs, loads and warms the peer, the first time that it is called.
func (r *rig) startPeer(ctx context.Context) error {
	if r.peer != nil {
		return nil
	}
	fmt.Println("Loading the peer…")
	if err := os.CopyFS(r.path("node"), peerFiles); err != nil {
		return err
	}
	home := r.path("node/peer")
	if err := runCommand(ctx, home, nil, "npm", "install", "--silent", "--no-audit", "--no-fund"); err != nil {
		return err
	}
	env, _, err := r.newStores(ctx, "peer")
	if err != nil {
		return err
	}
	took, err := timed(func() error { return r.psql(ctx, "peer", r.path("usual"), "-f", home+"/peer.sql") })
	if err != nil {
		return err
	}
	r.report.add("Import", fmt.Sprintf("%.0f s; COPY into the peer's tables %.0f s", r.importTime.Seconds(), took.Seconds()),
		took.Seconds()/r.importTime.Seconds(), atLeast(1, "%.2f× COPY"))
	if err := r.settle(ctx, "peer"); err != nil {
		return err
	}
	addr, err := freeAddr(ctx)
	if err != nil {
		return err
	}
	_, port, _ := net.SplitHostPort(addr)
	if _, err := r.start(ctx, addr, append(env, "PORT="+port, "NODE_ENV=production"), "node", home+"/peer.js"); err != nil {
		return err
	}
	r.peer = &target{client.New("http://"+addr+"/graphql", ""), map[string]string{}}
	for _, reader := range r.readerIDs() {
		r.peer.tokens[reader] = reader // The peer has no sessions.
	}
	return r.peer.warm(ctx, r.readerIDs())
}

func sameAnswers(ctx context.Context, a, b *target, requests []request) error {
	for _, req := range requests {
		if req.query == publish {
			continue
		}
		var answers [2]any
		for i, server := range []*target{a, b} {
			if err := server.as(req.user).Do(ctx, req.query, req.vars, &answers[i]); err != nil {
				return err
			}
			dropOpaque(answers[i])
		}
		if !reflect.DeepEqual(answers[0], answers[1]) {
			return fmt.Errorf("the servers' answers differ for user %s with %v", req.user, req.vars)
		}
	}
	return nil
}

// dropOpaque deletes what the two servers spell differently, and what the peer only guesses.
func dropOpaque(value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range []string{"id", "cursor", "endCursor", "hasNextPage"} {
			delete(value, key)
		}
		for _, child := range value {
			dropOpaque(child)
		}
	case []any:
		for _, child := range value {
			dropOpaque(child)
		}
	}
}
