package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/demo"
	"github.com/tributary-feed/tributary/internal/servertest"
)

func callerOf(t *testing.T, url, token string) servertest.Caller {
	t.Helper()
	c := client.New(url, token)
	t.Cleanup(c.HTTP.CloseIdleConnections)
	return servertest.Caller{Client: c}
}

// pathWithoutRedis returns a PATH on which there is PostgreSQL at most.
func pathWithoutRedis(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	if postgres, err := exec.LookPath("postgres"); err == nil {
		require.NoError(t, os.Symlink(postgres, filepath.Join(folder, "postgres")))
	}
	return "PATH=" + folder
}

func TestDevLoadsTheDemoOnceAndKeepsItsDataWithOrWithoutRedis(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	args := []string{"dev", "--dir", dir, "--addr", "127.0.0.1:0", "--no-chatter"}

	first := launch(t, nil, args...)
	url, _ := first.awaitServing()
	var data struct{ SignIn struct{ Token string } }
	callerOf(t, url, "").Must(t, `mutation($handle: String!, $password: String!) { signIn(handle: $handle, password: $password) { token } }`,
		client.Vars{"handle": demo.Reader, "password": demo.Password}, &data)
	reader := callerOf(t, url, data.SignIn.Token)
	loaded := reader.WholeFeed(t, 100)
	require.NotEmpty(t, loaded)

	keyFile := filepath.Join(dir, serviceKeyFile)
	stored, err := os.ReadFile(keyFile)
	require.NoError(t, err)
	key := strings.TrimSpace(string(stored))
	assert.Contains(t, first.output(), keyFile)
	assert.NotContains(t, first.output(), key)
	callerOf(t, url, key).Act(t, "deleteBlog", loaded[0])

	check := launch(t, nil, "check", "--dir", dir)
	assert.Zero(t, check.wait(), check.output())
	first.interrupt()
	assert.NotContains(t, first.output(), "redis-server")

	second := launch(t, []string{pathWithoutRedis(t)}, args...)
	url, _ = second.awaitServing()
	assert.Contains(t, second.output(), "apt install redis-server")
	assert.Equal(t, loaded[1:], callerOf(t, url, reader.Token).WholeFeed(t, 100), "the session and the deletion have lasted")
	callerOf(t, url, key).Act(t, "deleteBlog", loaded[1])
	second.interrupt()
}
