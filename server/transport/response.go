package transport

import (
	"bytes"
	"encoding/json"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

// writeResponse writes a response as JSON, copying its data as it is.
// A response to a request that never ran has errors and no data key.
func writeResponse(out *bytes.Buffer, response *graphql.Response) {
	out.WriteByte('{')
	if response.Data != nil {
		out.WriteString(`"data":`)
		out.Write(response.Data)
	}
	if len(response.Errors) > 0 {
		if response.Data != nil {
			out.WriteByte(',')
		}
		out.WriteString(`"errors":`)
		writeErrors(out, response.Errors)
	}
	if len(response.Extensions) > 0 {
		if extensions, err := json.Marshal(response.Extensions); err == nil {
			out.WriteString(`,"extensions":`)
			out.Write(extensions)
		}
	}
	out.WriteByte('}')
}

func writeErrors(out *bytes.Buffer, errs gqlerror.List) {
	encoded, err := json.Marshal(errs)
	if err != nil {
		encoded = []byte(`[{"message":"an error could not be encoded","extensions":{"code":"INTERNAL"}}]`)
	}
	out.Write(encoded)
}
