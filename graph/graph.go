// Package graph resolves schema.graphql.
//
// A resolver checks who is asking, calls one of the internal packages, and
// returns values that package view has already cleared for that viewer.
package graph

import (
	"log/slog"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/executor"
	"github.com/99designs/gqlgen/graphql/handler/extension"

	"github.com/tributary-feed/tributary/graph/generated"
	"github.com/tributary-feed/tributary/internal/accounts"
	"github.com/tributary-feed/tributary/internal/auth"
	"github.com/tributary-feed/tributary/internal/blogs"
	"github.com/tributary-feed/tributary/internal/changes"
	"github.com/tributary-feed/tributary/internal/discover"
	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/live"
	"github.com/tributary-feed/tributary/internal/social"
	"github.com/tributary-feed/tributary/internal/view"
)

// Resolver holds what the resolvers call.
type Resolver struct {
	Policy Policy

	Tail      *changes.Tail
	Views     *view.Store
	Feeds     *feed.Reader
	Lists     *social.Lists
	Discovery *discover.Service
	Hub       *live.Hub

	Accounts  *accounts.Service
	Relations *social.Writer
	Writer    *blogs.Writer
	Throttle  *auth.Throttle
}

// Schema returns the executable schema.
func (r *Resolver) Schema() graphql.ExecutableSchema {
	return generated.NewExecutableSchema(generated.Config{Resolvers: root{r}})
}

// NewExecutor returns an executor whose errors all have codes.
func NewExecutor(schema graphql.ExecutableSchema, log *slog.Logger) *executor.Executor {
	exec := executor.New(schema)
	exec.Use(extension.Introspection{})
	exec.SetErrorPresenter(newPresenter(log).present)
	exec.SetRecoverFunc(recovered)
	return exec
}

type (
	root                   struct{ *Resolver }
	queryResolver          struct{ *Resolver }
	mutationResolver       struct{ *Resolver }
	subscriptionResolver   struct{ *Resolver }
	userResolver           struct{ *Resolver }
	blogResolver           struct{ *Resolver }
	feedConnectionResolver struct{}
)

func (r root) Query() generated.QueryResolver                 { return queryResolver(r) }
func (r root) Mutation() generated.MutationResolver           { return mutationResolver(r) }
func (r root) Subscription() generated.SubscriptionResolver   { return subscriptionResolver(r) }
func (r root) User() generated.UserResolver                   { return userResolver(r) }
func (r root) Blog() generated.BlogResolver                   { return blogResolver(r) }
func (root) FeedConnection() generated.FeedConnectionResolver { return feedConnectionResolver{} }
