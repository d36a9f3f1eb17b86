package ops

import (
	"cmp"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// The range of a lease's duration.
const (
	MinTTL = time.Second
	MaxTTL = 24 * time.Hour
)

// Claim makes the actor the owner of an open issue. Of concurrent claims, exactly one succeeds.
type Claim struct {
	Target
	// TTL gives the claim a lease, or renews it. Zero is no lease.
	TTL time.Duration
	// Force takes the issue from another owner. IfUnowned refuses even if the actor owns it.
	Force, IfUnowned bool

	previousOwner string
}

// Claimed is the result of Claim and ClaimNext.
type Claimed struct {
	storage.Outcome
	// PreviousOwner lost the issue, by force or because the lease had expired.
	PreviousOwner string
}

// Validate implements storage.Validator.
func (op *Claim) Validate() error { return validateTTL(op.TTL) }

func validateTTL(ttl time.Duration) error {
	if ttl != 0 && (ttl < MinTTL || ttl > MaxTTL) {
		return failure.Validation.New("a lease of %s is out of range; use 1s to 24h", ttl)
	}
	return nil
}

// Apply implements storage.Operation.
func (op *Claim) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	op.previousOwner = ""
	return op.updateIssue(tx, func(is *issue.Issue) error { return op.claimIssue(tx, is) })
}

// BuildResult implements ResultBuilder.
func (op *Claim) BuildResult(outcome storage.Outcome) Claimed {
	return Claimed{outcome, op.previousOwner}
}

func (op *Claim) claimIssue(tx *storage.Transaction, is *issue.Issue) error {
	if is.Status == issue.Closed {
		return failure.Conflict.New("%s is closed; reopen it first, or pick another with kata next", is.ShortID).WithCode("issue_closed")
	}
	var expires events.Time
	if op.TTL > 0 {
		expires = tx.At.Add(op.TTL)
	}
	current, isHeld, isOwn := is.Claim(), is.Holder(tx.At) != "", tx.ActorHolds(is)
	if is.IsTask() {
		// A task is held while an attempt runs, regardless of its owner.
		caller := tx.GetCaller()
		isHeld = is.Running(tx.At)
		isOwn = isHeld && caller.Holds(is)
		// A process that was launched for one attempt can renew it, and never starts another.
		if caller.Issue == is.UID && caller.Attempt != "" && !isOwn {
			return renewAttempt(tx, is, caller.Attempt, op.TTL)
		}
	}
	switch {
	case isHeld && (op.IfUnowned || !isOwn && !op.Force):
		location := ""
		if !isOwn && is.Owner == tx.Actor.Name {
			location = " in another worktree"
		}
		return failure.Conflict.New("%s is claimed by %s%s; pick another with kata claim --next, or take it with --force", is.ShortID, is.Owner, location).
			WithCode("already_claimed").WithDetails(failure.Details{CurrentOwner: new(failure.Owner(is.Owner))})
	case isOwn && tx.IsRemote && !current.Accepted && !is.IsTask():
		// A claim that was made offline could still lose a merge, so it is repeated.
		expires = cmp.Or(expires, current.Expires)
	case isOwn && expires == 0:
		return nil
	case isOwn && current.Event != "":
		tx.Emit(is, &events.Renewed{Claim: current.Event, Owner: current.Owner, Expires: expires, OldExpires: current.Expires})
		return nil
	case !isOwn:
		op.previousOwner = current.Owner
	}
	head, _ := tx.Store.Ref("HEAD") // An unborn branch has no commit.
	claim := &events.Assigned{Owner: tx.Actor.Name, Claimed: true, Expires: expires, Worktree: tx.WorktreeID(), Head: string(head)}
	return tx.EmitSteps(func(phases *workflow.Phases) (workflow.Steps, error) {
		if is.Work.Base == "" && !phases.GetPathScope(is).Empty() {
			claim.Base = claim.Head
		}
		return phases.Start(is, claim, op.Force)
	})
}
