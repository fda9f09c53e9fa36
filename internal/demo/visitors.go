package demo

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/fault"
)

const chatterEvery = 12 * time.Second

// Visitors acts as the demo's users, through the API.
type Visitors struct{ backend client.Client }

// NewVisitors takes a client with the service key.
func NewVisitors(backend client.Client) *Visitors { return &Visitors{backend: backend} }

// SignIn returns a new session token for a demo user.
func (v *Visitors) SignIn(ctx context.Context, handle string) (string, error) {
	var data struct{ CreateSession struct{ Token string } }
	err := v.backend.Do(ctx, `mutation($user: ID!) { createSession(userId: $user) { token } }`, client.Vars{"user": apiID(handle)}, &data)
	return data.CreateSession.Token, err
}

// WarmInboxes reads every demo user's feed, so that Redis has something to look at.
func (v *Visitors) WarmInboxes(ctx context.Context) error {
	for _, p := range Cast {
		if err := v.as(ctx, p, `{ feed { minTime } }`, nil); err != nil {
			return err
		}
	}
	return nil
}

// Chatter publishes a blog now and then until ctx ends, so that subscriptions move.
func (v *Visitors) Chatter(ctx context.Context, log *slog.Logger) {
	const publish = `mutation($text: String) { publishBlog(input: {content: $text}) { blog { id } } }`
	for {
		select {
		case <-time.After(chatterEvery):
		case <-ctx.Done():
			return
		}
		p := Cast[rand.IntN(len(Cast))]
		if err := v.as(ctx, p, publish, client.Vars{"text": p.blog(rand.IntN(p.blogs()))}); err != nil && ctx.Err() == nil {
			log.Warn("a demo user could not publish", "error", err)
		}
	}
}

// as runs an operation as a demo user, unless the developer has deleted them.
func (v *Visitors) as(ctx context.Context, p Person, query string, vars client.Vars) error {
	err := v.backend.As(apiID(p.Handle)).Do(ctx, query, vars, nil)
	if fault.CodeOf(err) == fault.Unauthenticated {
		return nil
	}
	return err
}

func apiID(handle string) string { return "external:" + externalID(handle) }
