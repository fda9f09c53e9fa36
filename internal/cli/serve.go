package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime"

	"github.com/tributary-feed/tributary/server"
	"github.com/tributary-feed/tributary/server/pages"
)

const ballastBytes = 48 << 20

type serveCommand struct {
	server.Stores `embed:""`
	server.Config `embed:""`
}

func (c *serveCommand) Run(ctx context.Context, log *slog.Logger) (err error) {
	if c.DatabaseURL == "" {
		return errNoDatabase
	}
	if c.RedisURL == "" {
		log.Warn("REDIS_URL is not set; PostgreSQL will serve every page")
	}
	node, err := server.New(ctx, c.Stores, c.Config, server.Options{Log: log, Pages: pages.New(nil)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, node.Close()) }()
	listener, err := listen(ctx, c.Addr)
	if err != nil {
		return err
	}
	// With few caches filled, the collector would otherwise run several times a
	// second. The ballast is never touched, so it takes no memory itself.
	defer runtime.KeepAlive(make([]byte, ballastBytes))
	log.Info("serving", "url", "http://"+listener.Addr().String()+"/graphql")
	return node.Serve(ctx, listener)
}

func listen(ctx context.Context, addr string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --addr or TRIBUTARY_ADDR", err)
	}
	return listener, nil
}
