package devstack

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// postgresAccount returns the user that PostgreSQL, which refuses to be root,
// must run as in h. Nil means the current user.
func postgresAccount(h *home) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}

	// A folder keeps its owner, so that one run under sudo locks nobody out.
	info, err := h.Stat(".")
	if err != nil {
		return nil, err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && owner.Uid != 0 {
		return &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}, nil
	}

	for _, name := range []string{"postgres", "_postgres", "nobody"} {
		if account, err := user.Lookup(name); err == nil {
			return credential(account)
		}
	}
	return nil, errors.New(`it cannot run as root, and there is no user "postgres" or "nobody": add one, or run as an ordinary user`)
}

func credential(account *user.User) (*syscall.Credential, error) {
	// Signed, because nobody is -2 on macOS.
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

// giveTo makes account the owner of everything in h.
func (h *home) giveTo(account *syscall.Credential) error {
	return fs.WalkDir(h.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return h.Lchown(path, int(account.Uid), int(account.Gid))
	})
}
