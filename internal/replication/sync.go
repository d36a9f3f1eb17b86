package replication

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
)

// SyncRequest exchanges the board with a remote.
type SyncRequest struct {
	// Remote is a name, a URL, a path or a bundle. It defaults to the home remote.
	Remote string
	// Pull alone sends nothing. Push alone merges only if it has something to send. Neither is both.
	Pull, Push bool
	// Branch publishes to the branch kata/board, for a host that accepts only branches.
	Branch bool
	// Force merges another project's board.
	Force bool
}

// SyncResult is the result of Sync.
type SyncResult struct {
	Remote string
	MergeReport
	// Sent counts events. Pushed means that the remote's ref moved, which it can without any.
	Sent   int
	Pushed bool
}

// Sync fetches, merges and pushes, and retries if the remote moves meanwhile. It holds the write lock only to merge.
func (r *Replica) Sync(ctx context.Context, request SyncRequest) (SyncResult, error) {
	x, err := r.openExchange(ctx, request)
	if err != nil {
		return SyncResult{}, r.explainSyncFailure(request, err)
	}
	defer x.closeLink(ctx)
	if err := x.runSync(ctx); err != nil {
		r.reportMerge(&x.MergeReport)
		return x.SyncResult, r.explainSyncFailure(request, err)
	}
	if r.isHome(x.link.Remote) {
		r.EnsureRefspec(ctx)
	}
	for _, name := range r.ListUnpurgedRemotes() {
		r.Warnf("%s", FormatPurgeAdvice(name))
	}
	return x.SyncResult, nil
}

func (x *exchange) runSync(ctx context.Context) error {
	pullOnly := x.request.Pull && !x.request.Push || x.link.Bundle
	if pullOnly && x.request.Branch && !x.link.Bundle {
		return failure.Usage.New("--branch says where to publish, and --pull sends nothing; leave one out. Every sync reads the branch")
	}
	if x.link.Bundle && (x.request.Push || x.request.Branch) {
		return failure.Usage.New("%s is a bundle, which cannot be pushed to; make a new one with git bundle create FILE %s", x.link.Name, gitstore.BoardRef)
	}
	if err := x.fetchHeads(ctx); err != nil {
		return err
	}
	if x.request.Push && !x.request.Pull && !x.request.Branch && x.isFullyPushed() {
		return nil
	}
	for {
		tip, err := x.mergeHeads(ctx)
		switch {
		case err != nil:
			return err
		case tip == "":
			return failure.NotFound.New("neither this repository nor %s has a board; start one with kata init or kata create", x.link.Name).
				WithCode("project_not_initialized")
		case pullOnly:
			return nil
		}
		if err := x.publishCommit(ctx, tip); !errors.Is(err, errRaceLost) {
			return err
		}
	}
}

// isFullyPushed reports whether each of the remote's boards contains the local tip.
func (x *exchange) isFullyPushed() bool {
	tip, err := x.Store.Ref(gitstore.BoardRef)
	lacksTip := func(head gitstore.ID) bool { return !x.containsCommit(head, tip) }
	return err == nil && tip != "" && len(x.boards) > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(x.boards)), lacksTip)
}

// explainSyncFailure adds the unpushed event count and a remedy to a transport error.
func (r *Replica) explainSyncFailure(request SyncRequest, err error) error {
	linkError, ok := errors.AsType[*gitstore.LinkError](err)
	if !ok {
		return err
	}
	remote, _ := r.resolveRemote(request.Remote) // openExchange has resolved it.
	localState := "The local board is intact"
	if state, err := r.getRemoteState(remote); err == nil {
		localState = fmt.Sprintf("%s, with %s not yet pushed", localState, formatEventCount(state.Unpushed))
	}
	if !linkError.Refused {
		suggestion, remedy := "", "run kata sync again when the remote answers"
		if remote.Bundle {
			remedy = "check the file with git bundle verify, or make it again"
		} else if !remote.Configured {
			suggestion, remedy = failure.Suggest(remote.Name, r.listRemotes()), "check the name, path or URL, or "+remedy
		}
		return failure.Unavailable.New("cannot sync with %s%s: %w. %s; %s", remote.Name, suggestion, linkError, localState, remedy).WithCode("remote_unavailable")
	}
	remedy := "If the host accepts only branches, run kata sync --branch. Otherwise carry"
	if request.Branch {
		remedy = "Carry"
	}
	return failure.Unavailable.New("%s refused the push: %w. %s. %s the board out with git bundle create board.bundle %s, and run kata sync board.bundle in a clone that may push",
		remote.Name, linkError, localState, remedy, gitstore.BoardRef).WithCode("push_refused")
}

func formatEventCount(count int) string {
	if count == 1 {
		return "1 event"
	}
	return fmt.Sprintf("%d events", count)
}

// Pull merges the home remote's board. A remote with no board is not an error.
func (r *Replica) Pull(ctx context.Context) error {
	x, err := r.openExchange(ctx, SyncRequest{})
	if err == nil {
		defer x.closeLink(ctx)
		defer r.reportMerge(&x.MergeReport)
		if err = x.fetchHeads(ctx); err == nil {
			_, err = x.mergeHeads(ctx)
		}
	}
	if linkError, ok := errors.AsType[*gitstore.LinkError](err); ok {
		remote, _ := r.resolveRemote("") // openExchange has resolved it.
		return failure.Unavailable.New("cannot fetch the board from %s: %w", remote.Name, linkError).WithCode("remote_unavailable")
	}
	return err
}
