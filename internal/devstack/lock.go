package devstack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// ErrInUse means that another process has the folder.
var ErrInUse = errors.New("in use by another process")

// tryLock locks f, or returns ErrInUse. The kernel releases the lock when the
// last process that shares the descriptor closes it or dies.
func tryLock(f *os.File) error {
	err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrInUse
	}
	return os.NewSyscallError("flock", err)
}

// awaitLock polls, because a blocking flock cannot be canceled.
func awaitLock(ctx context.Context, f *os.File) error {
	for {
		if err := tryLock(f); !errors.Is(err, ErrInUse) {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ErrInUse, ctx.Err())
		case <-time.After(pollInterval):
		}
	}
}

// unlock releases the lock and closes f. Closing alone is not enough: a process
// that another goroutine is just starting shares the descriptor until it execs.
func unlock(f *os.File) error {
	return errors.Join(os.NewSyscallError("flock", syscall.Flock(int(f.Fd()), syscall.LOCK_UN)), f.Close())
}
