package gitstore

import (
	"io/fs"
	"os"
	"strconv"

	"github.com/git-kata/kata/internal/gitstore/gitconfig"
)

// applySharedPermissions gives a new file or directory the permissions that core.sharedRepository asks for.
func (s *Store) applySharedPermissions(path string) error {
	grant, exact := parseSharedRepository(s.Config("core.sharedrepository"))
	if grant == 0 {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	mode := info.Mode().Perm()
	if mode&0o200 == 0 {
		grant &^= 0o222
	}
	if exact {
		mode = 0
	}
	mode |= grant
	if info.IsDir() {
		mode |= mode & 0o444 >> 2
		if mode&0o060 != 0 {
			mode |= fs.ModeSetgid
		}
	}
	return os.Chmod(path, mode)
}

// parseSharedRepository reads core.sharedRepository: the permissions to grant, and whether
// they replace those that the umask left.
func parseSharedRepository(value string) (grant fs.FileMode, exact bool) {
	number, err := strconv.ParseUint(value, 8, 32)
	switch {
	case err == nil && number > 2:
		return fs.FileMode(number) & 0o666, true
	case number == 2 || value == "all" || value == "world" || value == "everybody":
		return 0o664, false
	case number == 1 || err != nil && value != "umask" && gitconfig.IsTrue(value):
		return 0o660, false
	default:
		return 0, false
	}
}
