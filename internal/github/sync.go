package github

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/replication"
	"github.com/git-kata/kata/internal/storage"
)

// Request selects what Sync does.
type Request struct {
	// IsDryRun changes neither side. IsPullOnly does not change GitHub.
	IsDryRun, IsPullOnly bool
	// IsFull lists every issue and comment, and not only those updated since the last sync.
	IsFull bool
	// Publish are the board's issues to create on GitHub.
	Publish []events.UID
	// OnProgress may be nil. total is 0 while it is unknown.
	OnProgress func(step string, done, total int)
}

// Direction is the side that a change was written to.
type Direction string

// The directions.
const (
	Pulled Direction = "pulled"
	Pushed Direction = "pushed"
)

// FieldIssue is the field of a Change that creates an issue.
const FieldIssue events.Field = "issue"

// Change is what a sync wrote to one side of one issue.
type Change struct {
	Direction Direction
	Issue     events.UID
	ShortID   string
	// Number and URL are zero for an issue that a dry run would publish.
	Number int
	URL    string
	Fields []events.Field
}

// Result is the effect of Sync.
type Result struct {
	Repository string
	IsDryRun   bool
	Changes    []Change
	Conflicts  []replication.Conflict
	// Unapproved has the short ids of the open issues that received untrusted text.
	Unapproved   []string
	RequestCount int
}

// run is one sync.
type run struct {
	Request
	board      *board.Board
	client     *client
	snapshot   *storage.Snapshot
	repository string
	state      state
	result     Result

	// mirrors and linked cache the board's issues, by uid and by GitHub number. A nil value means that there is none.
	mirrors map[events.UID]*mirror
	linked  map[int]*mirror
	loadErr error
	purged  map[events.UID][]byte
	// adopted were imported, and are linked in this run. relinked need all of their comments listed.
	adopted, relinked []*mirror

	listedAt time.Time
	labels   []remoteLabel
	// changes indexes result.Changes.
	changes map[changeKey]int
	// dryRunNumber counts down, to give each issue that a dry run would publish a number.
	dryRunNumber int
}

type changeKey struct {
	direction Direction
	issue     events.UID
}

// Sync merges the board and the linked repository, field by field, in at most one commit.
// After an error the board has what was done until then, and the next sync completes the rest.
func Sync(ctx context.Context, b *board.Board, request Request) (Result, error) {
	r := &run{Request: request, board: b, mirrors: map[events.UID]*mirror{}, linked: map[int]*mirror{}, changes: map[changeKey]int{}}
	if err := r.connectClient(ctx); err != nil {
		return r.result, err
	}
	store := b.Session().Store
	release, err := store.AcquireNamedLock(ctx, "github")
	if err != nil {
		return r.result, err
	}
	defer release()
	// The board is read first, so that nothing on it is newer than what GitHub then returns.
	if err := r.openSnapshot(ctx); err != nil {
		return r.result, err
	}
	defer r.snapshot.Close()
	r.state = loadState(store, r.repository, r.snapshot.Tip, r.IsFull, b.Session().Clock())
	if err := r.queuePublications(); err != nil {
		return r.result, err
	}
	err = cmp.Or(r.exchangeIssues(ctx), r.loadErr)
	// GitHub has been changed, so cancellation must not keep that from being recorded.
	if errCommit := r.commitEvents(context.WithoutCancel(ctx)); err == nil {
		err = errCommit
	}
	if r.result.RequestCount = r.client.requestCount; err != nil || r.IsDryRun {
		return r.result, err
	}
	return r.result, r.state.saveState(store)
}

func (r *run) connectClient(ctx context.Context) error {
	config, err := ReadConfig(r.board)
	if err != nil {
		return err
	}
	if r.client, err = newClient(ctx, r.board.Session(), config); err != nil {
		return err
	}
	repo, err := r.client.getRepository(ctx)
	if err != nil {
		return err
	}
	r.repository, r.result = repo.getKey(), Result{Repository: config.Repository, IsDryRun: r.IsDryRun}
	r.client.isWriter = !r.IsPullOnly && r.client.canWrite(repo)
	switch {
	case r.client.isWriter || r.IsPullOnly:
	case repo.IsArchived:
		return failure.Unavailable.New("%s is archived, so it is read-only; unarchive it, or run kata github sync --pull-only", config.Repository).WithCode("github_forbidden")
	case len(r.Publish) > 0:
		return failure.Unavailable.New("the token from %s has no write access to %s, so nothing was published; use one that has", r.client.tokenSource, config.Repository).
			WithCode("github_forbidden")
	default:
		r.board.Session().WarnOnce("github read-only", func() string {
			return "the token has no write access to " + config.Repository + ", so the board's changes are not sent; use one that has, or add --pull-only"
		})
	}
	return nil
}

func (r *run) openSnapshot(ctx context.Context) (err error) {
	if r.board.IsSyncing() {
		if err := r.board.Replica().Pull(ctx); err != nil {
			return err
		}
	}
	if r.snapshot, err = r.board.Replica().OpenLatest(ctx, replication.WaitForLock); err != nil {
		return err
	}
	if r.purged, err = r.snapshot.Tree.TombstoneFiles(); err != nil {
		return err
	}
	// GitHub must not be changed if the result could not be recorded.
	return cmp.Or(r.snapshot.CheckFormat(), r.board.Replica().CheckMirrorRefspec())
}

// queuePublications stores the request before anything is created, so that the next sync completes it after a kill.
func (r *run) queuePublications() error {
	for _, uid := range r.Publish {
		m := r.getMirror(uid)
		if m == nil || m.isLinked() || slices.Contains(r.state.Unpublished, uid) {
			continue
		}
		if address := m.Metadata[issue.GitHubURLKey]; address != "" {
			return failure.Conflict.New("%s is already on GitHub, at %s, so nothing was published; kata github sync adopts it if that is this repository", m.ShortID, address)
		}
		if err := checkLength(encodeText(m.Body, "") + marker{m.UID, m.Author}.String()); err != nil {
			return failure.Validation.New("nothing was published, because of the body of %s: %w", m.ShortID, err)
		}
		r.state.Unpublished = append(r.state.Unpublished, uid)
	}
	if len(r.Publish) == 0 || r.IsDryRun {
		return r.loadErr
	}
	return r.saveQueue()
}

// saveQueue stores state.Unpublished alone, since the cursors advance only when a sync is complete.
func (r *run) saveQueue() error {
	stored := loadState(r.snapshot.Store, r.repository, r.snapshot.Tip, false, r.board.Session().Clock())
	stored.Unpublished = r.state.Unpublished
	return stored.saveState(r.snapshot.Store)
}

func (r *run) exchangeIssues(ctx context.Context) error {
	// Comments come first, so that the issue of each is in the later list or on the board.
	comments, commentCursor, err := listUpdated[remoteComment](ctx, r.client, commentsPath, "", r.state.Comments, func(count int) { r.reportProgress("listing comments", count, 0) })
	if err != nil {
		return err
	}
	issues, issueCursor, err := listUpdated[remoteIssue](ctx, r.client, "/issues", "state=all&", r.state.Issues, func(count int) { r.reportProgress("listing issues", count, 0) })
	if err != nil {
		return err
	}
	r.state.Comments, r.state.Issues, r.listedAt = commentCursor, issueCursor, time.Now()
	for i := range issues {
		if issues[i].isPullRequest() {
			continue
		}
		if err := cmp.Or(r.identifyIssue(ctx, &issues[i]), r.loadErr); err != nil {
			return err
		}
	}
	for _, m := range r.adopted {
		m.adoptImport(func(original *mirror, field events.Field) string {
			value, _ := r.getLocalValue(original, field)
			return value
		})
	}
	r.adopted = nil
	if err := r.publishQueued(ctx); err != nil {
		return err
	}
	pending, err := r.listPendingMirrors(ctx, comments)
	for i := 0; i < len(pending) && err == nil; i++ {
		if pending[i].isLinked() {
			err = cmp.Or(r.reconcileIssue(ctx, pending[i]), ctx.Err())
		}
		r.reportProgress("syncing", i+1, len(pending))
	}
	if err == nil {
		r.relaxLinks(pending)
	}
	return err
}

func (r *run) publishQueued(ctx context.Context) error {
	for r.client.isWriter && len(r.state.Unpublished) > 0 {
		m := r.getMirror(r.state.Unpublished[0])
		var err error
		if m != nil && !m.isLinked() && !m.Deleted() {
			err = r.publishIssue(ctx, m)
		}
		if err != nil && asRejection(err) == nil {
			return err
		}
		if r.state.Unpublished = r.state.Unpublished[1:]; err != nil {
			return cmp.Or(r.saveQueue(), error(failure.Validation.New("GitHub did not accept %s: %w", m.ShortID, err).WithCode("github_refused")))
		}
	}
	return nil
}

// listPendingMirrors returns the linked issues that changed on either side, by number, each with its listed comments.
func (r *run) listPendingMirrors(ctx context.Context, comments []remoteComment) ([]*mirror, error) {
	pending := map[*mirror]bool{}
	for _, m := range r.linked {
		if m != nil && m.remote != nil {
			pending[m] = true
		}
	}
	for _, comment := range comments {
		if m := r.findLinked(comment.getIssueNumber()); m != nil {
			m.remoteComments, pending[m] = append(m.remoteComments, comment), true
		}
	}
	changed, err := r.listChangedIssues()
	if err != nil {
		return nil, err
	}
	for _, uid := range changed {
		if link := r.getLink(uid); link != nil {
			pending[r.findLinked(link.Number)] = true
		}
	}
	delete(pending, nil)
	for _, m := range r.relinked {
		if m.remoteComments, err = listAll[remoteComment](ctx, r.client, formatIssuePath(m.link.Number)+"/comments"); err != nil {
			return nil, err
		}
		pending[m] = true
	}
	return slices.SortedFunc(maps.Keys(pending), func(a, b *mirror) int { return a.link.Number - b.link.Number }), r.loadErr
}

// listChangedIssues returns the issues on GitHub that changed on the board since the last sync,
// and those that link to one, since publishing an issue reveals the links to it.
func (r *run) listChangedIssues() (uids []events.UID, err error) {
	since, err := boardtree.AtCommit(r.snapshot.Store, r.state.Tip)
	if err != nil {
		return nil, err
	}
	changes, err := r.snapshot.Tree.Changed(since.ID())
	if err != nil {
		return nil, err
	}
	var targets []events.UID
	for _, change := range changes {
		is, err := r.snapshot.PeekIssue(change.UID)
		if err != nil && !storage.IsUnreadable(err) {
			return nil, err
		}
		if is != nil && is.Metadata[issue.GitHubURLKey] != "" {
			targets = append(targets, is.UID)
		}
	}
	for _, m := range r.linked {
		if m != nil && !m.isLinkStored && len(m.added) == 0 {
			targets = append(targets, m.UID)
		}
	}
	for _, uid := range targets {
		uids = append(uids, uid)
		for _, is := range slices.Concat(r.findByTerm(issue.ParentTerm(uid)), r.findByTerm(issue.BlockedByTerm(uid))) {
			if is.Metadata[issue.GitHubURLKey] != "" {
				uids = append(uids, is.UID)
			}
		}
	}
	return uids, r.loadErr
}

// commitEvents stores the events of all mirrors, and moves the state's tips.
func (r *run) commitEvents(ctx context.Context) error {
	op := &storeEvents{base: r.snapshot.Tip, parent: r.snapshot.Tip, commit: &r.snapshot.Tip}
	for _, uid := range slices.Sorted(maps.Keys(r.mirrors)) {
		m := r.mirrors[uid]
		if m == nil || slices.Contains(r.adopted, m) { // An adoption without its bases would report conflicts.
			continue
		}
		if m.flushLink(r.getNow()); len(m.added) > 0 {
			op.mirrors = append(op.mirrors, m)
		}
		if m.IsOpen() && slices.ContainsFunc(m.added, func(e events.Event) bool { _, synced := m.GetUnapproved(); return e.UID == synced }) {
			r.result.Unapproved = append(r.result.Unapproved, m.ShortID)
		}
	}
	if len(op.mirrors) > 0 {
		if _, err := r.board.WithDryRun(r.IsDryRun).Apply(ctx, op); err != nil {
			return err
		}
	}
	r.result.Conflicts, r.state.PulledTip = op.conflicts, *op.commit
	if r.client.isWriter {
		// The next sync must see a write that came during this one, and the winner of a conflict.
		if r.state.Tip = r.snapshot.Tip; op.parent == r.snapshot.Tip && len(op.conflicts) == 0 {
			r.state.Tip = *op.commit
		}
	}
	return nil
}

func (r *run) getNow() events.Time { return r.board.Session().Now() }

func (r *run) warnAbout(m *mirror, format string, args ...any) {
	message := fmt.Sprintf("%s (%s) %s", m.ShortID, m.link.GetAlias(), fmt.Sprintf(format, args...))
	r.board.Session().WarnOnce(message, func() string { return message })
}

func (r *run) reportProgress(step string, done, total int) {
	if r.OnProgress != nil {
		r.OnProgress(step, done, total)
	}
}

func (r *run) addChange(m *mirror, direction Direction, field events.Field) {
	key := changeKey{direction, m.UID}
	i, found := r.changes[key]
	if !found {
		i = len(r.result.Changes)
		r.changes[key] = i
		r.result.Changes = append(r.result.Changes, Change{Direction: direction, Issue: m.UID, ShortID: m.ShortID, Number: max(m.link.Number, 0), URL: m.link.URL})
	}
	r.result.Changes[i].Fields = append(r.result.Changes[i].Fields, field)
}
