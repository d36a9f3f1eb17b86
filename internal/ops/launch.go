package ops

import (
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// Metadata keys that a launcher sets, so that another can resume from the board alone.
const (
	// StartKey is the commit that a task's first agent started on. Later commits are the task's own.
	StartKey = issue.StartKey
	// OntoKey is the commit that a task's work failed to merge into, and must now contain.
	OntoKey = issue.OntoKey
	// PlannerCursorKey identifies the events that an issue's planner has processed.
	PlannerCursorKey = "fleet.heard"
)

// SharePaths reports whether two tasks write to overlapping paths, and so cannot run concurrently.
func SharePaths(a, b *events.TaskSpec) bool {
	return a != nil && b != nil && a.Writes() && b.Writes() && workflow.Overlap(a.PathsAllowed, b.PathsAllowed)
}

// SetPlannerCursor sets PlannerCursorKey. Planners make no handoff, so it also clears the alarm from EndSession.
type SetPlannerCursor struct{ Ref, Cursor string }

// Apply implements storage.Operation.
func (op *SetPlannerCursor) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return Target{Ref: op.Ref}.updateIssue(tx, func(is *issue.Issue) error {
		values := map[string]events.Value{PlannerCursorKey: events.Text(op.Cursor)}
		if is.Text(issue.AttentionMessageKey) == sessionEndMessage {
			values[issue.AttentionKey], values[issue.AttentionMessageKey] = events.Text(issue.OK), ""
		}
		return setMetadata(tx, is, values)
	})
}

// checkLauncherKey refuses an agent's write to a task's fleet.* keys, which decide what evidence its work needs.
func checkLauncherKey(tx *storage.Transaction, is *issue.Issue, key string) error {
	if !is.IsTask() || !strings.HasPrefix(key, "fleet.") {
		return nil
	}
	caller, w := tx.GetCaller(), &is.Work
	if caller.IsLaunched || w.FindAttempt(caller.Name) != nil || w.Handoff != nil && w.Handoff.Actor == caller.Name {
		return failure.Conflict.New("%s of %s belongs to its launcher, and no agent or worker of the task can change it; ask a person with kata ask", key, is.ShortID).WithCode("own_work")
	}
	return nil
}
