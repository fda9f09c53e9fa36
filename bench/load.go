package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/tributary-feed/tributary/internal/client"
)

const rounds = 5

//go:embed load.lua
var loadScript []byte

// target is a server under load, and its users' tokens.
type target struct {
	client.Client
	tokens map[string]string
}

func (t *target) as(user string) client.Client { return t.WithToken(t.tokens[user]) }

func (t *target) warm(ctx context.Context, users []string) error {
	return inParallel(ctx, len(users), func(ctx context.Context, i int) error { return t.as(users[i]).Do(ctx, firstPage, nil, nil) })
}

// request is an operation and the user who sends it.
type request struct {
	user, query string
	vars        client.Vars
}

// sample is requests a second, and the 99th percentile in milliseconds.
type sample struct{ rate, p99 float64 }

// contender takes one sample.
type contender func(context.Context) (sample, error)

// hammer replays requests in random order, over 32 connections, for one round.
func (r *rig) hammer(t *target, requests []request) contender {
	return func(ctx context.Context) (s sample, err error) {
		var lines []byte
		for _, req := range requests {
			body, err := json.Marshal(client.Vars{"query": req.query, "variables": req.vars})
			if err != nil {
				return s, err
			}
			lines = fmt.Appendf(lines, "%s\t%s\n", t.tokens[req.user], body)
		}
		for name, content := range map[string][]byte{"requests": lines, "load.lua": loadScript} {
			if err := os.WriteFile(r.path(name), content, 0o600); err != nil {
				return s, err
			}
		}
		output, err := exec.CommandContext(ctx, "wrk", "-t1", "-c32", fmt.Sprintf("-d%.0fs", r.Round.Seconds()), "--timeout", "10s",
			"-s", r.path("load.lua"), t.URL, "--", r.path("requests")).Output()
		if err != nil {
			return s, fmt.Errorf("wrk: %w", err)
		}
		var failed int
		_, result, _ := strings.Cut(string(output), "RESULT")
		if _, err = fmt.Sscan(result, &s.rate, &s.p99, &failed); err == nil && failed > 0 {
			err = fmt.Errorf("%d requests failed", failed)
		}
		return s, err
	}
}

// samples is one contender's rounds.
type samples []sample

// race runs contenders in turn: a round to warm up, then the rounds that count.
func race(ctx context.Context, contenders ...contender) ([]samples, error) {
	results := make([]samples, len(contenders))
	for round := range 1 + rounds {
		for i, run := range contenders {
			s, err := run(ctx)
			if err != nil {
				return nil, err
			}
			if round > 0 {
				results[i] = append(results[i], s)
			}
		}
	}
	return results, nil
}

// over returns the median ratio of rates, round for round, so that the machine's drift cancels.
func (s samples) over(other samples) float64 {
	return s.median(func(i int) float64 { return s[i].rate / other[i].rate })
}

func (s samples) rate() float64 { return s.median(func(i int) float64 { return s[i].rate }) }

func (s samples) p99() float64 { return s.median(func(i int) float64 { return s[i].p99 }) }

func (s samples) String() string { return fmt.Sprintf("%.0f/s, p99 %.0f ms", s.rate(), s.p99()) }

func (s samples) median(of func(round int) float64) float64 {
	values := make([]float64, len(s))
	for i := range s {
		values[i] = of(i)
	}
	return median(values)
}
