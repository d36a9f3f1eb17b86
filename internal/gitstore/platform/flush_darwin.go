package platform

import (
	"os"
	"syscall"
)

// FlushFiles hands each file to the disk, and then empties the disk's cache
// once. On macOS fsync does only the first, and File.Sync does both, slowly.
func FlushFiles(files []*os.File) error {
	for i, f := range files {
		if i == len(files)-1 {
			return f.Sync()
		}
		if err := syscall.Fsync(int(f.Fd())); err != nil {
			return &os.PathError{Op: "fsync", Path: f.Name(), Err: err}
		}
	}
	return nil
}
