package accounts

import (
	"context"
	"runtime"

	"github.com/alexedwards/argon2id"
	"golang.org/x/sync/semaphore"

	"github.com/tributary-feed/tributary/internal/model"
)

// hashParams spend 19 MiB and two passes on a password. A hash names its own, so they can be raised.
var hashParams = &argon2id.Params{Memory: 19 << 10, Iterations: 2, Parallelism: 1, SaltLength: 16, KeyLength: 32}

const maxHashes = 4

// hasher runs a few hashes at a time, so that a flood of sign-ins can take
// neither all the memory nor all the cores.
type hasher struct{ slots *semaphore.Weighted }

func newHasher() *hasher {
	return &hasher{slots: semaphore.NewWeighted(int64(min(max(runtime.GOMAXPROCS(0)/2, 1), maxHashes)))}
}

// hash validates and hashes the password in the named field.
func (h *hasher) hash(ctx context.Context, field, password string) (string, error) {
	if err := model.CheckPassword(field, password); err != nil {
		return "", err
	}
	if err := h.slots.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer h.slots.Release(1)
	return HashPassword(password)
}

// HashPassword returns a password's hash in PHC form.
func HashPassword(password string) (string, error) { return argon2id.CreateHash(password, hashParams) }

// matches takes as long without a hash as with one, so that timing does not tell who has a password.
func (h *hasher) matches(ctx context.Context, password, hash string) (bool, error) {
	if err := h.slots.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer h.slots.Release(1)
	if hash == "" {
		_, err := HashPassword(password)
		return false, err
	}
	return argon2id.ComparePasswordAndHash(password, hash)
}
