package view

import (
	"context"
	"math"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// Budget bounds how much of an issue Show returns.
type Budget struct {
	// Comments is the maximum number of comments, and Bytes of their text. The latest is always whole.
	Comments, Bytes int
	// Whole lets an issue with up to this many comments have them all, Comments notwithstanding.
	Whole int
	// Links is the maximum number of links of each type.
	Links int
}

// Unbounded is the budget for all of an issue.
func Unbounded() Budget { return Budget{Comments: math.MaxInt, Bytes: math.MaxInt, Links: math.MaxInt} }

// getLimit returns how many of n comments or reports the budget allows.
func (b Budget) getLimit(n int) int {
	if n <= b.Whole {
		return n
	}
	return min(n, b.Comments)
}

// ShowRequest asks for one issue.
type ShowRequest struct {
	Ref    string
	Budget Budget
	// At is a git revision of the board, or "" for the tip.
	At string
	// Deleted allows a deleted issue.
	Deleted bool
	// Commits asks for Detail.Commits, which takes a search of the code's history.
	Commits  bool
	Comments CommentSelector
}

// Detail is an issue with its comments and links.
type Detail struct {
	Row
	// Thread holds the latest comments, oldest first. Issue.Comments counts them all.
	Thread []boardtree.Comment
	// CommentsLeft counts the selected comments that the budget left out.
	CommentsLeft int
	// Backlinks has the latest from each issue that names this one, and BacklinksLeft counts the issues left out.
	Backlinks     []Backlink
	BacklinksLeft int
	Links         []Link
	// ChildRows are the oldest children. Row.Children counts them all.
	ChildRows []Row
	// LinksLeft counts the links that the budget left out.
	LinksLeft int
	// Reports holds the latest questions, handoffs and verdicts, oldest first, and ReportsLeft counts the others.
	Reports     []issue.Report
	ReportsLeft int
	// Readiness has the phase Ready, or the reason why the issue is not ready.
	Readiness workflow.Standing
	// BranchGone means that work.branch names no branch here or on a remote.
	BranchGone bool
	// SignalActors is set if several agents share work.attention.
	SignalActors []string
	// Commits name the issue or are cited by it, newest first. It is nil unless the request asks for it.
	Commits []coderepo.Message
}

// Relation is a link's type, from the viewpoint of the issue shown.
type Relation string

// The relations.
const (
	Parent    Relation = "parent"
	Child     Relation = "child"
	Blocks    Relation = "blocks"
	BlockedBy Relation = "blocked-by"
	Related   Relation = "related"
)

// Link is one link of the issue shown, with the issue at its other end.
type Link struct {
	Relation Relation
	Other    *issue.Issue
	issue.Stamp
}

// Show reads one issue.
func Show(ctx context.Context, b *board.Board, req ShowRequest) (Detail, error) {
	return board.ReadAt(ctx, b, req.At, func(s *storage.Snapshot) (Detail, error) {
		is, err := resolveRef(s, req.Ref, req.Deleted)
		if err != nil {
			return Detail{}, err
		}
		detail, err := buildDetail(s, is, req.Comments, req.Budget)
		if req.Commits && err == nil {
			detail.Commits, err = coderepo.ListIssueCommits(ctx, s, is)
		}
		return detail, err
	})
}

func buildDetail(s *storage.Snapshot, is *issue.Issue, selector CommentSelector, budget Budget) (d Detail, err error) {
	if d.Row, err = buildRow(s, is); err != nil {
		return d, err
	}
	d.Readiness, err = storage.EvaluateRules(s, func(phases *workflow.Phases) (workflow.Standing, error) { return phases.GetReadiness(is), nil })
	if err != nil {
		return d, err
	}
	if err := addComments(s, &d, selector, budget); err != nil {
		return d, err
	}
	if is.IsTask() || is.Work.Reports > 0 {
		reports, err := s.ReadReports(is)
		if err != nil {
			return d, err
		}
		d.Reports = keepLatest(reports, budget, func(r issue.Report) string { return r.Text })
		d.ReportsLeft = len(reports) - len(d.Reports)
	}
	if len(is.Fold.Signal.Actors) > 1 {
		updates, _, err := s.Tree.Events(is.UID, (*events.MetadataUpdated).Type(nil))
		if err != nil {
			return d, err
		}
		d.SignalActors = is.ListSignalActors(updates)
	}
	d.BranchGone = !s.IsHistorical && isBranchMissing(s.Store, is)
	return d, addLinks(s, &d, budget.Links)
}

// keepLatest returns the end of a list that fits the budget, and always its last item.
func keepLatest[T any](list []T, budget Budget, text func(T) string) []T {
	list = list[len(list)-budget.getLimit(len(list)):]
	for i, size := len(list)-1, 0; i >= 0; i-- {
		if size += len(text(list[i])); size > budget.Bytes && i+1 < len(list) {
			return list[i+1:]
		}
	}
	return list
}

func addLinks(s *storage.Snapshot, d *Detail, limit int) error {
	ix, err := s.LoadIndex()
	if err != nil {
		return err
	}
	children, err := ix.Peers(issue.ParentTerm(d.UID))
	if err != nil {
		return err
	}
	var parent []Peer
	if d.ParentPeer != nil {
		parent = []Peer{*d.ParentPeer}
	}
	for _, group := range []struct {
		relation Relation
		peers    []Peer
	}{{Parent, parent}, {BlockedBy, d.Blockers}, {Blocks, d.Blocks}, {Related, d.RelatedPeers}, {Child, children}} {
		shown := min(len(group.peers), limit)
		d.LinksLeft += len(group.peers) - shown
		for _, peer := range group.peers[:shown] {
			if err := addLink(s, d, group.relation, peer.UID); err != nil {
				return err
			}
		}
	}
	return nil
}

func addLink(s *storage.Snapshot, d *Detail, relation Relation, uid events.UID) error {
	other, err := s.PeekIssue(uid)
	if err != nil || other == nil {
		return err
	}
	holder, target := d.Issue, other
	if relation == Child || relation == Blocks || relation == Related && other.UID < d.UID {
		holder, target = other, d.Issue
	}
	term := issue.RelatedTerm
	switch relation {
	case Parent, Child:
		term = issue.ParentTerm
	case Blocks, BlockedBy:
		term = issue.BlockedByTerm
	}
	d.Links = append(d.Links, Link{Relation: relation, Other: other, Stamp: holder.Added(term(target.UID))})
	if relation == Child {
		var row Row
		row, err = buildRow(s, other)
		d.ChildRows = append(d.ChildRows, row)
	}
	return err
}

// isBranchMissing reports whether an open issue's work.branch is neither a local branch nor one of a remote.
func isBranchMissing(store *gitstore.Store, is *issue.Issue) bool {
	branch := is.Text(issue.BranchKey)
	if branch == "" || !is.IsOpen() {
		return false
	}
	hasRef := func(prefix string) bool {
		id, err := store.Ref(prefix + branch)
		return err == nil && id != ""
	}
	if hasRef("refs/heads/") || hasRef("refs/remotes/") {
		return false
	}
	for _, remote := range store.ConfigSections("remote") {
		if hasRef("refs/remotes/" + remote + "/") {
			return false
		}
	}
	return true
}
