package board

import (
	"context"
	"errors"
	"fmt"

	"github.com/git-kata/kata/internal/index"
)

// Job is work that continues after a command has returned.
type Job string

// MaintenanceJob packs the board's loose objects and compacts the cache. PushJob implements git config kata.sync auto.
const (
	MaintenanceJob Job = "upkeep"
	PushJob        Job = "push"
)

// RunJob runs a job to completion.
func (b *Board) RunJob(ctx context.Context, job Job) error {
	switch job {
	case MaintenanceJob:
		return errors.Join(b.session.Store.RunMaintenance(ctx), index.Compact(b.session.Store))
	case PushJob:
		return b.Replica().RunAutoPush(ctx)
	default:
		return fmt.Errorf("unknown job %q", job)
	}
}

func (b *Board) startMaintenance(ctx context.Context) {
	if b.session.Store.NeedsMaintenance() {
		b.startJob(ctx, MaintenanceJob)
	}
}

func (b *Board) startJob(ctx context.Context, job Job) {
	if b.options.Detach != nil {
		b.options.Detach(b.CommonDir(), job)
		return
	}
	b.shared.jobs.Go(func() {
		if err := b.RunJob(context.WithoutCancel(ctx), job); err != nil {
			b.session.Warnf("%s failed: %v", job, err)
		}
	})
}
