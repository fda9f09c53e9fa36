package devstack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	databaseName = "tributary"

	// Names in the stack's folder.
	lockFile    = "lock"
	storesFile  = "stores.json"
	postgresDir = "postgres"
	redisDir    = "redis"
)

// Stack is a PostgreSQL and, if one is installed, a Redis, kept in one folder.
type Stack struct {
	DatabaseURL string `json:"databaseUrl"`
	// RedisURL is empty when there is no Redis, and RedisErr then says why.
	RedisURL string `json:"redisUrl"`
	RedisErr error  `json:"-"`

	// These are unset in a Stack that uses another process's stores.
	dir      string
	lock     *os.File
	postgres *Postgres
	redis    *Redis
}

// Open starts the stores in dir, creating it if need be, and offers them to
// Attach until Close. It fails with ErrInUse if another process has dir. The
// context bounds only the start.
func Open(ctx context.Context, dir string) (*Stack, error) {
	// Others may pass through, as PostgreSQL's account must on macOS, but
	// everything inside is private.
	if err := os.MkdirAll(dir, 0o711); err != nil { //nolint:gosec // See above.
		return nil, err
	}
	s, err := own(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err := s.offer(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Attach returns the stores of the process that has dir open, or else starts
// them until Close. Stores started here are offered to nobody, as they could
// vanish under a guest: a second Attach waits for its turn.
func Attach(ctx context.Context, dir string) (*Stack, error) {
	for {
		s, err := own(ctx, dir)
		if !errors.Is(err, ErrInUse) {
			return s, err
		}
		if s, ok := offered(ctx, dir); ok {
			return s, nil
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("%s is %w: %w", dir, ErrInUse, ctx.Err())
		case <-time.After(pollInterval):
		}
	}
}

// Close stops the stores that this Stack started, and frees the folder.
func (s *Stack) Close() error {
	if s.lock == nil {
		return nil
	}
	errs := []error{s.withdrawOffer()}
	if s.redis != nil {
		errs = append(errs, s.redis.Stop())
	}
	if s.postgres != nil {
		errs = append(errs, s.postgres.Stop())
	}
	errs = append(errs, unlock(s.lock))
	s.lock = nil
	return errors.Join(errs...)
}

// own locks dir and starts the stores in it.
func own(ctx context.Context, dir string) (*Stack, error) {
	lock, err := os.OpenFile(filepath.Join(dir, lockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := tryLock(lock); err != nil {
		_ = lock.Close()
		if errors.Is(err, ErrInUse) {
			return nil, fmt.Errorf("%s is %w: stop the `tributary` that runs there, or choose another folder with --dir", dir, err)
		}
		return nil, err
	}
	s := &Stack{dir: dir, lock: lock}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Stack) start(ctx context.Context) (err error) {
	if err := s.withdrawOffer(); err != nil { // A killed owner leaves its offer behind.
		return err
	}
	if s.postgres, err = StartPostgres(ctx, filepath.Join(s.dir, postgresDir)); err != nil {
		return err
	}
	if err := s.postgres.ensureDatabase(ctx, databaseName); err != nil {
		return err
	}
	s.DatabaseURL = s.postgres.URL(databaseName)

	s.redis, err = StartRedis(ctx, filepath.Join(s.dir, redisDir))
	switch {
	case errors.Is(err, ErrNoRedis):
		s.RedisErr = err
	case err != nil:
		return err
	default:
		s.RedisURL = s.redis.URL()
	}
	return nil
}

func (s *Stack) offer() error {
	urls, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.dir, storesFile), urls, 0o600)
}

func (s *Stack) withdrawOffer() error {
	err := os.Remove(filepath.Join(s.dir, storesFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// offered returns the stores that dir's owner offers. An offer that is missing,
// half written or dead means that the owner is starting or stopping.
func offered(ctx context.Context, dir string) (*Stack, bool) {
	var s Stack
	urls, err := os.ReadFile(filepath.Join(dir, storesFile))
	if err != nil || json.Unmarshal(urls, &s) != nil || pingPostgres(ctx, s.DatabaseURL) != nil {
		return nil, false
	}
	if s.RedisURL == "" {
		s.RedisErr = ErrNoRedis
	}
	return &s, true
}
