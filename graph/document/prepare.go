package document

import (
	"context"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/99designs/gqlgen/graphql/executor"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/tributary-feed/tributary/internal/fault"
)

// Preparer readies requests for one executor.
type Preparer struct {
	cache    *Cache
	executor *executor.Executor
}

// Operation is a request that has passed every check.
type Operation struct {
	*graphql.OperationContext

	Schema *ast.Schema
	// Memo is shared by every request for the same document.
	Memo *Memo
	// Conditions encodes the variables that @skip and @include read. Two runs
	// of an operation with equal Conditions select the same fields.
	Conditions string

	tree *ast.QueryDocument
}

type operationKey struct{}

// FromContext returns the operation that ctx was prepared for, or nil.
func FromContext(ctx context.Context) *Operation {
	operation, _ := ctx.Value(operationKey{}).(*Operation)
	return operation
}

// Preparer makes exec take its documents from c instead of parsing them.
func (c *Cache) Preparer(exec *executor.Executor) *Preparer {
	exec.SetQueryCache(preparedTree{})
	return &Preparer{cache: c, executor: exec}
}

// Prepare finds a request's document, picks its operation, coerces its
// variables and checks its cost. Dispatch the operation with the context that
// it returns. Each error either has one of gqlgen's codes or wraps a fault.
func (p *Preparer) Prepare(ctx context.Context, params *graphql.RawParams) (context.Context, *Operation, gqlerror.List) {
	doc, errs := p.cache.load(params.Query, params.Extensions)
	if errs != nil {
		return ctx, nil, errs
	}
	params.Query = doc.text
	operation := &Operation{Schema: p.cache.schema, Memo: &doc.memo, tree: doc.tree}
	ctx = context.WithValue(ctx, operationKey{}, operation)

	operation.OperationContext, errs = p.executor.CreateOperationContext(graphql.StartOperationTrace(ctx), params)
	if errs != nil {
		return ctx, nil, explain(errs, operation.OperationContext)
	}
	if err := operation.settle(doc.operations[operation.Operation]); err != nil {
		return ctx, nil, refuse(err)
	}
	return ctx, operation, nil
}

// settle works out what depends on the variables.
func (o *Operation) settle(known facts) error {
	if !known.alwaysAffordable && cost(o.Schema, o.Operation, o.Variables) > MaxCost {
		return tooCostly("the operation costs more than %d; ask for smaller pages, fewer nested lists or fewer root fields", MaxCost)
	}
	conditions := make([]byte, len(known.conditions))
	for i, name := range known.conditions {
		value, ok := o.Variables[name].(bool)
		if !ok { // A variable with a default may be null, and gqlgen would panic.
			return fault.Invalid(name, "must be true or false, because @skip or @include reads it")
		}
		if value {
			conditions[i] = 1
		}
	}
	o.Conditions = string(conditions)
	return nil
}

// explain rewrites the executor's complaints so that they stand alone: it
// names a bad variable only in a path, which is not a path in the response.
func explain(errs gqlerror.List, attempt *graphql.OperationContext) gqlerror.List {
	for i, err := range errs {
		if err.Extensions["code"] != errcode.ValidationFailed {
			continue
		}
		if variable, ok := strings.CutPrefix(err.Path.String(), "variable."); ok {
			err.Message, err.Path = "variable $"+variable+": "+err.Message, nil
		} else if attempt.Operation == nil && attempt.OperationName == "" {
			err.Message = "the query has several operations; choose one with operationName"
		}
		errs[i] = coded(errcode.ValidationFailed, err)
	}
	return errs
}

// preparedTree is a gqlgen query cache that holds only the document at hand.
type preparedTree struct{}

func (preparedTree) Get(ctx context.Context, _ string) (*ast.QueryDocument, bool) {
	if operation := FromContext(ctx); operation != nil {
		return operation.tree, true
	}
	return nil, false
}

func (preparedTree) Add(context.Context, string, *ast.QueryDocument) {}
