package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/tributary-feed/tributary/internal/devstack"
)

// rig is one PostgreSQL, the usual dataset in it, and whatever has been started so far.
type rig struct {
	options
	folder     string
	postgres   *devstack.Postgres
	random     *mathrand.Rand
	serviceKey string
	report     report
	cleanups   []func() error

	// readers is the external ids of the users who make requests.
	readers    []int
	ours       *deployment
	importTime time.Duration
	peer       *target
}

// newRig returns a rig that must be closed even if there is an error.
func newRig(ctx context.Context, chosen options) (r *rig, err error) {
	r = &rig{options: chosen, random: mathrand.New(mathrand.NewPCG(chosen.Seed, 0)), serviceKey: rand.Text() + rand.Text()}
	if r.Binary, err = filepath.Abs(r.Binary); err != nil {
		return r, err
	}
	if r.folder, err = os.MkdirTemp("", "tributary-bench-"); err != nil {
		return r, err
	}
	r.onClose(func() error { return os.RemoveAll(r.folder) })
	r.postgres, err = devstack.StartPostgres(ctx, r.path("postgres"), "shared_buffers=2GB", "max_wal_size=8GB", "jit=off")
	if err != nil {
		return r, err
	}
	r.onClose(r.postgres.Stop)

	for _, index := range r.random.Perm(r.Users)[:r.Users/4] {
		r.readers = append(r.readers, index+1)
	}
	if r.ours, err = r.newDeployment(ctx, "ours"); err != nil {
		return r, err
	}
	r.importTime, err = r.ours.load(ctx, "usual", socialGraph(r.Users, r.random))
	return r, err
}

func (r *rig) onClose(cleanup func() error) { r.cleanups = append(r.cleanups, cleanup) }

func (r *rig) close() (err error) {
	for _, cleanup := range slices.Backward(r.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

func (r *rig) path(name string) string { return filepath.Join(r.folder, name) }

// newStores returns the variables that name a new database and a new Redis.
func (r *rig) newStores(ctx context.Context, name string) (env []string, redisURL string, err error) {
	if err := r.psql(ctx, "postgres", "", "-c", "CREATE DATABASE "+name); err != nil {
		return nil, "", err
	}
	redis, err := devstack.StartRedis(ctx, r.path("redis-"+name))
	if err != nil {
		return nil, "", err
	}
	r.onClose(redis.Stop)
	return []string{"DATABASE_URL=" + r.postgres.URL(name), "REDIS_URL=" + redis.URL()}, redis.URL(), nil
}

func (r *rig) psql(ctx context.Context, database, dir string, args ...string) error {
	psql := filepath.Join(r.postgres.BinDir(), "psql")
	return runCommand(ctx, dir, nil, psql, append([]string{"-q", "-v", "ON_ERROR_STOP=1", r.postgres.URL(database)}, args...)...)
}

// settle keeps autovacuum and checkpoints out of what is measured next.
func (r *rig) settle(ctx context.Context, database string) error {
	return r.psql(ctx, database, "", "-c", "VACUUM ANALYZE", "-c", "CHECKPOINT")
}

func runCommand(ctx context.Context, dir string, env []string, program string, args ...string) error {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, output)
	}
	return nil
}

func timed(work func() error) (time.Duration, error) {
	start := time.Now()
	err := work()
	return time.Since(start), err
}

func median[N ~int64 | ~float64](values []N) N {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
