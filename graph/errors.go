package graph

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"golang.org/x/time/rate"

	"github.com/tributary-feed/tributary/internal/fault"
	"github.com/tributary-feed/tributary/internal/logs"
	"github.com/tributary-feed/tributary/internal/postgres"
)

// presenter is the one place where an error becomes what a client sees.
type presenter struct {
	log *slog.Logger
	// outages keeps an outage, which fails every request, from flooding the log.
	outages rate.Sometimes
}

func newPresenter(log *slog.Logger) *presenter {
	return &presenter{log: log, outages: rate.Sometimes{Interval: time.Second}}
}

func (p *presenter) present(ctx context.Context, err error) *gqlerror.Error {
	located := graphql.DefaultErrorPresenter(ctx, err)
	coded := classify(ctx, err, located)
	extensions := map[string]any{"code": string(coded.Code)}
	if coded.Field != "" {
		extensions["field"] = coded.Field
	}
	switch coded.Code {
	case fault.RateLimited:
		extensions["retryAfter"] = int(coded.RetryAfter.Seconds())
	case fault.Internal:
		extensions["requestId"] = logs.RequestID(ctx)
		p.log.ErrorContext(ctx, "a request failed", "path", located.Path.String(), "error", err)
	case fault.Unavailable:
		if coded.Cause != nil && !errors.Is(ctx.Err(), context.Canceled) {
			p.outages.Do(func() { p.log.WarnContext(ctx, "requests are unavailable", "error", coded.Cause) })
		}
	}
	return &gqlerror.Error{Message: coded.Message, Path: located.Path, Locations: located.Locations, Extensions: extensions}
}

func classify(ctx context.Context, err error, located *gqlerror.Error) *fault.Error {
	if coded, ok := errors.AsType[*fault.Error](err); ok {
		return coded
	}
	// gqlgen puts a value that it cannot unmarshal on a path below the field's own.
	if field := graphql.GetPath(ctx); len(field) > 0 && len(located.Path) > len(field) {
		for _, element := range slices.Backward(located.Path) {
			if name, ok := element.(ast.PathName); ok {
				return fault.Invalid(string(name), "is not valid: %.200s", located.Message)
			}
		}
	}
	if postgres.IsOutage(err) || errors.Is(err, context.Canceled) {
		return fault.Outage(err)
	}
	return fault.New(fault.Internal, "something went wrong on the server; report the requestId to its operator")
}

func recovered(_ context.Context, value any) error {
	return fmt.Errorf("panic: %v\n%s", value, debug.Stack())
}
