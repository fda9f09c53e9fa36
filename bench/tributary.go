package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tributary-feed/tributary/internal/client"
)

// deployment is a database and a Redis of Tributary's.
type deployment struct {
	rig      *rig
	name     string
	env      []string
	redisURL string
	// tokens is a session for each user who has needed one, by external id.
	tokens map[string]string
}

func (r *rig) newDeployment(ctx context.Context, name string) (*deployment, error) {
	env, redisURL, err := r.newStores(ctx, name)
	if err != nil {
		return nil, err
	}
	env = append(env, "TRIBUTARY_SERVICE_KEY="+r.serviceKey, "TRIBUTARY_RATE_LIMIT=false", "TRIBUTARY_LOG_LEVEL=warn")
	return &deployment{r, name, env, redisURL, map[string]string{}}, runCommand(ctx, "", env, r.Binary, "migrate")
}

// load imports tables by way of a folder, and returns how long the import took.
func (d *deployment) load(ctx context.Context, folder string, tables []table) (time.Duration, error) {
	fmt.Printf("Loading the %s dataset…\n", folder)
	if err := writeTables(d.rig.path(folder), tables); err != nil {
		return 0, err
	}
	took, err := timed(func() error { return runCommand(ctx, "", d.env, d.rig.Binary, "import", d.rig.path(folder)) })
	if err != nil {
		return 0, err
	}
	return took, d.rig.settle(ctx, d.name)
}

// node is a running Tributary.
type node struct {
	target
	metricsURL string
	stop       func() error
}

// serve starts a node with extra variables, and has every reader read their first page.
func (d *deployment) serve(ctx context.Context, env ...string) (*node, error) {
	addr, err := freeAddr(ctx)
	if err != nil {
		return nil, err
	}
	metricsAddr, err := freeAddr(ctx)
	if err != nil {
		return nil, err
	}
	n := &node{target: target{client.New("http://"+addr+"/graphql", d.rig.serviceKey), d.tokens}, metricsURL: "http://" + metricsAddr + "/metrics"}
	env = slices.Concat(d.env, env, []string{"TRIBUTARY_ADDR=" + addr, "TRIBUTARY_METRICS_ADDR=" + metricsAddr})
	if n.stop, err = d.rig.start(ctx, addr, env, d.rig.Binary, "serve"); err != nil {
		return nil, err
	}
	if err := n.signIn(ctx, d.rig.readerIDs()...); err != nil {
		return nil, err
	}
	return n, n.warm(ctx, d.rig.readerIDs())
}

func (r *rig) readerIDs() []string {
	ids := make([]string, len(r.readers))
	for i, reader := range r.readers {
		ids[i] = strconv.Itoa(reader)
	}
	return ids
}

// signIn gives a session to each user who has none.
func (n *node) signIn(ctx context.Context, users ...string) error {
	users = slices.DeleteFunc(slices.Clone(users), func(user string) bool { return n.tokens[user] != "" })
	sessions := make([]struct{ CreateSession struct{ Token string } }, len(users))
	err := inParallel(ctx, len(users), func(ctx context.Context, i int) error {
		return n.Do(ctx, `mutation($u: ID!) { createSession(userId: $u) { token } }`, client.Vars{"u": "external:" + users[i]}, &sessions[i])
	})
	for i, user := range users {
		n.tokens[user] = sessions[i].CreateSession.Token
	}
	return err
}

// metric returns the sum of the series whose names start with prefix.
func (n *node) metric(ctx context.Context, prefix string) (sum float64, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, n.metricsURL, http.NoBody)
	if err != nil {
		return 0, err
	}
	response, err := n.HTTP.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	for line := range strings.Lines(string(page)) {
		if strings.HasPrefix(line, prefix) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			sum += value
		}
	}
	return sum, err
}

// inParallel calls work for 0 to n-1, a few at a time.
func inParallel(ctx context.Context, n int, work func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i := range n {
		group.Go(func() error { return work(ctx, i) })
	}
	return group.Wait()
}
