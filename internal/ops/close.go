package ops

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// Close closes an issue that has no open children. It does not change a closed issue.
type Close struct {
	Target
	Reason  events.Reason
	Message string
	// Evidence may name a commit by any git revision, and an issue by any ref.
	Evidence []events.Evidence
	// Key makes a retry change nothing, even after a reopen.
	Key string
	// MustBeOpen refuses a closed issue, so that Message is not silently dropped.
	MustBeOpen bool
	// AllowDirty accepts a commit that predates the work while the worktree has changes.
	AllowDirty bool

	// resolved is Evidence with full commit ids. resolveErr matters only if the issue is open.
	resolved   []events.Evidence
	resolveErr error
	worktree   worktreeState
}

// Prepare resolves the commits of Evidence.
func (op *Close) Prepare(ctx context.Context, snapshot *storage.Snapshot) error {
	op.resolved, op.resolveErr = resolveCommitEvidence(ctx, snapshot.Store, op.Evidence)
	op.worktree = newWorktreeState(ctx, snapshot.Store)
	_, err := snapshot.LoadIndex()
	return err
}

// Apply implements storage.Operation.
func (op *Close) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	is, err := tx.Resolve(op.Ref)
	if err != nil {
		return nil, err
	}
	key := op.computeKey()
	if found, err := tx.FindReplay(is, (*events.Closed).Type(nil), key); found || err != nil {
		return is, err
	}
	return is, op.applyGuarded(tx, is, func(is *issue.Issue) error {
		switch closed := is.Status == issue.Closed && !is.HasConflict(events.FieldStatus); {
		case closed && op.MustBeOpen:
			return failure.Conflict.New("%s is already closed, so your message was not stored; add it as a comment", is.ShortID)
		case closed:
			return nil
		case op.resolveErr != nil:
			return op.resolveErr
		}
		for _, e := range op.resolved {
			if e.Type == events.EvidenceCommit && !op.AllowDirty {
				if err := op.worktree.checkEvidence(is, e.Value); err != nil {
					return err
				}
			}
		}
		return closeIssue(tx, is, events.Closed{Reason: op.Reason, Message: strings.TrimSpace(op.Message), Evidence: op.resolved, Key: key})
	})
}

func (op *Close) computeKey() events.Key {
	if op.Key == "" {
		return events.Key{}
	}
	parts := []string{string(op.Reason), op.Message}
	for _, e := range op.resolved {
		parts = append(parts, e.String())
	}
	return events.Key{Key: op.Key, Fingerprint: issue.Fingerprint(parts...)}
}

// resolveCommitEvidence replaces each revision with its full id. A hex id that this clone lacks is kept as unverified.
func resolveCommitEvidence(ctx context.Context, store *gitstore.Store, evidence []events.Evidence) ([]events.Evidence, error) {
	evidence = slices.Clone(evidence)
	for i := range evidence {
		e := &evidence[i]
		if e.Type != events.EvidenceCommit {
			continue
		}
		if id, ok := coderepo.ResolveCommit(ctx, store, e.Value); ok {
			e.Value = string(id)
			continue
		}
		hex := strings.ToLower(e.Value)
		if len(hex) < 7 || len(hex) > 64 || strings.Trim(hex, "0123456789abcdef") != "" {
			return nil, failure.Validation.New("%q is neither a commit here nor 7 or more hex digits; give a revision such as HEAD", e.Value)
		}
		e.Value, e.Unverified = hex, true
	}
	return evidence, nil
}

// closeIssue checks the rules of a close, and emits p.
func closeIssue(tx *storage.Transaction, is *issue.Issue, p events.Closed) error {
	if is.IsTask() || is.Work.Attempt.IsActive() {
		err := tx.EmitSteps(func(phases *workflow.Phases) (workflow.Steps, error) {
			return nil, phases.CheckClose(is, tx.GetCaller(), p.Reason)
		})
		if err != nil {
			return err
		}
	}
	if err := issue.CheckClose(is.ShortID, &p); err != nil {
		return err
	}
	p.Parent, p.Evidence = is.Parent, slices.Clone(p.Evidence)
	for i, e := range p.Evidence {
		if e.Type != events.EvidenceDuplicateOf && e.Type != events.EvidenceSupersededBy {
			continue
		}
		other, err := tx.Resolve(e.Value)
		switch {
		case failure.NotFound.Is(err):
			return failure.Validation.New("%s needs an issue of this board: %w", e.Type, err)
		case err != nil:
			return err
		case other.UID == is.UID:
			return failure.Validation.New("%s must name an issue other than %s", e.Type, is.ShortID)
		}
		p.Evidence[i].Value = other.ShortID
	}
	for _, e := range p.Evidence {
		if e.Unverified {
			tx.WarnOnce(string(is.UID)+e.Value, func() string { return "this clone has no commit " + e.Value + ", so it is stored as unverified" })
		}
	}
	tx.Emit(is, &p)
	return createNextOccurrence(tx, is)
}

// Reopen opens a closed issue.
type Reopen struct{ Target }

// Apply implements storage.Operation.
func (op *Reopen) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return op.updateIssue(tx, func(is *issue.Issue) error {
		if is.Status == issue.Closed || is.HasConflict(events.FieldStatus) {
			tx.Emit(is, &events.Reopened{})
		}
		return nil
	})
}

// worktreeState detects a commit that is offered as evidence while the work is still uncommitted.
type worktreeState struct {
	head        gitstore.ID
	headTime    time.Time
	listChanges func() []coderepo.FileChange
}

// newWorktreeState runs git only if checkEvidence finds that HEAD predates the work.
func newWorktreeState(ctx context.Context, store *gitstore.Store) worktreeState {
	head, _ := store.Ref("HEAD") // An unborn branch has no commit, and no evidence names it.
	commit, _ := store.Commit(head)
	return worktreeState{head, commit.Committer.When, sync.OnceValue(func() []coderepo.FileChange { return coderepo.ListUncommittedFiles(ctx, store) })}
}

// checkEvidence refuses commit if it is HEAD, existed before the work on is began, and the worktree has changes.
// The work begins with the claim, or else with the issue. Untracked files count only if they are newer than that.
func (w worktreeState) checkEvidence(is *issue.Issue, commit string) error {
	claim, startedAt, startName := is.Claim(), is.CreatedAt, "created"
	if claim.Claimed {
		startedAt, startName = claim.Event.Time(), "claimed"
	}
	// A commit's time has whole seconds, and a file's lags the clock by up to one timer tick.
	const fileTimeLag = 20 * time.Millisecond
	if commit == "" || commit != string(w.head) || commit != claim.Head && events.TimeOf(w.headTime.Add(time.Second)) > startedAt {
		return nil
	}
	var paths []string
	for _, change := range w.listChanges() {
		if change.IsTracked || events.TimeOf(change.ModifiedAt.Add(fileTimeLag)) >= startedAt {
			paths = append(paths, change.Path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	return failure.Validation.New("commit %.12s is from before %s was %s, and these files are uncommitted: %s; "+
		"commit them first or, if that commit does have the work, add --allow-dirty", commit, is.ShortID, startName, joinTruncated(paths, ", ")).WithCode("uncommitted_work")
}
