package platform

import (
	"os"

	"golang.org/x/sys/unix"
)

// StartFlush starts writeback of f without waiting for it. It is
// only a hint: FlushFiles is what makes the file durable, and reports errors.
func StartFlush(f *os.File) {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
