package ops

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
)

// Undo adds the events that revert one commit of the board. It has one outcome per issue of that commit.
// If a field that the commit set has changed since, it reverts nothing.
type Undo struct {
	// Commit is a git revision of the board. It defaults to the actor's latest change that has not been undone.
	Commit string
	// Result is the commit that the last Apply reverted.
	Result UndoneCommit

	resolved gitstore.ID
}

// UndoneCommit describes the commit that Undo reverted.
type UndoneCommit struct {
	ID      gitstore.ID
	Subject string
	// Query is the name of the named query whose earlier text was restored, if any.
	Query string
}

// Prepare implements storage.Preparer.
func (op *Undo) Prepare(ctx context.Context, snapshot *storage.Snapshot) error {
	if op.Commit != "" {
		var found bool
		if op.resolved, found = coderepo.ResolveCommit(ctx, snapshot.Store, op.Commit); !found {
			return failure.NotFound.New("%q names no commit; pick one from kata history REF or git log %s", op.Commit, gitstore.BoardRef)
		}
	}
	_, err := snapshot.LoadIndex()
	return err
}

// Apply implements storage.Operation.
func (op *Undo) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	change, err := op.findChange(tx)
	if err != nil {
		return nil, err
	}
	op.Result = UndoneCommit{ID: change.id, Subject: change.getSubject()}
	reverts, err := change.loadReverts(tx)
	if err != nil {
		return nil, err
	}
	var obstacles []string
	if change.query != nil {
		var isReverted bool
		if isReverted, obstacles, err = change.revertQuery(tx); err != nil {
			return nil, err
		} else if isReverted {
			op.Result.Query = change.query.Name
		}
	}
	for _, revert := range reverts {
		if err := tx.ApplyNested(revert); err != nil {
			return nil, err
		}
		obstacles = append(obstacles, revert.conflicts...)
	}
	for _, revert := range reverts {
		linked, err := revert.describeNewLinks(tx)
		if err != nil {
			return nil, err
		}
		obstacles = append(obstacles, linked...)
	}
	if len(obstacles) > 0 {
		return nil, failure.Conflict.New("undoing %s would overwrite later changes, so nothing was undone: %s; undo those first, or set the fields with kata edit",
			change.formatName(), joinTruncated(obstacles, "; ")).WithCode("undo_conflict")
	}
	if len(tx.Events) > 0 || op.Result.Query != "" {
		tx.Subject = fmt.Sprintf("undo %.12s", change.id)
		tx.Trailers = append(tx.Trailers, undoTrailer+change.getKey())
	}
	return nil, tx.ApplyNested()
}

func (op *Undo) findChange(tx *storage.Transaction) (*commitChange, error) {
	if op.resolved == "" {
		return findLatestChange(tx)
	}
	commit, err := tx.Store.Commit(op.resolved)
	if err != nil {
		return nil, err
	}
	if len(commit.Parents) > 1 {
		return nil, failure.Validation.New("%.12s is a merge, which has no change of its own; undo one of the commits that it merged", op.resolved)
	}
	change, err := readChange(tx, op.resolved, commit)
	if err != nil {
		return nil, err
	}
	if manifest, _ := change.after.Manifest(); manifest.Format == 0 {
		return nil, failure.Validation.New("%q is a commit of the code, and not of the board; pick one from kata history REF", op.Commit).WithCode(storage.NotABoard)
	}
	return change, nil
}

// joinTruncated joins up to storage.MaxListedIssues items, and counts the rest.
func joinTruncated(items []string, separator string) string {
	if omittedCount := len(items) - storage.MaxListedIssues; omittedCount > 0 {
		items = append(items[:storage.MaxListedIssues:storage.MaxListedIssues], fmt.Sprintf("and %d more", omittedCount))
	}
	return strings.Join(items, separator)
}

// undoTrailer precedes the key of the commit that an undo reverted.
const undoTrailer = "Kata-Undo: "

// commitChange is a commit of the board that is not a merge, with the events that it added, in fold order.
type commitChange struct {
	id            gitstore.ID
	commit        gitstore.Commit
	before, after *boardtree.Tree
	events        []events.Event
	// at orders the commits of one second.
	at events.Time
	// query is set if the commit saved or deleted a named query.
	query *queryChange
	// laterWalks has the progress of isForeignWrite, by actor.
	laterWalks map[string]*historyWalk
}

func readChange(tx *storage.Transaction, id gitstore.ID, commit gitstore.Commit) (_ *commitChange, err error) {
	c := &commitChange{id: id, commit: commit, after: boardtree.Open(tx.Store, commit.Tree)}
	if c.before, err = boardtree.AtCommit(tx.Store, cmp.Or(commit.Parents...)); err != nil {
		return nil, fmt.Errorf("reading the parent of %.12s, which a shallow clone gets with kata sync: %w", id, err)
	}
	files, err := c.after.Added(c.before.ID())
	if err == nil {
		c.events, _, err = c.after.Read(files)
	}
	if err == nil && len(c.events) == 0 {
		c.query, err = readQueryChange(c.before, c.after)
	}
	return c, err
}

func (c *commitChange) getSubject() string {
	subject, _, _ := strings.Cut(c.commit.Message, "\n")
	return subject
}

func (c *commitChange) formatName() string { return fmt.Sprintf("%.12s (%s)", c.id, c.getSubject()) }

// getKey identifies the commit by its first event, since a purge or a redaction changes commit ids.
func (c *commitChange) getKey() string {
	if c.query != nil {
		return string(c.query.UID)
	} else if len(c.events) == 0 {
		return string(c.id)
	}
	return string(c.events[0].UID)
}

// estimateTime refines the commit's time by its first event. If that has another second, as an imported one does, it returns limit.
func (c *commitChange) estimateTime(limit events.Time) events.Time {
	if second := events.TimeOf(c.commit.Committer.When); len(c.events) > 0 && c.events[0].At > second.Add(-time.Second) {
		return min(c.events[0].At, limit)
	}
	return limit
}

func (c *commitChange) getTrailer(prefix string) string {
	_, rest, _ := strings.Cut(c.commit.Message, "\n"+prefix)
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// isBookkeeping reports whether the commit has only what kata writes by itself: lease extensions and read receipts.
func (c *commitChange) isBookkeeping() bool {
	isRequested := func(e events.Event) bool {
		renewal, isRenewal := e.Payload.(*events.Renewed)
		_, isReceipt := e.Payload.(*events.AnswerRead)
		return !isReceipt && (!isRenewal || renewal.OldExpires == 0)
	}
	return c.before.ID() == c.after.ID() || len(c.events) > 0 && !slices.ContainsFunc(c.events, isRequested)
}

// findLatestChange returns the actor's latest commit that is neither an undo nor undone, so that repeated calls go back in time.
func findLatestChange(tx *storage.Transaction) (*commitChange, error) {
	walk := newHistoryWalk(tx, tx.Actor.Name)
	for len(walk.frontier) > 0 {
		changes, err := walk.readNextSecond()
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			switch worktree := change.getTrailer(storage.WorktreeTrailer); {
			case walk.recordUndo(change) || change.isBookkeeping() || change.commit.Author.Name != walk.authorName:
			case worktree != "" && worktree != tx.WorktreeID():
				return nil, failure.Conflict.New("the last change by %s, %s, was made in another worktree, perhaps by another agent with that login; if it is yours, run: kata undo %.12s",
					tx.Actor.Name, change.formatName(), change.id).WithCode("undo_ambiguous")
			default:
				return change, nil
			}
		}
	}
	return nil, failure.NotFound.New("%s has no change to undo; to revert another actor's, give its commit from kata history REF", tx.Actor.Name).WithCode("nothing_to_undo")
}

// isForeignWrite reports whether the event or query version uid, which the commit had not seen, is another actor's and still counts.
// An undo does not count, and neither does a write that has been undone.
func (c *commitChange) isForeignWrite(tx *storage.Transaction, uid events.UID, actor string) (bool, error) {
	if actor == tx.Actor.Name {
		return false, nil
	}
	if c.laterWalks == nil {
		c.laterWalks = map[string]*historyWalk{}
	}
	if c.laterWalks[actor] == nil {
		c.laterWalks[actor] = newHistoryWalk(tx, actor)
	}
	walk := c.laterWalks[actor]
	for {
		if isCancelled, isVisited := walk.isCancelled[uid]; isVisited || len(walk.frontier) == 0 {
			return !isCancelled, nil
		}
		changes, err := walk.readNextSecond()
		if err != nil {
			return false, err
		}
		for _, change := range changes {
			isCancelled := walk.recordUndo(change)
			for _, e := range change.events {
				walk.isCancelled[e.UID] = isCancelled
			}
			if change.query != nil {
				walk.isCancelled[change.query.UID] = isCancelled
			}
		}
	}
}

// historyWalk visits the board's commits, newest first, across merges.
type historyWalk struct {
	tx       *storage.Transaction
	frontier []pendingCommit
	seen     map[gitstore.ID]bool
	// authorName selects the commits that are read, apart from undo commits.
	authorName string
	// undone has the keys of the commits that the visited undo commits reverted.
	undone map[string]bool
	// isCancelled has the result of recordUndo for each write that isForeignWrite has visited.
	isCancelled map[events.UID]bool
}

type pendingCommit struct {
	gitstore.Commit
	id gitstore.ID
	// limit is the time of a descendant, which this commit cannot follow.
	limit events.Time
}

func newHistoryWalk(tx *storage.Transaction, actor string) *historyWalk {
	w := &historyWalk{
		tx: tx, authorName: gitstore.CleanIdentity(sanitize.Line(actor)),
		seen: map[gitstore.ID]bool{}, undone: map[string]bool{}, isCancelled: map[events.UID]bool{},
	}
	w.addCommits(math.MaxInt64, tx.Tip)
	return w
}

// recordUndo reports whether change is an undo or has been undone. It must receive the changes newest first.
func (w *historyWalk) recordUndo(change *commitChange) bool {
	if w.undone[change.getKey()] {
		return true
	}
	reverted := change.getTrailer(undoTrailer)
	if reverted != "" {
		w.undone[reverted] = true
	}
	return reverted != ""
}

// addCommits ignores the commits that a shallow clone lacks.
func (w *historyWalk) addCommits(limit events.Time, ids ...gitstore.ID) {
	for _, id := range ids {
		if commit, err := w.tx.Store.Commit(id); err == nil && !w.seen[id] {
			w.seen[id], w.frontier = true, append(w.frontier, pendingCommit{commit, id, limit})
		}
	}
}

// readNextSecond returns the actor's commits and any undo commits of the latest unvisited second, the newest first.
// Commit times have whole seconds, so commits on parallel branches are ordered by their events.
func (w *historyWalk) readNextSecond() (changes []*commitChange, err error) {
	second := slices.MaxFunc(w.frontier, func(a, b pendingCommit) int { return a.Committer.When.Compare(b.Committer.When) }).Committer.When
	for {
		i := slices.IndexFunc(w.frontier, func(c pendingCommit) bool { return !c.Committer.When.Before(second) })
		if i < 0 {
			slices.SortStableFunc(changes, func(a, b *commitChange) int { return cmp.Compare(b.at, a.at) })
			return changes, nil
		}
		c := w.frontier[i]
		w.frontier = slices.Delete(w.frontier, i, i+1)
		if len(c.Parents) < 2 && (c.Author.Name == w.authorName || strings.Contains(c.Message, "\n"+undoTrailer)) {
			change, err := readChange(w.tx, c.id, c.Commit)
			if err != nil {
				return nil, err
			}
			c.limit = change.estimateTime(c.limit)
			change.at, changes = c.limit, append(changes, change)
		}
		w.addCommits(c.limit, c.Parents...)
	}
}
