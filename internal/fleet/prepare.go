package fleet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/brief"
	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
	"github.com/git-kata/kata/internal/workflow"
)

// requiredCommit is a commit that a worktree must contain.
type requiredCommit struct {
	commit string
	// description completes a sentence, as in "Merge the work of k3x9m2 (lexer)".
	description string
	// optional commits are left out if this clone lacks them.
	optional bool
}

// getHandoffCommit returns the commit that an issue handed off, or "". The board's text is not trusted to be one.
func getHandoffCommit(is *issue.Issue) string {
	if h := is.Work.Handoff; h != nil && coderepo.IsID(h.Commit) {
		return h.Commit
	}
	return ""
}

// isDelivered reports whether an issue's work is to be built on and merged. A close as done does
// not replace the evidence that a task's handoff lacks: whoever closed it may have done the work anew.
func isDelivered(phases *workflow.Phases, is *issue.Issue) bool {
	if is.IsOpen() {
		return is.Work.Handoff.IsSuccessful() && phases.Of(is).Phase == workflow.Accepted
	}
	return is.Work.Handoff.IsSuccessful() && is.Close != nil && is.Close.Reason == events.Done && (!is.IsTask() || phases.WasAccepted(is))
}

// listDependencyCommits returns the work that an issue builds on, and the task that it verifies.
func (f *Fleet) listDependencyCommits(ctx context.Context, is *issue.Issue) (required []requiredCommit, target *issue.Issue, err error) {
	required, err = board.Read(ctx, f.local, func(s *storage.Snapshot) ([]requiredCommit, error) {
		return storage.EvaluateRules(s, func(phases *workflow.Phases) (list []requiredCommit, _ error) {
			target = phases.Target(is)
			for _, on := range phases.BuildsOn(is) {
				if !on.IsOpen() && on.Text(pullKey) != "" {
					continue // The base has its work, possibly squashed.
				}
				if commit := getHandoffCommit(on); commit != "" && (on.UID == is.Work.Target() || isDelivered(phases, on)) {
					list = append(list, requiredCommit{commit, "the work of " + on.Name(), !on.IsOpen()})
				}
			}
			return list, nil
		})
	})
	return required, target, err
}

// prepareWorktree creates the worktree and the brief, and returns the command's environment.
func (s *supervisor) prepareWorktree(ctx context.Context) ([]string, error) {
	it, err := view.Get(ctx, s.local, string(s.Issue))
	if err != nil {
		return nil, err
	}
	required, target, err := s.listRequiredCommits(ctx, it)
	if err != nil {
		return nil, err
	}
	if err := s.checkOut(ctx, target); err != nil {
		return nil, err
	}
	git := s.git.In(s.Worktree)
	head := git.GetWorktreeHead(ctx)
	// A branch that has no commit of its own moves to the base, which may have advanced since the last attempt.
	isFresh := target == nil && s.git.Contains(ctx, s.Base, head)
	if isFresh {
		required = slices.Insert(required, 0, requiredCommit{commit: s.Base, description: "the base branch"})
	}
	notes, err := s.mergeRequiredCommits(ctx, head, required)
	if err == nil && it.IsTask() {
		err = s.recordBranch(ctx, it, isFresh)
	}
	if err == nil {
		err = s.writeBrief(ctx, notes)
	}
	return s.buildEnvironment(it, target), err
}

// recordBranch stores a task's branch and starting commit on the board, unless the claim has.
func (s *supervisor) recordBranch(ctx context.Context, it storage.Item, isFresh bool) error {
	start := it.Text(ops.StartKey)
	if getHandoffCommit(it.Issue) == "" && (start == "" || isFresh) {
		start = s.git.In(s.Worktree).GetWorktreeHead(ctx)
	}
	if it.Text(issue.BranchKey) == s.Branch && it.Text(ops.StartKey) == start {
		return nil
	}
	values := map[string]events.Value{issue.BranchKey: events.Text(s.Branch)}
	if start != "" {
		values[ops.StartKey] = events.Text(start)
	}
	_, machineID, _ := strings.Cut(s.Actor, "@")
	_, err := s.local.WithActor(fleetActorPrefix+machineID).Apply(ctx, &ops.SetMetadata{Target: ops.Target{Ref: string(s.Issue)}, Values: values})
	return err
}

// listRequiredCommits returns the commits that the worktree must contain, fetched if need be, and the task that the issue verifies.
func (s *supervisor) listRequiredCommits(ctx context.Context, it storage.Item) (required []requiredCommit, target *issue.Issue, err error) {
	dependencies, target, err := s.listDependencyCommits(ctx, it.Issue)
	if err != nil {
		return nil, nil, err
	}
	// The last attempt may have been made on another machine, or by another launcher.
	continuesElsewhere := !s.Continues && it.Work.Attempt != nil && it.Work.Attempt.Number > 1
	if continuesElsewhere && s.Role == worker {
		required = append(required, requiredCommit{coderepo.FormatTrackingRef(s.Branch), "the earlier attempts", true})
	}
	if commit := getHandoffCommit(it.Issue); commit != "" && s.Role == worker && !s.Continues {
		required = append(required, requiredCommit{commit, "the last handoff", true})
	}
	if onto := it.Text(ops.OntoKey); coderepo.IsID(onto) {
		required = append(required, requiredCommit{onto, "the branch that this work goes into", true})
	}
	required, err = s.fetchCommits(ctx, append(required, dependencies...), continuesElsewhere)
	return required, target, err
}

// checkOut creates the worktree if there is none. A verifier's is put at exactly the commit that it judges.
func (s *supervisor) checkOut(ctx context.Context, target *issue.Issue) error {
	start, verified := "", ""
	if target != nil {
		verified = getHandoffCommit(target)
		start = s.git.ResolveCommit(ctx, cmp.Or(verified, "refs/heads/"+target.Text(issue.BranchKey)))
	}
	start = cmp.Or(start, s.git.ResolveCommit(ctx, coderepo.FormatTrackingRef(s.Branch)), s.Base)
	hadBranch := s.git.GetBranchTip(s.Branch) != ""
	created, err := s.ensureWorktree(ctx, coderepo.Worktree{Dir: s.Worktree, Branch: s.Branch}, start)
	if s.SetUp = s.SetUp && !created; err == nil && verified != "" && verified != s.VerifiedCommit && (hadBranch || !created) {
		var removed bool
		removed, err = s.git.In(s.Worktree).Reset(ctx, start)
		s.SetUp = s.SetUp && !removed // Some of those files may have been the setup command's.
	}
	if err == nil {
		s.VerifiedCommit = verified
	}
	return err
}

// mergeRequiredCommits merges the commits into the worktree, which is at head. What cannot be merged is left to the agent, with notes for its brief.
func (s *supervisor) mergeRequiredCommits(ctx context.Context, head string, required []requiredCommit) (notes []string, err error) {
	git, previousHead := s.git.In(s.Worktree), head
	// An earlier attempt may have left a merge unfinished.
	isMerging := git.IsMerging()
	if isMerging {
		notes = append(notes, "A merge is under way. See `git status`, resolve it, and commit.")
	}
	for _, c := range required {
		if git.Contains(ctx, head, c.commit) {
			continue
		}
		var conflicts []string
		var mergeErr error
		if !isMerging {
			if conflicts, mergeErr = git.Merge(ctx, c.commit, formatMergeMessage(c.description, s.Branch), true); mergeErr == nil && conflicts == nil {
				head = git.GetWorktreeHead(ctx)
				continue
			}
		}
		if dirty, _ := git.IsDirty(ctx); mergeErr != nil && !dirty && !git.IsMerging() {
			return nil, mergeErr
		}
		switch files := strings.Join(conflicts, ", "); {
		case mergeErr != nil && git.IsMerging():
			isMerging = true
			notes = append(notes, fmt.Sprintf("The merge of %s was not committed: %v. Deal with that and commit, before anything else.", c.description, mergeErr))
		case conflicts == nil:
			notes = append(notes, fmt.Sprintf("It lacks %s. Commit what is there, and run `git merge %s`.", c.description, c.commit))
		case s.Role == worker:
			isMerging = true
			notes = append(notes, fmt.Sprintf("The merge of %s stopped at conflicts in %s. Resolve them and commit, before anything else.", c.description, files))
		default:
			notes = append(notes, fmt.Sprintf("It lacks %s (commit %s), which conflicts with the rest in %s.", c.description, c.commit, files))
			if _, err := git.Run(ctx, "merge", "--abort"); err != nil {
				return nil, err
			}
		}
	}
	return notes, git.UpdateSubmodules(ctx, previousHead)
}

// formatMergeMessage has the form of git's own merge messages, which commit-msg hooks exempt.
func formatMergeMessage(description, branch string) string {
	return "Merge " + sanitize.Line(description) + " into " + branch
}

func (s *supervisor) writeBrief(ctx context.Context, notes []string) error {
	taskBrief, err := brief.Read(ctx, s.local, string(s.Issue))
	if err != nil {
		return err
	}
	if s.Consult {
		notes = append(notes, "You were started for an event in your subtasks: a question, a late handoff, work that needs your verdict, or the end of their work. "+
			"Deal with it and stop, with no handoff of your own.")
	}
	if s.Role == planner {
		notes = append(notes, "Delete your plan file once it is applied; the board keeps the plan.")
	}
	if len(s.PreviousDenials) > 0 {
		notes = append(notes, "The last agent was denied these, so do without them: "+sanitize.Cut(strings.Join(s.PreviousDenials, "; "), 2000))
	}
	text := taskBrief.Text + "\n## Your worktree\n\nThe current directory is yours alone, and holds the work that you build on. Stay on its branch, and push nothing. Your lease is renewed for you.\n"
	for _, note := range notes {
		text += "\n" + sanitize.Line(note) + "\n"
	}
	if s.Check != "" && s.Role == worker {
		text += "\nYour work is accepted only if this command passes on the commit that you hand off, in a clean checkout. Run it first:\n\n```sh\n" + sanitize.Block(s.Check) + "\n```\n"
	}
	return os.WriteFile(s.getBriefPath(), []byte(text), 0o600)
}
