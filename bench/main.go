// Command bench measures the real binary beside a peer and a floor, and prints
// the tables of docs/performance.md. Run it with `make bench`, on an idle machine.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Binary string        `default:"./tributary" type:"existingfile" help:"The server to measure."`
	Only   []string      `default:"peer,stress,live,extremes,scale" enum:"peer,stress,live,extremes,scale" help:"Which parts to run."`
	Users  int           `default:"20000" help:"Users in the dataset. A quarter of them read."`
	Seed   uint64        `default:"1" help:"Seed of the dataset and the requests."`
	Round  time.Duration `default:"3s" help:"Length of each of five rounds, in whole seconds."`
	Chart  string        `placeholder:"FILE" help:"Where to draw the rates, as SVG."`
}

func main() {
	if addr := os.Getenv(bareAddrVariable); addr != "" {
		fmt.Fprintln(os.Stderr, serveBareBroadcast(addr))
		os.Exit(1)
	}
	var chosen options
	command := kong.Parse(&chosen, kong.Name("bench"))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, chosen)
	stop()
	command.FatalIfErrorf(err)
}

func run(ctx context.Context, chosen options) (err error) {
	r, err := newRig(ctx, chosen)
	defer func() { err = errors.Join(err, r.close()) }()
	if err != nil {
		return err
	}
	// The later parts add to the data, so they come after the ones that compare answers with the peer's.
	parts := []struct {
		name string
		run  func(context.Context) error
	}{{"stress", r.smallCaches}, {"peer", r.againstPeer}, {"stress", r.underWrites}, {"scale", r.tenTimes}, {"live", r.subscribers}, {"extremes", r.extremes}}
	for _, part := range parts {
		if slices.Contains(chosen.Only, part.name) {
			if err := part.run(ctx); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
	}
	return r.report.finish(chosen.Chart)
}
