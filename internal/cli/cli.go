// Package cli is the command line: one file for each command.
package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

const description = `A GraphQL server that gives any app follows and a home feed.

To try it, run "tributary dev".`

type commands struct {
	Dev     devCommand     `cmd:"" set:"open=true" help:"Serve demo data on a private PostgreSQL and Redis."`
	Serve   serveCommand   `cmd:"" help:"Migrate, then serve on DATABASE_URL and REDIS_URL."`
	Migrate migrateCommand `cmd:"" help:"Bring the database's tables up to date."`
	Import  importCommand  `cmd:"" help:"Add users, follows, blogs, likes, mutes and blocks from files."`
	Export  exportCommand  `cmd:"" help:"Write everything as files that import reads."`
	Check   checkCommand   `cmd:"" help:"Compare stored counts and Redis with PostgreSQL's rows."`
	Health  healthCommand  `cmd:"" help:"Exit with 0 if the server on TRIBUTARY_ADDR is ready."`

	LogLevel  slog.Level       `env:"TRIBUTARY_LOG_LEVEL" default:"info" help:"debug, info, warn or error. debug logs every operation."`
	LogFormat string           `env:"TRIBUTARY_LOG_FORMAT" default:"text" enum:"text,json" help:"text or json."`
	Version   kong.VersionFlag `help:"Print the version."`
}

// Run runs the command that args name, and returns the process's exit status.
func Run(args []string, version string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	var all commands
	command, err := all.parse(args, version)
	if err != nil {
		fmt.Fprintf(os.Stderr, "tributary: %v\nRun \"tributary --help\" for usage.\n", err)
		return 2
	}
	command.BindTo(ctx, (*context.Context)(nil))
	if err := command.Run(all.logger()); err != nil {
		fmt.Fprintf(os.Stderr, "tributary: %v\n", err)
		return 1
	}
	return 0
}

func (c *commands) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
