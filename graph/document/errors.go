package document

import (
	"strings"

	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/tributary-feed/tributary/internal/fault"
)

func tooCostly(format string, args ...any) error {
	return fault.New(fault.QueryTooCostly, format, args...)
}

// refuse makes a list of one error, in which errors.As still finds a fault.
func refuse(err error) gqlerror.List {
	return gqlerror.List{gqlerror.WrapIfUnwrapped(err)}
}

// coded gives err one of gqlgen's codes, and clips its message, which may
// quote the request.
func coded(code string, err *gqlerror.Error) *gqlerror.Error {
	if len(err.Message) > MaxMessageBytes {
		const ellipsis = "…"
		err.Message = strings.ToValidUTF8(err.Message[:MaxMessageBytes-len(ellipsis)], "") + ellipsis
	}
	errcode.Set(err, code)
	return err
}
