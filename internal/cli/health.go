package cli

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// healthCommand is for container images, which have no curl.
type healthCommand struct {
	Addr string `env:"TRIBUTARY_ADDR" default:"127.0.0.1:8080" help:"Address of the server."`
}

func (c *healthCommand) Run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.Addr+"/readyz", http.NoBody)
	if err != nil {
		return err
	}
	// Not the default transport, which would go through HTTP_PROXY.
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server is not ready: %s", response.Status)
	}
	return nil
}
