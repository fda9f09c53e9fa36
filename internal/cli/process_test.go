package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/servertest"
	"github.com/tributary-feed/tributary/internal/storetest"
)

// asTributary makes the test binary act as the real one, which spares a build.
const asTributary = "TEST_AS_TRIBUTARY"

func TestMain(m *testing.M) {
	if os.Getenv(asTributary) != "" {
		os.Exit(Run(os.Args[1:], "v1.2.3"))
	}
	storetest.Main(m)
}

// process is a running command.
type process struct {
	t       *testing.T
	command *exec.Cmd
	// log is the file that takes its standard output and error.
	log string
}

// launch starts a command in an empty folder, with no variables but PATH and those given.
func launch(t *testing.T, variables []string, args ...string) *process {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer log.Close()

	command := exec.CommandContext(t.Context(), self, args...)
	command.Env = append([]string{asTributary + "=1", "PATH=" + os.Getenv("PATH")}, variables...)
	command.Dir, command.Stdout, command.Stderr = t.TempDir(), log, log
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = servertest.Patience
	require.NoError(t, command.Start())
	p := &process{t: t, command: command, log: log.Name()}
	t.Cleanup(func() { p.wait() })
	return p
}

func (p *process) output() string {
	text, err := os.ReadFile(p.log)
	assert.NoError(p.t, err)
	return string(text)
}

// wait returns the exit status.
func (p *process) wait() int {
	_ = p.command.Wait() // The status says as much.
	return p.command.ProcessState.ExitCode()
}

var endpointPattern = regexp.MustCompile(`http://(127\.0\.0\.1:\d+)/graphql`)

// awaitServing returns the API's URL and address once the command has printed them.
func (p *process) awaitServing() (url, addr string) {
	p.t.Helper()
	require.EventuallyWithT(p.t, func(t *assert.CollectT) {
		assert.Regexp(t, endpointPattern, p.output())
	}, servertest.Patience, 20*time.Millisecond)
	match := endpointPattern.FindStringSubmatch(p.output())
	return match[0], match[1]
}

func (p *process) interrupt() {
	p.t.Helper()
	require.NoError(p.t, p.command.Process.Signal(os.Interrupt))
	require.Zero(p.t, p.wait(), p.output())
}

func TestCommandsThatEndAtOnce(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		args   string
		status int
		want   string
	}{
		{"", 0, `run "tributary dev"`},
		{"--version", 0, "tributary v1.2.3"},
		{"dev --help", 0, "$TRIBUTARY_DIR"},
		{"serve --help", 0, "$TRIBUTARY_SERVICE_KEY"},
		{"serv", 2, "did you mean"},
		{"serve", 1, "set DATABASE_URL"},
		{"migrate", 1, "set DATABASE_URL"},
		{"check", 1, "set DATABASE_URL"},
	} {
		t.Run(test.args, func(t *testing.T) {
			p := launch(t, nil, strings.Fields(test.args)...)
			assert.Equal(t, test.status, p.wait())
			assert.Contains(t, p.output(), test.want)
		})
	}
}

func TestServeNeedsAWayInAndStopsCleanly(t *testing.T) {
	t.Parallel()
	variables := []string{"DATABASE_URL=" + storetest.Database(t), "TRIBUTARY_ADDR=127.0.0.1:0", "TRIBUTARY_LOG_FORMAT=json"}
	refused := launch(t, variables, "serve")
	assert.Equal(t, 1, refused.wait())
	assert.Contains(t, refused.output(), "nobody could sign in")

	serve := launch(t, variables, "serve", "--service-key", servertest.ServiceKey, "--metrics-addr", "127.0.0.1:0")
	_, addr := serve.awaitServing()
	assert.Zero(t, launch(t, nil, "health", "--addr", addr).wait())
	serve.interrupt()
	assert.Contains(t, serve.output(), `"msg":"serving"`)
	assert.NotContains(t, serve.output(), servertest.ServiceKey)
}
