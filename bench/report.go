package main

import (
	"fmt"
	"html"
	"math"
	"os"
	"strings"
)

// goal is the range that a figure should fall in, and how to spell it.
type goal struct {
	low, high float64
	format    string
}

func atLeast(low float64, format string) goal { return goal{low, math.Inf(1), format} }

func atMost(high float64, format string) goal { return goal{0, high, format} }

func noTarget(format string) goal { return atLeast(0, format) }

func (g goal) String() string {
	switch {
	case g.low > 0:
		return "≥ " + fmt.Sprintf(g.format, g.low)
	case !math.IsInf(g.high, 1):
		return "≤ " + fmt.Sprintf(g.format, g.high)
	}
	return ""
}

// bar is one workload's rates, for the chart.
type bar struct {
	name       string
	ours, peer float64
}

// report collects results as the rows of Markdown tables.
type report struct {
	rows, operations, missed []string
	bars                     []bar
}

func (r *report) add(work, detail string, figure float64, g goal) {
	result := "**" + fmt.Sprintf(g.format, figure) + "**"
	if figure < g.low || figure > g.high {
		result, r.missed = result+" (missed)", append(r.missed, work)
	}
	r.rows = append(r.rows, printRow(work, result, g.String(), detail))
}

// printRow shows a row as soon as it is known, and returns it.
func printRow(cells ...string) string {
	row := "| " + strings.Join(cells, " | ") + " |"
	fmt.Println(row)
	return row
}

func (r *report) finish(chartFile string) error {
	fmt.Printf("\n| Work | Result | Target | Detail |\n|---|---|---|---|\n%s\n", strings.Join(r.rows, "\n"))
	if len(r.operations) > 0 {
		fmt.Printf("\n| Operation | Case | First | HTTP | WebSocket | SQL |\n|---|---|--:|--:|--:|--:|\n%s\n", strings.Join(r.operations, "\n"))
	}
	if chartFile != "" {
		if err := os.WriteFile(chartFile, []byte(r.chart()), 0o600); err != nil {
			return err
		}
	}
	if len(r.missed) > 0 {
		return fmt.Errorf("short of target: %s", strings.Join(r.missed, "; "))
	}
	return nil
}

func (r *report) chart() string {
	const width, labels, longest, rowHeight, top = 760, 200, 430, 52, 36
	var fastest float64
	for _, b := range r.bars {
		fastest = max(fastest, b.ours, b.peer)
	}
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">`+"\n", width, top+rowHeight*len(r.bars))
	fmt.Fprintf(&svg, `<rect width="100%%" height="100%%" fill="white"/><text x="%d" y="20" font-weight="bold">Requests a second</text>`+"\n", labels)
	for i, b := range r.bars {
		y := top + rowHeight*i
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", labels-10, y+23, html.EscapeString(b.name))
		draw := func(y int, name, colour string, rate float64) {
			length := rate / fastest * longest
			fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="18" fill="%s"/><text x="%.0f" y="%d">%s %.0f</text>`+"\n",
				labels, y, length, colour, labels+length+6, y+14, name, rate)
		}
		draw(y, "Tributary", "#0b7285", b.ours)
		draw(y+20, "peer", "#adb5bd", b.peer)
	}
	return svg.String() + "</svg>\n"
}
