package transport

import (
	"mime"
	"strconv"
	"strings"
)

const (
	mediaJSON            = "application/json"
	mediaGraphQLResponse = "application/graphql-response+json"
	mediaEventStream     = "text/event-stream"
)

// accepts is what a client's Accept header allows.
type accepts struct {
	// preferred is the media type for a single result, or "" if none will do.
	preferred string
	// events says whether a subscription can be streamed.
	events bool
}

// negotiate picks the supported type of highest quality, and of those the first.
func negotiate(header []string) accepts {
	if len(header) == 0 || header[0] == "" {
		return accepts{preferred: mediaJSON}
	}
	var (
		result accepts
		best   float64
	)
	for _, line := range header {
		for item := range strings.SplitSeq(line, ",") {
			name, parameters, _ := strings.Cut(item, ";")
			media, q := supported(name), quality(parameters)
			if media != "" && q > best {
				result.preferred, best = media, q
			}
			result.events = result.events || media == mediaEventStream && q > 0
		}
	}
	return result
}

func supported(name string) string {
	switch name = strings.ToLower(strings.TrimSpace(name)); name {
	case mediaJSON, mediaGraphQLResponse, mediaEventStream:
		return name
	case "*/*", "application/*":
		return mediaJSON
	default:
		return ""
	}
}

func quality(parameters string) float64 {
	for parameter := range strings.SplitSeq(parameters, ";") {
		if text, ok := strings.CutPrefix(strings.TrimSpace(parameter), "q="); ok {
			q, _ := strconv.ParseFloat(text, 64) // It is 0 if malformed.
			return q
		}
	}
	return 1
}

// isJSON reports whether a Content-Type is JSON in UTF-8.
func isJSON(contentType string) bool {
	if contentType == mediaJSON {
		return true
	}
	media, parameters, err := mime.ParseMediaType(contentType)
	charset := strings.ToLower(parameters["charset"])
	return err == nil && media == mediaJSON && (charset == "" || charset == "utf-8" || charset == "utf8")
}
