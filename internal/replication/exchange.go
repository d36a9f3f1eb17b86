package replication

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/gitstore"
)

// exchange is one sequence of fetches and pushes with a remote.
type exchange struct {
	*Replica
	SyncResult
	request SyncRequest
	link    *gitstore.Link
	// heads are the remote's refs as last fetched, and boards those of them that hold a board.
	heads, boards gitstore.Heads
	// previous is what the remote held before this exchange.
	previous gitstore.Heads
	// raceCount is the number of pushes that lost a race to another clone.
	raceCount int
	// attemptStart is when the last fetch began, and backoffWindow the upper limit of the last delay.
	attemptStart  time.Time
	backoffWindow time.Duration
	// isOutcomeUnknown means that a failed push may have updated the remote.
	isOutcomeUnknown bool
}

func (r *Replica) openExchange(ctx context.Context, request SyncRequest) (*exchange, error) {
	remote, errRemote := r.resolveRemote(request.Remote)
	options, errOptions := r.getLinkOptions()
	if err := cmp.Or(r.CheckMirrorRefspec(), errRemote, errOptions); err != nil {
		return nil, err
	}
	link, err := r.Store.Dial(ctx, remote, options)
	if err != nil {
		return nil, err
	}
	if err := r.bindTracking(ctx, remote); err != nil {
		link.Close()
		return nil, err
	}
	previous, _ := r.Store.Heads(remote) // The fetch reports a damaged ref.
	return &exchange{Replica: r, SyncResult: SyncResult{Remote: remote.Name}, request: request, link: link, previous: r.filterBoards(previous)}, nil
}

func (x *exchange) closeLink(ctx context.Context) {
	x.link.Close()
	if x.Received > 0 {
		x.OnReceive(ctx)
	}
}

func (x *exchange) fetchHeads(ctx context.Context) error {
	x.attemptStart = time.Now()
	heads, err := x.link.Fetch(ctx, x.isShallow())
	if err == nil {
		x.heads, x.boards = heads, x.filterBoards(heads)
		x.recordFetch(x.link.Remote)
	}
	return err
}

// mergeHeads merges the fetched boards into the local one, and returns its tip.
func (x *exchange) mergeHeads(ctx context.Context) (gitstore.ID, error) {
	tip, err := x.Store.Ref(gitstore.BoardRef)
	if err != nil {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(x.boards)) {
		if x.boards[name] == tip && x.readMergedRefs()[getFetchedRef(x.link.Remote, name)] == tip {
			continue // With nothing new, a fetch need not wait for the write lock.
		}
		if err := x.mergeHead(ctx, mergeSource{commit: x.boards[name], remote: x.link.Remote, force: x.request.Force}, name); err != nil {
			return "", err
		}
	}
	return x.Store.Ref(gitstore.BoardRef)
}

// mergeHead merges a commit that the remote has under these ref names.
func (x *exchange) mergeHead(ctx context.Context, source mergeSource, names ...string) error {
	lock, err := x.Store.Lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	if err := x.mergeCommit(ctx, lock, source, &x.MergeReport); err != nil {
		return err
	}
	for _, name := range names {
		if x.link.Configured {
			x.markMerged(getFetchedRef(x.link.Remote, name), source.commit)
		}
	}
	return nil
}
