package ops

import (
	"cmp"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// Verdict judges a handoff, and ends the attempt of the actor's verifier task. Ref is the task
// that handed off, or a verifier of it. The outcome's issue is the task that was judged.
type Verdict struct {
	storage.IndexReader
	Target
	Result events.Result
	Text   string
	// Handoff defaults to the one that the actor's verifier was started on, and else to the latest.
	Handoff events.UID
	// Commit, if set, is the id of the commit that was reviewed, or a prefix of it. It must be that of the latest handoff.
	Commit string
	// Grant adds one attempt with a failed verdict, for a fault that only a merge could find.
	Grant bool
}

const minCommitPrefix = 7

// Validate implements storage.Validator. It normalizes Result.
func (op *Verdict) Validate() (err error) {
	op.Result, err = failure.Choose("verdict", string(op.Result), events.Pass, events.Fail, events.Inconclusive)
	if op.Commit != "" && len(op.Commit) < minCommitPrefix {
		return failure.Validation.New("the commit %q is too short; give at least %d digits of its id", op.Commit, minCommitPrefix)
	}
	return cmp.Or(err, issue.CheckNonBlank("message", op.Text, issue.MaxText))
}

// Apply implements storage.Operation.
func (op *Verdict) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	firstEvent := len(tx.Events)
	_, err := op.applyRule(tx, func(phases *workflow.Phases, is *issue.Issue) (workflow.Steps, error) {
		judged := cmp.Or(phases.Target(is), is)
		if latest := judged.Work.Handoff; latest != nil && !strings.HasPrefix(latest.Commit, strings.ToLower(op.Commit)) {
			return nil, failure.Conflict.New("the latest handoff of %s is not the commit %q; review it with: kata diff %[1]s", judged.ShortID, op.Commit).WithCode("handoff_changed")
		}
		return phases.RecordVerdict(is, tx.GetCaller(), &events.Judged{Handoff: op.Handoff, Result: op.Result, Text: op.Text}, op.Grant)
	})
	if err != nil {
		return nil, err
	}
	return tx.GetIssue(tx.Events[firstEvent].Issue)
}

// BuildResult implements ResultBuilder.
func (op *Verdict) BuildResult(outcome storage.Outcome) Reported {
	return newReported(outcome, (*events.Judged).Type(nil))
}
