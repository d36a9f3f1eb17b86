package replication

import (
	"context"
	"errors"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
)

// CommitRemote calls buildCommit on the merge of both boards and pushes its result, again after each lost race.
// The commit reaches the local board only once the remote has it. If buildCommit returns tip, that is
// published, since the decision depends on it; if it returns "", nothing is.
func (r *Replica) CommitRemote(ctx context.Context, buildCommit func(tip gitstore.ID) (gitstore.ID, error)) error {
	x, err := r.openExchange(ctx, SyncRequest{})
	if err == nil {
		defer x.closeLink(ctx)
		defer r.reportMerge(&x.MergeReport)
		err = x.fetchHeads(ctx)
	}
	for retry := err == nil; retry; retry = errors.Is(err, errRaceLost) {
		var commit gitstore.ID
		if commit, err = x.mergeHeads(ctx); err == nil {
			commit, err = buildCommit(commit)
		}
		if err == nil && commit != "" {
			err = x.publishCommit(ctx, commit)
		}
	}
	linkError, ok := errors.AsType[*gitstore.LinkError](err)
	if !ok {
		return err
	}
	remote, _ := r.resolveRemote("") // openExchange has resolved it.
	switch {
	case x != nil && x.isOutcomeUnknown:
		return failure.Unavailable.New("it is unknown whether %s took the change: %w. Nothing was written here; run kata sync, and look before you repeat it", remote.Name, linkError).
			WithCode("outcome_unknown")
	case linkError.Refused:
		return failure.Unavailable.New("%s refused the change, so it was not made: %w. If the host accepts only branches, run kata sync --branch once; or leave out --sync to write here alone", remote.Name, linkError).
			WithCode("push_refused")
	default:
		return failure.Unavailable.New("cannot reach %s, so the change was not made: %w. Try again, or leave out --sync to write here alone", remote.Name, linkError).
			WithCode("remote_unavailable")
	}
}
