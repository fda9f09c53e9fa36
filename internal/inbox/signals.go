package inbox

import (
	"context"
	"time"

	"github.com/tributary-feed/tributary/internal/model"
)

// pokeChannel is shared by deployments on one Redis, so a poke carries its incarnation.
const pokeChannel = "tributary:pokes"

// Poke hints to every node that there are changes to poll. It may be lost.
func (s *Store) Poke(ctx context.Context, era model.Era) {
	_, _ = s.pipeline(ctx, []call{{args: []any{"PUBLISH", pokeChannel, era.Incarnation}}})
}

// OnPoke calls poked with the incarnation of each poke, until ctx ends.
func (s *Store) OnPoke(ctx context.Context, poked func(incarnation string)) {
	if s.client == nil {
		return
	}
	subscription := s.client.Subscribe(ctx, pokeChannel)
	stop := context.AfterFunc(ctx, func() { _ = subscription.Close() })
	defer stop()
	for message := range subscription.Channel() {
		poked(message.Payload)
	}
}

// CountAttempt adds one to a counter that all nodes share and that starts again
// after each window. It returns the count and the time until then.
func (s *Store) CountAttempt(ctx context.Context, era model.Era, name string, window time.Duration) (int, time.Duration, error) {
	reply, err := s.do(ctx, call{countScript, []string{prefix(era) + "attempts:" + name}, []any{window.Milliseconds()}})
	if err != nil {
		return 0, 0, err
	}
	answer, err := reply.Int64Slice()
	if err != nil {
		return 0, 0, err
	}
	return int(answer[0]), time.Duration(answer[1]) * time.Millisecond, nil
}
