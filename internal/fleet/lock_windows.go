package fleet

import (
	"io"

	"github.com/gofrs/flock"
)

// lockForProcess takes a lock that ends with this process.
func lockForProcess(path string, busy error) (io.Closer, error) {
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = busy
	}
	return lock, err
}
