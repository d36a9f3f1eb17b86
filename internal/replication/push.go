package replication

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/gitstore"
)

// pushRefs updates both refs atomically where the host allows that, and otherwise each one that it accepts.
// The branch is pushed first, so it decides a race. It returns the refs that moved.
func (x *exchange) pushRefs(ctx context.Context, commit gitstore.ID, names []string, leases gitstore.Heads) ([]string, error) {
	err := x.pushOnce(ctx, commit, names, leases)
	if _, failed := errors.AsType[*gitstore.LinkError](err); !failed || len(names) == 1 || x.isOutcomeUnknown {
		return names, err
	}
	errBranch := x.pushOnce(ctx, commit, names[:1], leases)
	if x.isOutcomeUnknown || errors.Is(errBranch, errRaceLost) {
		return nil, errBranch
	}
	switch errRef := x.pushOnce(ctx, commit, names[1:], leases); {
	case errBranch == nil && errRef == nil:
		return names, nil
	case errBranch == nil:
		x.Warnf("%s took the board only on its branch, and %s there is behind: %v", x.link.Name, names[1], errRef)
		return names[:1], nil
	case errRef == nil:
		x.Warnf("%s took the board only on %s, and its branch there is behind: %v", x.link.Name, names[1], errBranch)
		return names[1:], nil
	default:
		return nil, errRef
	}
}

// maxLostRaces is the number of consecutive lost races after which a sync fails.
const maxLostRaces = 100

// maxBackoffWindow limits the delay after a lost race.
const maxBackoffWindow = 10 * time.Second

// isLikelyRace recognizes git's messages for a ref that has moved. It decides only whether to wait before the next fetch.
func isLikelyRace(linkError *gitstore.LinkError) bool {
	return slices.ContainsFunc([]string{"fetch first", "non-fast-forward", "cannot lock ref", "failed to update ref", "incorrect old value"},
		func(message string) bool { return strings.Contains(linkError.Reason, message) })
}

// waitForBackoff sleeps for a random part of a window, so that the losers of a race retry one at a time.
// The window follows the duration of an attempt, which depends on the network, and grows with each loss.
func (x *exchange) waitForBackoff(ctx context.Context) {
	x.backoffWindow = min(max(2*time.Since(x.attemptStart), x.backoffWindow*5/4), maxBackoffWindow)
	select {
	case <-time.After(rand.N(x.backoffWindow + 1)):
	case <-ctx.Done():
	}
}

// pushOnce fetches after a failure, because git does not distinguish a lost race from a refusal, and a failed push may have succeeded.
func (x *exchange) pushOnce(ctx context.Context, commit gitstore.ID, names []string, leases gitstore.Heads) error {
	err := x.link.Push(ctx, commit, names, leases)
	linkError, ok := errors.AsType[*gitstore.LinkError](err)
	if !ok {
		return err
	}
	before := x.heads
	if x.raceCount > 0 || isLikelyRace(linkError) {
		x.waitForBackoff(ctx)
	}
	errFetch := x.fetchHeads(ctx)
	if errFetch == nil && linkError.Refused && maps.Equal(x.heads, before) {
		// A slower git process, possibly that of a killed kata, may have written an older value to the tracking refs.
		errFetch = x.fetchHeads(ctx)
	}
	if errFetch != nil {
		x.isOutcomeUnknown = !linkError.Refused
		return err
	}
	switch {
	case slices.ContainsFunc(names, func(name string) bool {
		return x.boards[name] != before[name] && x.containsCommit(x.boards[name], commit)
	}):
		return nil
	case !slices.ContainsFunc(names, func(name string) bool { return x.heads[name] != before[name] }):
		x.isOutcomeUnknown = linkError.Stalled
		return err
	case x.raceCount == maxLostRaces:
		return &gitstore.LinkError{Reason: fmt.Sprintf("other clones pushed first %d times in a row", maxLostRaces)}
	default:
		x.raceCount++
		return errRaceLost
	}
}
