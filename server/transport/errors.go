package transport

import (
	"context"
	"fmt"

	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/tributary-feed/tributary/internal/fault"
)

func badRequest(format string, args ...any) error {
	return fault.New(fault.BadUserInput, format, args...)
}

func listOf(err error) gqlerror.List {
	return gqlerror.List{gqlerror.WrapIfUnwrapped(err)}
}

// present puts errors through the executor's presenter, except those that have
// a code and so are ready to send.
func (h *Handler) present(ctx context.Context, errs gqlerror.List) gqlerror.List {
	presented := make(gqlerror.List, 0, len(errs))
	for _, err := range errs {
		if codeOf(err) != "" {
			presented = append(presented, err)
			continue
		}
		presented = append(presented, h.config.Executor.DispatchError(ctx, gqlerror.List{err}).Errors...)
	}
	return ensureCodes(presented)
}

// rescue, when deferred, turns a panic into a presented error. gqlgen guards
// only resolvers, and on a WebSocket there is no net/http to catch the rest.
func (h *Handler) rescue(ctx context.Context, errs *gqlerror.List) {
	if r := recover(); r != nil {
		*errs = ensureCodes(listOf(h.config.Executor.PresentRecoveredError(ctx, r)))
	}
}

// ensureCodes gives a code to any error that the presenter left without one.
func ensureCodes(errs gqlerror.List) gqlerror.List {
	for _, err := range errs {
		if codeOf(err) != "" {
			continue
		}
		if err.Extensions == nil {
			err.Extensions = map[string]any{}
		}
		err.Extensions["code"] = string(fault.CodeOf(err))
	}
	return errs
}

// codeOf returns the code of a presented error, whichever string type holds it.
func codeOf(err *gqlerror.Error) fault.Code {
	if code := err.Extensions["code"]; code != nil {
		return fault.Code(fmt.Sprint(code))
	}
	return ""
}
