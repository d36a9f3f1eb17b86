//go:build !darwin

package platform

import (
	"os"

	"golang.org/x/sync/errgroup"
)

// FlushFiles flushes files concurrently, so that the system can join them into
// few commits of its journal and few flushes of the disk's cache.
func FlushFiles(files []*os.File) error {
	if len(files) == 1 {
		return files[0].Sync()
	}
	var flushes errgroup.Group
	flushes.SetLimit(16)
	for _, f := range files {
		flushes.Go(f.Sync)
	}
	return flushes.Wait()
}
