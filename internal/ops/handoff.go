package ops

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// Handoff ends the actor's attempt with a report. A report for an attempt that has ended is stored and marked late.
type Handoff struct {
	Target
	Status events.HandoffStatus
	Text   string
	// Commit is any git revision. It defaults to the tip of work.branch, if that has commits of its own.
	Commit string
	// AllowDirty accepts a Commit that predates the work while the worktree has changes.
	AllowDirty bool

	// inspected has the commit and the files outside the task's paths, from Prepare.
	inspected events.HandedOff
}

// Reported is the result of Handoff and Verdict.
type Reported struct {
	storage.Outcome
	Report issue.Report
}

// Validate implements storage.Validator. It normalizes Status.
func (op *Handoff) Validate() (err error) {
	op.Status, err = failure.Choose("status", string(op.Status), events.Success, events.Partial, events.Blocked)
	return cmp.Or(err, issue.CheckNonBlank("report", op.Text, issue.MaxText))
}

// Prepare inspects the commits and the worktree.
func (op *Handoff) Prepare(ctx context.Context, snapshot *storage.Snapshot) (err error) {
	op.inspected, err = op.inspectWork(ctx, snapshot)
	return err
}

// Apply implements storage.Operation.
func (op *Handoff) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return op.applyRule(tx, func(phases *workflow.Phases, is *issue.Issue) (workflow.Steps, error) {
		p := op.inspected
		p.Status, p.Text = op.Status, op.Text
		return phases.HandOff(is, tx.GetCaller(), &p)
	})
}

// BuildResult implements ResultBuilder.
func (op *Handoff) BuildResult(outcome storage.Outcome) Reported {
	return newReported(outcome, (*events.HandedOff).Type(nil))
}

// newReported takes the report from the outcome's first event of eventType.
func newReported(outcome storage.Outcome, eventType events.Type) Reported {
	for _, e := range outcome.Events {
		if e.Type == eventType {
			return Reported{outcome, issue.NewReport(e.Event, &outcome.Work)}
		}
	}
	return Reported{Outcome: outcome}
}

// maxOutsideFiles is the maximum number of files outside its paths that a handoff lists.
const maxOutsideFiles = 50

// inspectWork finds the handoff's commit, and the files that it changed outside the task's paths.
func (op *Handoff) inspectWork(ctx context.Context, s *storage.Snapshot) (p events.HandedOff, err error) {
	is, err := s.Resolve(op.Ref)
	if err != nil {
		return p, err
	}
	if op.Commit != "" {
		id, ok := coderepo.ResolveCommit(ctx, s.Store, op.Commit)
		if p.Commit = string(id); !ok {
			return p, failure.Validation.New("%q is not a commit here; commit the work, and give a revision such as HEAD", op.Commit)
		}
	} else if branch := is.Text(issue.BranchKey); branch != "" && is.IsTask() {
		tip, hasDiverged := findWorkTip(ctx, s, is, branch)
		if p.Commit = string(tip); hasDiverged && op.Status != events.Blocked {
			return p, failure.Validation.New("HEAD and the branch %s each have commits that the other lacks; say which is the work, with --commit HEAD or --commit %[1]s", sanitize.Quote(branch)).
				WithCode("ambiguous_work")
		}
	}
	if op.Status == events.Success && hasUncommittedWork(ctx, s, is, p.Commit) {
		return p, failure.Validation.New("%s has no commit of its own, and its worktree has changes that nobody else would get; "+
			"commit them, or remove them if they are no part of the work, and hand off again", is.Name()).WithCode("uncommitted_work")
	}
	if op.Commit != "" && op.Status == events.Success && !op.AllowDirty {
		if err := newWorktreeState(ctx, s.Store).checkEvidence(is, p.Commit); err != nil {
			return p, err
		}
	}
	err = op.inspectFiles(ctx, s, is, &p)
	return p, err
}

// inspectFiles applies the rules about the files that the handoff's commits change. It runs git only for those that apply.
func (op *Handoff) inspectFiles(ctx context.Context, s *storage.Snapshot, is *issue.Issue, p *events.HandedOff) error {
	scope, err := storage.EvaluateRules(s, func(phases *workflow.Phases) (workflow.PathScope, error) { return phases.GetPathScope(is), nil })
	if err != nil {
		return err
	}
	start, isSuccess := is.Text(StartKey), op.Status == events.Success
	// A merge without conflicts changes no file, yet making it may be the whole task.
	hasAdvanced := start != "" && start != p.Commit && is.IsTask() && is.Work.Task.Writes()
	needsChange := isSuccess && is.IsTask() && is.Work.Task.Writes() && (is.IsAdopted() || is.Requires(issue.RequireCheck))
	var marked, files []string
	if isSuccess && p.Commit != "" {
		base := cmp.Or(start, is.Work.Base)
		if !coderepo.IsID(base) {
			base = p.Commit + "^"
		}
		marked = coderepo.ListConflictMarkerFiles(ctx, s.Store, base, p.Commit)
	}
	if p.Commit != "" && (len(marked) > 0 || needsChange || !scope.Empty() || op.Commit == "" && !hasAdvanced) {
		if files, err = listTaskFiles(ctx, s, is, p.Commit); err != nil {
			return err
		}
	}
	if marked = slices.DeleteFunc(marked, func(file string) bool { return !slices.Contains(files, file) }); len(marked) > 0 {
		return failure.Validation.New("commit %s has conflict markers in %s; resolve the conflicts, commit, and hand off again "+
			"(a file that is meant to hold markers needs conflict-marker-size=32 in .gitattributes)",
			p.Commit[:7], strings.Join(marked[:min(len(marked), maxOutsideFiles)], ", ")).WithCode("conflict_markers")
	}
	if len(files) == 0 && op.Commit == "" && !hasAdvanced {
		p.Commit = ""
	}
	p.Outside = scope.Outside(files)
	if p.Outside = p.Outside[:min(len(p.Outside), maxOutsideFiles)]; isSuccess && len(p.Outside) > 0 {
		p.NeedsVerdict = events.OutsidePaths
	} else if needsChange && len(files) == 0 {
		p.NeedsVerdict = events.NoChange
	}
	return nil
}

// findWorkTip returns the tip of a task's branch, or HEAD if its agent has continued on another branch.
// If each has commits that the other lacks, it returns the branch's tip and hasDiverged.
func findWorkTip(ctx context.Context, s *storage.Snapshot, task *issue.Issue, branch string) (commit gitstore.ID, hasDiverged bool) {
	tip, _ := s.Store.Ref("refs/heads/" + branch) // A missing branch has no commit.
	head, _ := s.Store.Ref("HEAD")
	switch {
	case head == tip || !isTaskWorktree(s, task) || coderepo.IsAncestor(ctx, s.Store, head, tip):
		return tip, false
	case tip == "" || string(tip) == task.Text(StartKey) || coderepo.IsAncestor(ctx, s.Store, tip, head):
		return head, false
	}
	return tip, true
}

// isTaskWorktree reports whether the current worktree is the one that a launcher created for the task.
func isTaskWorktree(s *storage.Snapshot, task *issue.Issue) bool {
	expected, expectedErr := os.Stat(s.Env.Get("KATA_WORKTREE"))
	actual, actualErr := os.Stat(s.Store.WorkTree())
	return expectedErr == nil && actualErr == nil && os.SameFile(expected, actual) && s.GetCaller().Issue == task.UID
}

// hasUncommittedWork reports whether a writing task is still at its start commit, with changes in this worktree.
func hasUncommittedWork(ctx context.Context, s *storage.Snapshot, is *issue.Issue, commit string) bool {
	return is.IsTask() && is.Work.Task.Writes() && commit != "" && commit == is.Text(StartKey) &&
		(coderepo.GetCurrentBranch(ctx, s.Store) == is.Text(issue.BranchKey) || isTaskWorktree(s, is)) &&
		len(coderepo.ListUncommittedFiles(ctx, s.Store)) > 0
}

// listTaskFiles returns the files changed by a task's own commits: the ancestors
// of commit that belong neither to the task's base nor to another task.
func listTaskFiles(ctx context.Context, s *storage.Snapshot, task *issue.Issue, commit string) ([]string, error) {
	progress, progressErr := s.GetProgress(task)
	others, err := storage.EvaluateRules(s, func(phases *workflow.Phases) ([]*issue.Issue, error) { return phases.BuildsOn(task), nil })
	if err := cmp.Or(progressErr, err); err != nil {
		return nil, err
	}
	excluded := []string{task.Work.Base, task.Text(StartKey), task.Text(OntoKey)}
	// If the base branch contains commit, the work was done on it, and excluding it would exclude the work.
	if base, ok := coderepo.ResolveCommit(ctx, s.Store, cmp.Or(progress.StartingRef, "main")); ok {
		if task.Work.Base == "" || !coderepo.IsAncestor(ctx, s.Store, gitstore.ID(commit), base) {
			excluded = append(excluded, string(base))
		}
	}
	for _, other := range others {
		tip, _ := s.Store.Ref("refs/heads/" + other.Text(issue.BranchKey))
		if excluded = append(excluded, string(tip)); other.Work.Handoff != nil {
			excluded = append(excluded, other.Work.Handoff.Commit)
		}
	}
	return coderepo.ListChangedFiles(ctx, s.Store, commit, excluded)
}
