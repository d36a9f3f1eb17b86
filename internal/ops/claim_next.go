package ops

import (
	"cmp"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// ClaimNext claims the highest-priority issue that is ready, unowned and within its plan's limits.
// The outcome's Issue is nil if there is none; otherwise its Work.Attempt is the attempt that was started.
type ClaimNext struct {
	storage.IndexReader
	// Under is the ref of an ancestor that the issue must have.
	Under  string
	Filter query.Filter
	// Skip, if set, excludes issues that the caller cannot work on.
	Skip func(*issue.Issue) bool
	// TTL is the lease. Zero is workflow.DefaultLease for a task, and no lease for another issue.
	TTL     time.Duration
	Comment string

	claim Claim
	// picked is the last result of Pick, which is reused while the tip is pickedAt.
	picked   *issue.Issue
	pickedAt gitstore.ID
}

// Candidate is the result of ClaimNext.Pick.
type Candidate struct {
	// Issue is nil if nothing can be claimed. It must not be mutated.
	Issue *issue.Issue
	// RetryAt is the earliest time at which an issue can become claimable without a commit, or 0.
	RetryAt events.Time
	// IsFinished means that Under is closed.
	IsFinished bool
}

// Validate implements storage.Validator.
func (op *ClaimNext) Validate() error { return validateTTL(op.TTL) }

// Apply implements storage.Operation.
func (op *ClaimNext) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	op.claim = Claim{TTL: op.TTL}
	candidate, err := op.Pick(tx.Snapshot)
	if candidate.Issue == nil || err != nil {
		return nil, err
	}
	op.claim.Target = Target{Ref: string(candidate.Issue.UID), Comment: op.Comment}
	return op.claim.Apply(tx)
}

// BuildResult implements ResultBuilder.
func (op *ClaimNext) BuildResult(outcome storage.Outcome) Claimed {
	return op.claim.BuildResult(outcome)
}

// Pick selects the issue that Apply would claim. It writes nothing.
func (op *ClaimNext) Pick(snapshot *storage.Snapshot) (candidate Candidate, err error) {
	if op.Under != "" {
		if root, err := snapshot.Resolve(op.Under); err != nil || !root.IsOpen() {
			return Candidate{IsFinished: true}, err
		}
	}
	filter := op.Filter
	filter.Under, filter.Ready = cmp.Or(op.Under, filter.Under), true
	selection, err := snapshot.SelectFilter(filter)
	if err != nil {
		return candidate, err
	}
	candidate.Issue, err = storage.EvaluateRules(snapshot, func(phases *workflow.Phases) (*issue.Issue, error) {
		if op.picked != nil && op.pickedAt == snapshot.Tip && phases.Claimable(op.picked, snapshot.Actor.Name) {
			return op.picked, nil
		}
		for is, err := range selection.Scan(query.ByPriority) {
			if err != nil || phases.Claimable(is, snapshot.Actor.Name) && (op.Skip == nil || !op.Skip(is)) {
				return is, err
			}
			candidate.retryBy(phases.NextChange(is))
		}
		candidate.retryBy(phases.NextChange(phases.Running()...))
		changesAt, err := selection.NextChange()
		candidate.retryBy(changesAt)
		return nil, err
	})
	op.picked, op.pickedAt = candidate.Issue, snapshot.Tip
	return candidate, err
}

func (c *Candidate) retryBy(at events.Time) {
	if at != 0 && (c.RetryAt == 0 || at < c.RetryAt) {
		c.RetryAt = at
	}
}
