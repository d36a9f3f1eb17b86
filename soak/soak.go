package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

type options struct {
	kata, dir        string
	kills            int
	seed             uint64
	initArgs, gcArgs []string
}

var (
	errKilled     = errors.New("killed")
	errNotStarted = errors.New("stopped before it started")
)

// action is a kind of command. A write leaves a token that is its own on the board.
type action struct {
	name   string
	weight int
	writes bool
	args   func(shared, token string) []string
}

func listActions() []action {
	return []action{
		{"create", 4, true, func(_, token string) []string { return []string{"create", token} }},
		{"comment", 4, true, func(shared, token string) []string { return []string{"comment", shared, "--body", token} }},
		// One command that makes two events, to show that it is all or nothing.
		{"edit", 4, true, func(shared, token string) []string {
			return []string{"edit", shared, "--title", token, "--comment", token}
		}},
		{"sync", 3, false, func(_, _ string) []string { return []string{"sync"} }},
		{"upkeep", 1, false, func(_, _ string) []string { return []string{"job", "upkeep"} }},
	}
}

// write is a command that changes the board, and may have been killed.
type write struct {
	action, token string
	acknowledged  bool
}

// report records what the workers did.
type report struct {
	mu               sync.Mutex
	writes           []write
	finished, killed map[string]int
	kills, gcs       int
	// committedAfterKill counts the killed writes that turned out to be on the board.
	committedAfterKill int
}

func (l *report) recordCommand(a action, token string, killed bool) (kills int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if a.writes {
		l.writes = append(l.writes, write{a.name, token, !killed})
	}
	if killed {
		l.killed[a.name]++
		l.kills++
	} else {
		l.finished[a.name]++
	}
	return l.kills
}

func (l *report) String() string {
	text := fmt.Sprintf("%-8s %8s %8s\n", "command", "finished", "killed")
	for _, a := range listActions() {
		text += fmt.Sprintf("%-8s %8d %8d\n", a.name, l.finished[a.name], l.killed[a.name])
	}
	return text + fmt.Sprintf("%d kills beside %d runs of git gc; %d killed writes were committed whole.", l.kills, l.gcs, l.committedAfterKill)
}

func runSoak(ctx context.Context, o options) (*report, error) {
	s, err := newTestbed(ctx, o)
	if err != nil {
		return nil, err
	}
	l := &report{finished: map[string]int{}, killed: map[string]int{}}
	workers, working := errgroup.WithContext(ctx)
	for i := range s.worktrees {
		workers.Go(func() error { return s.runWorker(working, i, l) })
	}
	var collector sync.WaitGroup
	collector.Go(func() {
		for i := 0; working.Err() == nil; i++ {
			// Git may give up on a ref that is locked, or a pack that has gone; that harms nothing.
			if _, err := s.runProgram(ctx, s.clones[i%2], "git", append([]string{"gc", "--quiet"}, o.gcArgs...)...); err == nil {
				l.gcs++
			}
		}
	})
	err = workers.Wait()
	collector.Wait()
	if err != nil {
		return nil, err
	}
	return l, s.verifyRepositories(ctx, l)
}

// runWorker runs commands in one worktree. Two in three get a deadline somewhere
// within the time that their kind last took. Any that is not killed must succeed.
func (s *testbed) runWorker(ctx context.Context, worker int, l *report) error {
	random := rand.New(rand.NewPCG(s.seed, uint64(worker))) //nolint:gosec // repeatable by design
	var choices []action
	for _, a := range listActions() {
		for range a.weight {
			choices = append(choices, a)
		}
	}
	durations := map[string]time.Duration{}
	for n, kills := 0, 0; kills < s.kills; n++ {
		a, token := choices[random.IntN(len(choices))], fmt.Sprintf("token-%d-%d", worker, n)
		timeout, fraction := 5*time.Minute, 1.5*random.Float64()
		shouldKill := fraction < 1 && durations[a.name] > 0
		if shouldKill {
			timeout = time.Duration(fraction * float64(durations[a.name]))
		}
		start := time.Now()
		deadline, cancel := context.WithTimeout(ctx, timeout)
		_, err := s.runProgram(deadline, s.worktrees[worker], s.kata, a.args(s.shared, token)...)
		cancel()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errNotStarted):
			continue
		case err == nil:
			durations[a.name] = time.Since(start)
		case !shouldKill || !errors.Is(err, errKilled):
			return fmt.Errorf("a %s that was meant to finish: %w", a.name, err)
		}
		kills = l.recordCommand(a, token, err != nil)
	}
	return nil
}
