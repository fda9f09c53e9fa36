package inbox

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/tributary-feed/tributary/internal/model"
	"github.com/tributary-feed/tributary/internal/page"
)

// ErrDamaged is an inbox with a member that Tributary did not write, or a score that it did not give.
var ErrDamaged = errors.New("the inbox is damaged")

// Peek reads the whole inbox and checks its scores, without counting as a visit by its reader.
func (in Inbox) Peek(ctx context.Context) (window page.Window, mark model.BlogID, err error) {
	window, mark, err = in.read(ctx, page.MaxTime, in.store.config.Size+1, 0)
	if err != nil || len(window.Positions) == 0 {
		return window, mark, err
	}
	members := make([]string, len(window.Positions))
	for i, p := range window.Positions {
		members[i] = member(p)
	}
	scores, err := in.store.client.ZMScore(ctx, in.keys[0], members...).Result()
	for i, score := range scores {
		// A member that has been trimmed since has no score.
		if score != 0 && score != float64(window.Positions[i].Time) {
			return window, mark, ErrDamaged
		}
	}
	return window, mark, err
}

// EachReader calls visit for every reader who has an inbox key, trusted or not.
func (s *Store) EachReader(ctx context.Context, era model.Era, visit func(model.UserID) error) error {
	return s.scan(ctx, prefix(era)+strconv.Itoa(s.config.Size)+":*:feeds:*", func(key string) error {
		reader, err := strconv.ParseInt(key[strings.LastIndexByte(key, ':')+1:], 10, 64)
		if err != nil {
			return fmt.Errorf("unexpected Redis key %q", key)
		}
		return visit(model.UserID(reader))
	})
}

// EachFollowSet calls visit for every follow set that Intersect would use.
func (s *Store) EachFollowSet(ctx context.Context, era model.Era, visit func(FollowSet, model.Users) error) error {
	start := followSetPrefix(era)
	return s.scan(ctx, start+"*", func(key string) error {
		set := FollowSet{Era: era}
		if _, err := fmt.Sscanf(strings.TrimPrefix(key, start), "%d:%d", &set.User, &set.Version); err != nil {
			return fmt.Errorf("unexpected Redis key %q", key)
		}
		if members, stored := s.Intersect(ctx, set, set); stored {
			return visit(set, members)
		}
		return nil
	})
}

// scan calls visit, for one key at a time, with the keys that match a pattern.
func (s *Store) scan(ctx context.Context, pattern string, visit func(key string) error) error {
	var visiting sync.Mutex
	err := eachMaster(ctx, s.client, func(ctx context.Context, master redis.UniversalClient) error {
		visiting.Lock()
		defer visiting.Unlock()
		keys := master.Scan(ctx, 0, pattern, 1_000).Iterator()
		for key := range keys.Vals(ctx) {
			if err := visit(key); err != nil {
				return err
			}
		}
		if keys.Err() != nil {
			return fmt.Errorf("scan Redis: %w", keys.Err())
		}
		return nil
	})
	if err == nil && !s.Up() {
		return errors.New("redis stopped answering")
	}
	return err
}
