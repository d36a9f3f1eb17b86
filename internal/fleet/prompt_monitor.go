package fleet

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/git-kata/kata/internal/hooks"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/view"
)

// screenPollInterval separates the two equal screens that show a waiting agent. It exceeds the one-second tick of a harness's timer.
const screenPollInterval = 2 * time.Second

// startPromptMonitor keeps an interactive harness's issue at needs-human while it waits for input.
// The returned function stops the monitor, and clears that alarm.
func (s *supervisor) startPromptMonitor(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var monitor sync.WaitGroup
	if harness, ok := hooks.FindAgent(s.Harness); ok && s.isInteractive() {
		monitor.Go(func() { s.monitorPrompts(ctx, harness) })
	}
	return func() {
		cancel()
		monitor.Wait()
	}
}

func (s *supervisor) monitorPrompts(ctx context.Context, harness hooks.Harness) {
	defer s.setPromptAlarm(context.WithoutCancel(ctx), "")
	var previousScreen, screen string
	for logSize := s.LogOffset; sleepContext(ctx, screenPollInterval); {
		// The screen changes only when the log grows, so an idle agent costs no tmux process.
		previousScreen = screen
		if info, err := os.Stat(s.getLog().Path); err == nil && info.Size() != logSize {
			if screen, err = s.getTerminal(s.job).Screen(ctx); err == nil {
				logSize = info.Size()
			}
		}
		s.setPromptAlarm(ctx, harness.FindPrompt(previousScreen, screen))
	}
}

// setPromptAlarm takes the write lock only for a change. After an error, the next poll tries again.
func (s *supervisor) setPromptAlarm(ctx context.Context, prompt string) {
	operation := &ops.SetPromptAlarm{Ref: string(s.Issue), Attempt: s.Attempt, Prompt: prompt}
	if is, err := view.Metadata(ctx, s.local, operation.Ref, ""); err == nil && operation.ListChanges(is) != nil {
		_, _ = s.local.WithActor(s.Actor).Apply(ctx, operation)
	}
}
