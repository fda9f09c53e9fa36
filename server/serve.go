package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tributary-feed/tributary/server/transport"
)

const (
	// drainTime lets any operation that has been admitted finish.
	drainTime = 15 * time.Second

	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
)

// Serve answers on a listener and does the node's background work until ctx
// ends. It then sends streaming clients elsewhere and lets requests finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	group, ctx := errgroup.WithContext(ctx)
	if s.config.MetricsAddr != "" {
		private, err := new(net.ListenConfig).Listen(ctx, "tcp", s.config.MetricsAddr)
		if err != nil {
			return errors.Join(fmt.Errorf("TRIBUTARY_METRICS_ADDR: %w", err), listener.Close())
		}
		group.Go(func() error { return s.serveHTTP(ctx, private, s.Metrics()) })
	}
	group.Go(func() error { return s.serveHTTP(ctx, listener, s.handler, s.api.Shutdown) })
	for _, work := range s.backgroundWork() {
		group.Go(func() error {
			work(ctx)
			return nil
		})
	}
	return group.Wait()
}

func (s *Server) serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler, drainFirst ...func(context.Context) error) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ConnContext: transport.ConnContext,
		ErrorLog:    slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(transport.Corking(listener)) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	for _, drain := range append(drainFirst, server.Shutdown) {
		if err := drain(ctx); err != nil {
			s.log.Warn("closing connections that did not finish in time", "error", err)
		}
	}
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return errors.Join(err, server.Close())
	}
	return server.Close()
}
