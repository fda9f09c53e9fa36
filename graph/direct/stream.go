package direct

import (
	"context"
	"reflect"

	"github.com/99designs/gqlgen/graphql"
)

// stream turns a subscription's channel into the function that gqlgen calls
// for each event. gqlgen accepts exactly this unnamed type from a middleware.
func stream(alias string, events reflect.Value, encode encoder) func(context.Context) graphql.Marshaler {
	prefix := "{" + memberKey(alias)
	return func(ctx context.Context) graphql.Marshaler {
		_, event, open := reflect.Select([]reflect.SelectCase{
			{Dir: reflect.SelectRecv, Chan: events},
			{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(ctx.Done())},
		})
		if !open {
			return nil
		}
		out := newBuffer()
		out.append(prefix)
		if !encode(out, addressable(event)) {
			// The event is off the channel, so it cannot be left to gqlgen.
			graphql.AddErrorf(ctx, "an event of %s has a null where the schema allows none", alias)
			out.bytes = append(out.bytes[:len(prefix)], "null"...)
		}
		out.append("}")
		return out
	}
}
