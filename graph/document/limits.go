package document

import (
	"strings"
	"unicode"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/lexer"

	"github.com/tributary-feed/tributary/internal/fault"
)

// The limits on a document. Passing one is QUERY_TOO_COSTLY.
const (
	// MaxBytes leaves room for the longest blog as an escaped literal.
	MaxBytes = 256 << 10
	// MaxTokens counts names, values, punctuation and comments.
	MaxTokens = 15_000
	// MaxNameBytes keeps error messages short and spelling suggestions cheap.
	MaxNameBytes = 256
	// MaxNesting bounds brackets of any kind, and fragments within fragments.
	MaxNesting = 64
	// MaxDepth bounds fields within fields. Introspection needs 15.
	MaxDepth = 24
	// MaxWidth bounds the distinct fields and aliases of one object.
	MaxWidth = 200
	// MaxShape bounds the work of validation, which grows with the size of the
	// document once its fragments are expanded, and with the square of the
	// number of times that a field is repeated.
	MaxShape = 500_000
	// MaxCost bounds the work of execution, in the units of ValueCost.
	MaxCost = 200_000
)

// The limits on a refusal.
const (
	MaxErrors       = 10
	MaxMessageBytes = 400
)

// countTokens applies the checks that need no syntax tree.
func countTokens(source *ast.Source) (int, error) {
	if len(source.Input) > MaxBytes {
		return 0, tooCostly("the query is longer than %d bytes; pass long values as variables", MaxBytes)
	}
	scanner := lexer.New(source)
	nesting := 0
	loneSurrogate := HasLoneSurrogate([]byte(source.Input))
	for count := range MaxTokens + 1 {
		token, err := scanner.ReadToken()
		if err != nil {
			return count, nil //nolint:nilerr // The parser stops here too, and reports it.
		}
		switch token.Kind {
		case lexer.EOF:
			return count, nil
		case lexer.BraceL, lexer.BracketL, lexer.ParenL:
			if nesting++; nesting > MaxNesting {
				return 0, tooCostly("the query nests more than %d brackets; flatten it", MaxNesting)
			}
		case lexer.BraceR, lexer.BracketR, lexer.ParenR:
			nesting--
		case lexer.Name:
			if len(token.Value) > MaxNameBytes {
				return 0, tooCostly("the query has a name longer than %d characters; shorten it", MaxNameBytes)
			}
		case lexer.String: // Elsewhere, as in a block string, a backslash is only a backslash.
			if loneSurrogate && strings.ContainsRune(token.Value, unicode.ReplacementChar) {
				return 0, fault.Invalid("query", `must not have half of a surrogate pair in a \u escape`)
			}
		default:
		}
	}
	return 0, tooCostly("the query has more than %d tokens; split it", MaxTokens)
}
