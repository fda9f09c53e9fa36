package transport

import (
	"context"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/tributary-feed/tributary/internal/fault"
)

// unknownOperation is the type of an operation that has not been parsed.
const unknownOperation ast.Operation = "unknown"

var errTimeout = fault.New(fault.Unavailable, "the operation ran out of time; try again, or ask for less")

// operation is one request on its way through the pipeline. A transport calls
// admit and prepare, then ends it with one of refuse, execute and subscribe.
type operation struct {
	handler *Handler
	ctx     context.Context
	cancel  context.CancelFunc
	began   time.Time

	done     func()                    // set by admit
	kind     ast.Operation             // set by prepare
	prepared *graphql.OperationContext // set by prepare
}

func (h *Handler) begin(ctx context.Context) *operation {
	o := &operation{handler: h, began: time.Now(), kind: unknownOperation}
	o.ctx, o.cancel = context.WithDeadline(ctx, o.began.Add(h.config.Timeout))
	return o
}

func (o *operation) admit(credentials Credentials) (errs gqlerror.List) {
	defer o.handler.rescue(o.ctx, &errs)
	ctx, done, err := o.handler.config.Gate.Admit(o.ctx, credentials)
	if err != nil {
		return listOf(err)
	}
	o.ctx, o.done = ctx, done
	return nil
}

func (o *operation) prepare(params *graphql.RawParams) (errs gqlerror.List) {
	defer o.handler.rescue(o.ctx, &errs)
	ctx, prepared, errs := o.handler.preparer.Prepare(o.ctx, params)
	if errs != nil {
		return errs
	}
	o.ctx, o.prepared, o.kind = ctx, prepared.OperationContext, prepared.Operation.Operation
	return nil
}

// refuse ends the operation without running it. The response has no data.
func (o *operation) refuse(errs gqlerror.List) *graphql.Response {
	response := &graphql.Response{Errors: o.handler.present(o.ctx, errs)}
	o.finish(response.Errors)
	return response
}

// execute runs a query or a mutation. The response has no data if it never ran.
func (o *operation) execute() *graphql.Response {
	next, ctx, errs := o.dispatch(o.ctx)
	if errs != nil {
		return o.refuse(errs)
	}
	response := o.handler.pull(ctx, next)
	if response == nil { // gqlgen starts nothing once its context has ended.
		return o.refuse(listOf(errTimeout))
	}
	o.finish(response.Errors)
	return response
}

// subscribe starts a subscription that lasts until life ends, or refuses it.
// The caller must end life in either case.
func (o *operation) subscribe(life context.Context) (*subscription, *graphql.Response) {
	ctx, abandon := context.WithCancel(borrowedValues{Context: life, values: context.WithoutCancel(o.ctx)})
	inTime := context.AfterFunc(o.ctx, abandon)
	next, ctx, errs := o.dispatch(ctx)
	if !inTime() {
		errs = listOf(errTimeout)
	}
	if errs != nil {
		return nil, o.refuse(errs)
	}

	// Given a context that has ended, gqlgen yields the errors of a failed start
	// but takes no event from one that succeeded.
	ended, end := context.WithCancel(ctx)
	end()
	if failure := o.handler.pull(ended, next); failure != nil {
		o.finish(failure.Errors)
		return nil, failure
	}
	o.finish(nil)
	return &subscription{handler: o.handler, ctx: ctx, next: next}, nil
}

func (o *operation) dispatch(ctx context.Context) (next graphql.ResponseHandler, _ context.Context, errs gqlerror.List) {
	defer o.handler.rescue(ctx, &errs)
	next, ctx = o.handler.config.Executor.DispatchOperation(ctx, o.prepared)
	return next, ctx, nil
}

// finish gives the operation's place back before anything is written, so that
// a slow client does not keep it.
func (o *operation) finish(errs gqlerror.List) {
	if o.done != nil {
		o.done()
	}
	if observe := o.handler.config.Observe; observe != nil {
		observe(o.ctx, string(o.kind), time.Since(o.began), errs)
	}
	o.cancel()
}

// subscription is an operation that has started to yield events.
type subscription struct {
	handler *Handler
	ctx     context.Context
	next    graphql.ResponseHandler
}

// forward sends events until there are no more or send returns false. It
// returns the failure that ended them, if one did. An event's data is valid
// only during send.
func (s *subscription) forward(send func(event *graphql.Response) bool) (failure *graphql.Response) {
	for {
		event := s.handler.pull(s.ctx, s.next)
		if event == nil || event.Data == nil {
			return event
		}
		if !send(event) {
			return nil
		}
	}
}

// pull returns gqlgen's next response, fit to send, or nil if there is none.
func (h *Handler) pull(ctx context.Context, next graphql.ResponseHandler) (response *graphql.Response) {
	var panicked gqlerror.List
	defer func() {
		if panicked != nil {
			response = &graphql.Response{Errors: panicked}
		}
		if response != nil {
			response.Errors = ensureCodes(response.Errors[:min(len(response.Errors), MaxResponseErrors)])
		}
	}()
	defer h.rescue(ctx, &panicked)
	return next(ctx)
}

// borrowedValues is a context with one parent's lifetime and both parents' values.
type borrowedValues struct {
	context.Context
	values context.Context
}

func (b borrowedValues) Value(key any) any {
	if value := b.values.Value(key); value != nil {
		return value
	}
	return b.Context.Value(key)
}
