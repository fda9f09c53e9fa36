// Package document turns query text into an operation that is safe to run.
//
// Each step is bounded by the one before it: bytes and tokens are counted
// before parsing, shape is measured before validation, and cost is added up
// before execution. So a refusal is small and quick, whatever was sent.
//
// Only valid documents are cached. They are shared between requests and never
// change, apart from their Memo.
package document

import (
	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/parser"
)

// Estimates of the memory that a document holds.
const (
	bytesPerToken     = 200
	memoBytesAtLeast  = 16 << 10
	memoBytesPerField = 1 << 10
)

// document is query text that has been parsed and validated.
type document struct {
	text       string
	tree       *ast.QueryDocument
	operations map[*ast.OperationDefinition]facts
	memo       Memo
	// bytes counts the memo as full, since a cache weighs an entry only once.
	bytes int
}

// facts is what is known about an operation before its variables are.
type facts struct {
	// alwaysAffordable means that no variables can take it over MaxCost.
	alwaysAffordable bool
	// conditions names the variables that its @skip and @include read.
	conditions []string
}

func compile(schema *ast.Schema, text string) (*document, gqlerror.List) {
	source := &ast.Source{Input: text}
	tokens, err := countTokens(source)
	if err != nil {
		return nil, refuse(err)
	}
	tree, err := parser.ParseQuery(source)
	if err != nil {
		return nil, gqlerror.List{coded(errcode.ParseFailed, gqlerror.WrapIfUnwrapped(err))}
	}
	fields, err := measureShape(tree)
	if err != nil {
		return nil, refuse(err)
	}
	conditions, errs := validate(schema, tree)
	if errs != nil {
		return nil, errs
	}

	doc := &document{text: text, tree: tree, operations: make(map[*ast.OperationDefinition]facts, len(tree.Operations))}
	for _, operation := range tree.Operations {
		doc.operations[operation] = facts{
			alwaysAffordable: worstCost(schema, operation) <= MaxCost,
			conditions:       conditions[operation],
		}
	}
	doc.memo.capacity = memoBytesAtLeast + fields*memoBytesPerField
	doc.bytes = len(text) + tokens*bytesPerToken + doc.memo.capacity
	return doc, nil
}
