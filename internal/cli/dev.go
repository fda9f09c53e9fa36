package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/demo"
	"github.com/tributary-feed/tributary/internal/devstack"
	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/server"
	"github.com/tributary-feed/tributary/server/pages"
)

const (
	defaultAddr    = "127.0.0.1:8080"
	serviceKeyFile = "service-key"
)

var localOrigins = []string{"http://localhost", "http://localhost:*", "http://127.0.0.1", "http://127.0.0.1:*", "http://[::1]:*"}

type devCommand struct {
	devDir        `embed:""`
	Chatter       bool `env:"TRIBUTARY_CHATTER" negatable:"" default:"true" help:"Have the demo users publish now and then. On by default."`
	server.Config `embed:""`
}

func (c *devCommand) Run(ctx context.Context, log *slog.Logger) (err error) {
	stack, err := devstack.Open(ctx, c.Dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stack.Close()) }()
	if stack.RedisErr != nil {
		fmt.Fprintf(os.Stderr, "%v\nUntil then, PostgreSQL serves every page.\n", stack.RedisErr)
	}
	if err := withDatabase(stack.DatabaseURL, func(db *postgres.DB) error { return demo.LoadOnce(ctx, db) }); err != nil {
		return err
	}
	keyAdvice, err := c.ensureServiceKey()
	if err != nil {
		return err
	}

	listener, err := listen(ctx, c.Addr)
	if errors.Is(err, syscall.EADDRINUSE) && c.Addr == defaultAddr {
		listener, err = listen(ctx, "127.0.0.1:0")
	}
	if err != nil {
		return err
	}
	c.CORSOrigins = append(c.CORSOrigins, localOrigins...)
	visitors := demo.NewVisitors(client.New(urlOf(listener)+"/graphql", c.ServiceKey))
	node, err := server.New(ctx, storesOf(stack), c.Config, server.Options{Log: log, Pages: pages.New(visitors)})
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	defer func() { err = errors.Join(err, node.Close()) }()

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return node.Serve(ctx, listener) })
	group.Go(func() error {
		if err := visitors.WarmInboxes(ctx); err != nil && ctx.Err() == nil {
			return err
		}
		c.printWelcome(urlOf(listener), keyAdvice)
		if c.Chatter {
			visitors.Chatter(ctx, log)
		}
		return nil
	})
	return group.Wait()
}

// ensureServiceKey gives dev a key that outlives restarts, unless it was given
// one. It returns how a shell can spell the key, which is itself never printed.
func (c *devCommand) ensureServiceKey() (string, error) {
	if c.ServiceKey != "" {
		return "$TRIBUTARY_SERVICE_KEY", nil
	}
	path := filepath.Join(c.Dir, serviceKeyFile)
	stored, err := os.ReadFile(path)
	if c.ServiceKey = strings.TrimSpace(string(stored)); c.ServiceKey == "" && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		c.ServiceKey = rand.Text() + rand.Text()
		err = os.WriteFile(path, []byte(c.ServiceKey+"\n"), 0o600)
	}
	return "$(cat '" + path + "')", err
}

func urlOf(listener net.Listener) string { return "http://" + listener.Addr().String() }

func (c *devCommand) printWelcome(url, serviceKey string) {
	app := url + "/"
	if !pages.HasApp() {
		app = "not in this binary; `make dev` builds it, given npm"
	}
	fmt.Printf(`Tributary is running, with its data in %[2]s. Press Ctrl-C to stop.

  Example app   %[6]s
  Playground    %[1]s/playground
  API           %[1]s/graphql

Sign in as %[3]q, or any other demo user, with the password %[4]q.
To call it as your backend would, with the service key:

  curl %[1]s/graphql -H "Authorization: Bearer %[5]s" \
    -H 'Content-Type: application/json' \
    -d '{"query": "mutation { upsertUser(externalId: \"42\", input: {}) { user { id handle } } }"}'
`, url, c.Dir, demo.Reader, demo.Password, serviceKey, app)
}
