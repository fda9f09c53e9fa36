package faults

import (
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/cli"
	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/feed"
	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/internal/storetest"
)

// asCommand makes the test binary act as the real one.
const asCommand = "RUN_AS_TRIBUTARY"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) == "" {
		storetest.Main(m)
	}
	go func() {
		// However the tests end, their end of the pipe closes.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	os.Exit(cli.Run(os.Args[1:], "test"))
}

// command returns the tributary command, set up for a deployment.
func command(t *testing.T, d *servertest.Deployment, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.Command(self, args...)
	cmd.Env = []string{
		asCommand + "=1", "DATABASE_URL=" + d.Stores.DatabaseURL, "REDIS_URL=" + d.Stores.RedisURL,
		"TRIBUTARY_SERVICE_KEY=" + servertest.ServiceKey, "TRIBUTARY_RATE_LIMIT=false",
		"TRIBUTARY_INBOX_SIZE=" + strconv.Itoa(inboxSize), "TRIBUTARY_LOG_LEVEL=error",
	}
	_, err = cmd.StdinPipe()
	require.NoError(t, err)
	return cmd
}

// process is a node that can be killed. Its Node has no Server.
type process struct {
	*servertest.Node
	t           *testing.T
	command     func() *exec.Cmd
	metricsAddr string
	running     *exec.Cmd
}

func startProcess(t *testing.T, d *servertest.Deployment, flags ...string) *process {
	t.Helper()
	addr := freeAddr(t)
	backend := servertest.Caller{Client: client.New("http://"+addr+"/graphql", servertest.ServiceKey)}
	p := &process{Node: &servertest.Node{URL: "http://" + addr, Backend: backend}, t: t, metricsAddr: freeAddr(t)}
	args := append([]string{"serve", "--addr", addr, "--metrics-addr", p.metricsAddr}, flags...)
	p.command = func() *exec.Cmd { return command(t, d, args...) }
	t.Cleanup(p.kill)
	p.start()
	return p
}

// start starts the node at its old address, and waits until it is ready.
func (p *process) start() {
	p.t.Helper()
	cmd := p.command()
	cmd.Stderr = p.t.Output()
	require.NoError(p.t, cmd.Start())
	p.running = cmd
	await(p.t, "the node to start", func() bool { return isReady(p.t, p.Node) })
}

// kill is kill -9.
func (p *process) kill() {
	p.t.Helper()
	if p.running == nil {
		return
	}
	require.NoError(p.t, p.running.Process.Kill())
	require.EqualError(p.t, p.running.Wait(), "signal: killed")
	p.running = nil
	p.Backend.HTTP.CloseIdleConnections()
}

// reads returns how many reads of home feeds a source has served since the node started.
func (p *process) reads(source feed.Source) int {
	p.t.Helper()
	_, metrics := get(p.t, p.Node, "http://"+p.metricsAddr+"/metrics")
	_, rest, _ := strings.Cut(metrics, `tributary_feed_reads_total{source="`+string(source)+`"} `)
	text, _, _ := strings.Cut(rest, "\n")
	reads, err := strconv.ParseFloat(text, 64)
	require.NoError(p.t, err)
	return int(reads)
}

func isReady(t *testing.T, node *servertest.Node) bool {
	t.Helper()
	status, _ := get(t, node, node.URL+"/readyz")
	return status == http.StatusOK
}

// get returns a status of 0 if nothing answers.
func get(t *testing.T, node *servertest.Node, url string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	response, err := node.Backend.HTTP.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

var (
	firstPort  = 10_000 + rand.Int64N(1_800)
	portsTried atomic.Int64
)

// freeAddr picks a port that will stay free while its node is down: one below
// those that the stores use, and those that kernels give to outgoing connections.
func freeAddr(t *testing.T) (addr string) {
	t.Helper()
	await(t, "a free port", func() bool {
		addr = "127.0.0.1:" + strconv.FormatInt(firstPort+portsTried.Add(1), 10)
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", addr)
		return err == nil && listener.Close() == nil
	})
	return addr
}
