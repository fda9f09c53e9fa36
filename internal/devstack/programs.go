package devstack

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// oldestPostgres is the first major version with pg_current_snapshot.
const oldestPostgres = 13

var (
	// ErrNoPostgres means that PostgreSQL's server programs are not installed.
	ErrNoPostgres = fmt.Errorf("PostgreSQL %d or newer was not found: install it with `sudo apt install postgresql` or `brew install postgresql@17`, or put its programs on PATH", oldestPostgres)
	// ErrNoRedis means that neither Redis nor Valkey is installed.
	ErrNoRedis = errors.New("redis-server was not found: install it with `sudo apt install redis-server` or `brew install redis` (valkey-server will do too)")
)

// postgresPlaces are where packages put PostgreSQL's programs without adding them to PATH.
var postgresPlaces = []string{
	"/usr/lib/postgresql/*/bin",                          // Debian, Ubuntu
	"/usr/pgsql-*/bin",                                   // Red Hat
	"/opt/homebrew/opt/postgresql*/bin",                  // Homebrew on Apple silicon
	"/usr/local/opt/postgresql*/bin",                     // Homebrew on Intel
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",     // Homebrew on Linux
	"/Applications/Postgres.app/Contents/Versions/*/bin", // Postgres.app
}

var majorVersionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// findPostgres returns the folder of PostgreSQL's programs. Data can be read
// only by the major version that wrote it, so dataVersion, unless it is empty,
// decides among several installations.
func findPostgres(ctx context.Context, dataVersion string) (string, error) {
	for _, dir := range postgresCandidates() {
		version := majorVersion(ctx, dir)
		if version >= oldestPostgres && (dataVersion == "" || dataVersion == strconv.Itoa(version)) {
			return dir, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if dataVersion != "" {
		return "", fmt.Errorf("its data needs PostgreSQL %s, which was not found: install that version, or delete the folder to start afresh", dataVersion)
	}
	return "", ErrNoPostgres
}

// postgresCandidates lists the installation on PATH, then each place's newest first.
func postgresCandidates() []string {
	var dirs []string
	if path, err := exec.LookPath("postgres"); err == nil {
		// The other programs are beside the real file, not always beside a link to it.
		if path, err := filepath.EvalSymlinks(path); err == nil {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	for _, pattern := range postgresPlaces {
		matches, _ := filepath.Glob(pattern) // Fails only on a malformed pattern.
		slices.Reverse(matches)
		dirs = append(dirs, matches...)
	}
	return dirs
}

// majorVersion returns 0 if dir has no working server, as with a client-only package.
func majorVersion(ctx context.Context, dir string) int {
	out, err := exec.CommandContext(ctx, filepath.Join(dir, "postgres"), "--version").Output()
	match := majorVersionPattern.FindSubmatch(out)
	if err != nil || match == nil {
		return 0
	}
	version, _ := strconv.Atoi(string(match[1])) // The pattern admits only digits.
	return version
}

func findRedis() (string, error) {
	for _, name := range []string{"redis-server", "valkey-server"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNoRedis
}
