package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/tributary-feed/tributary/internal/postgres"
	"github.com/tributary-feed/tributary/internal/transfer"
	"github.com/tributary-feed/tributary/internal/transfer/instant"
	"github.com/tributary-feed/tributary/internal/transfer/table"
)

type importCommand struct {
	Paths []string `arg:"" name:"path" help:"Files, or folders of them, named users, follows, blogs, likes, mutes or blocks, as .csv, .tsv or .jsonl, gzipped or not."`

	SkipInvalid bool              `env:"TRIBUTARY_IMPORT_SKIP_INVALID" help:"Add the good rows even if some are bad."`
	DryRun      bool              `env:"TRIBUTARY_IMPORT_DRY_RUN" help:"Check and count, but change nothing."`
	Kind        string            `env:"TRIBUTARY_IMPORT_KIND" help:"What the files hold, if their names do not say."`
	Map         map[string]string `env:"TRIBUTARY_IMPORT_MAP" mapsep:"," placeholder:"OURS=THEIRS,..." help:"Read one of our columns from another of the file's, as in follower_id=user_id or blogs.id=post_id."`
	Columns     []string          `env:"TRIBUTARY_IMPORT_COLUMNS" placeholder:"NAME" help:"The columns of a CSV or TSV file that has no header."`
	Timezone    string            `env:"TRIBUTARY_IMPORT_TIMEZONE" default:"UTC" help:"Zone of times that have no offset, such as Asia/Shanghai or +08:00."`
	DateOrder   instant.Order     `env:"TRIBUTARY_IMPORT_DATE_ORDER" enum:"dmy,mdy," default:"" placeholder:"dmy|mdy" help:"How to read a date such as 01/02/2024."`
	Backslash   table.Backslash   `env:"TRIBUTARY_IMPORT_BACKSLASH" enum:"escape,text," default:"" placeholder:"escape|text" help:"Whether a backslash in CSV or TSV starts an escape, as MySQL and PostgreSQL's COPY write them."`
	NullIsText  bool              `env:"TRIBUTARY_IMPORT_NULL_IS_TEXT" help:"Keep a bare NULL in a text column as that word."`

	anyStores `embed:""`
}

func (c *importCommand) Run(ctx context.Context) error {
	zone, err := instant.ParseZone(c.Timezone)
	if err != nil {
		return fmt.Errorf("--timezone: %w", err)
	}
	bar := progressBar{enabled: term.IsTerminal(int(os.Stderr.Fd()))}
	options := transfer.Options{
		Kind: c.Kind, Map: c.Map, NullIsText: c.NullIsText, SkipInvalid: c.SkipInvalid, DryRun: c.DryRun,
		Dialect:    table.Dialect{Backslash: c.Backslash, Header: c.Columns},
		Times:      instant.Parser{Zone: zone, Order: c.DateOrder},
		OnProgress: bar.show,
		OnBadRow: func(row transfer.BadRow) {
			bar.clear()
			fmt.Fprintln(os.Stderr, row)
		},
	}
	return c.with(ctx, func(db *postgres.DB) error {
		summary, err := transfer.Import(ctx, db, c.Paths, options)
		bar.clear()
		if err != nil && !errors.Is(err, transfer.ErrBadRows) {
			return err
		}
		printSummary(summary, err == nil && !c.DryRun)
		if c.DryRun {
			fmt.Println("This was a dry run; nothing was changed.")
		}
		return err
	})
}

func printSummary(summary transfer.Summary, committed bool) {
	for _, note := range summary.Notes {
		fmt.Fprintln(os.Stderr, "note:", note)
	}
	added := "would add"
	if committed {
		added = "added"
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, _ = fmt.Fprintf(out, "\t%s\tunchanged\trefused\t\n", added)
	for _, t := range summary.Tallies {
		_, _ = fmt.Fprintf(out, "%s\t%d\t%d\t%d\t\n", t.Kind, t.Added, t.Unchanged, t.Refused)
	}
	_ = out.Flush()
}

// progressBar draws the current step on standard error: a bar, or a spinner if its length is unknown.
type progressBar struct {
	enabled bool
	step    string
	drawn   *progressbar.ProgressBar
}

func (b *progressBar) show(p transfer.Progress) {
	if !b.enabled {
		return
	}
	if p.Step != b.step {
		b.clear()
		total := p.Total
		if total == 0 {
			total = -1
		}
		b.step, b.drawn = p.Step, progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(p.Step),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true),
			progressbar.OptionClearOnFinish())
	}
	_ = b.drawn.Set64(p.Done)
}

func (b *progressBar) clear() {
	if b.drawn != nil {
		_ = b.drawn.Finish()
		b.step, b.drawn = "", nil
	}
}
