// Package parallel spreads independent work over the machine's cores.
package parallel

import (
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// minParallelCount is the amount of work below which starting goroutines costs more than it saves.
const minParallelCount = 8

// For calls do for each i from 0 to n-1, in no order, and stops at the first error.
func For(n int, do func(i int) error) error {
	var next atomic.Int64
	work := func() error {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if err := do(i); err != nil {
				next.Store(int64(n))
				return err
			}
		}
		return nil
	}
	if n < minParallelCount {
		return work()
	}
	var group errgroup.Group
	for range runtime.GOMAXPROCS(0) {
		group.Go(work)
	}
	return group.Wait()
}
