// Package client is the little of a GraphQL client that the demo, the tests and
// the benchmarks need.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/tributary-feed/tributary/internal/fault"
)

// Vars is an operation's variables.
type Vars = map[string]any

// Client calls one endpoint with one credential. Copies share connections.
type Client struct {
	URL string
	// Token is empty for a signed-out client.
	Token string
	// ActAs is the Tributary-User header, if any.
	ActAs string
	HTTP  *http.Client
}

// New returns a client with connections of its own.
func New(url, token string) Client {
	transport := &http.Transport{MaxIdleConnsPerHost: 256, IdleConnTimeout: time.Minute, DisableCompression: true}
	return Client{URL: url, Token: token, HTTP: &http.Client{Transport: transport}}
}

// WithToken returns the client with another credential.
func (c Client) WithToken(token string) Client {
	c.Token, c.ActAs = token, ""
	return c
}

// As returns the client, which holds the service key, acting as a user.
func (c Client) As(user string) Client {
	c.ActAs = user
	return c
}

// Do runs an operation and decodes its data into result, which may be nil. If
// the response has errors, it returns the first as a *fault.Error.
func (c Client) Do(ctx context.Context, query string, vars Vars, result any) error {
	body, err := json.Marshal(Vars{"query": query, "variables": vars})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if c.ActAs != "" {
		request.Header.Set("Tributary-User", c.ActAs)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer Response
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return fmt.Errorf("read a response with status %s: %w", response.Status, err)
	}
	return answer.Decode(result)
}

// Response is a GraphQL result, from any transport.
type Response struct {
	Data   json.RawMessage
	Errors []struct {
		Message    string
		Extensions struct {
			Code       fault.Code
			Field      string
			RetryAfter int
		}
	}
}

// Decode is the second half of Do.
func (r *Response) Decode(result any) error {
	if result != nil && len(r.Data) > 0 {
		if err := json.Unmarshal(r.Data, result); err != nil {
			return err
		}
	}
	if len(r.Errors) == 0 {
		return nil
	}
	first := r.Errors[0]
	return &fault.Error{
		Code: first.Extensions.Code, Message: first.Message, Field: first.Extensions.Field,
		RetryAfter: time.Duration(first.Extensions.RetryAfter) * time.Second,
	}
}
