package fleet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet/progress"
	"github.com/git-kata/kata/internal/fleet/shell"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/workflow"
)

// getMaxParallel returns this run's number of slots. Without a plan, --parallel may exceed the default.
func (r *run) getMaxParallel() int {
	b := r.backlog
	if b.root != nil && b.root.Work.Plan != nil {
		return min(cmp.Or(r.Parallel, b.limits.MaxParallel), b.limits.MaxParallel)
	}
	return cmp.Or(r.Parallel, b.limits.MaxParallel)
}

// countBusySlots counts the tasks in progress. A task keeps its slot from its claim through its check to its merge.
func (r *run) countBusySlots() (count int) {
	for _, active := range r.active {
		if !active.Consult {
			count++
		}
	}
	for _, n := range r.backlog.tasks {
		if r.active[n.UID] == nil && (r.awaitsCheck(n) || r.awaitsMerge(n)) && r.isResponsible(n) {
			count++
		}
	}
	return count
}

// launchNext claims the best ready task, if a slot is free, and starts its agent.
func (r *run) launchNext(ctx context.Context) (hasProgressed bool, err error) {
	if r.countBusySlots() >= r.getMaxParallel() || r.isBudgetSpent() || r.isUsagePending() || r.merges.isFetching || r.pulls != nil && len(r.merges.closed) > 0 {
		return false, nil
	}
	candidates := slices.DeleteFunc(slices.Clone(r.backlog.tasks), func(n *node) bool { return !n.isClaimable })
	slices.SortFunc(candidates, func(a, b *node) int { return workflow.CompareClaimOrder(a.Issue, b.Issue) })
	r.checks.blocked = map[events.UID]string{}
	for _, n := range candidates {
		if r.shouldSkip(n) {
			continue
		}
		if reason := r.describeUnmergedBlocker(ctx, n); reason != "" {
			r.checks.blocked[n.UID] = reason
			continue
		}
		base, err := r.resolveBase(ctx, n)
		if err != nil {
			r.skipUnavailable(n.UID, err.Error())
			r.screen.Printf(progress.Bad, "%s: %v", formatLabel(n.Issue), err)
		} else if r.verifyBase(ctx, n, base) {
			err = r.runLaunchExclusive(ctx, func() (err error) {
				hasProgressed, err = r.claimAndStart(ctx, n, base)
				return err
			})
			return hasProgressed, err
		}
	}
	return false, nil
}

// shouldSkip reports whether a claimable task must wait. An agent that has handed off keeps its paths until it has exited.
func (r *run) shouldSkip(n *node) bool {
	for uid, active := range r.active {
		if uid == n.UID || ops.SharePaths(active.spec, n.Work.Task) {
			return true
		}
	}
	if r.getSkipReason(n.UID) != "" || r.isPaused(r.selectCommand(getRole(n.Issue))) {
		return true
	}
	for _, uid := range n.BlockedBy {
		if blocker := r.backlog.byUID[uid]; blocker != nil && r.awaitsMerge(blocker) {
			return true
		}
	}
	// A run of another selection may have an agent in the worktree.
	j, err := r.readJob(n.UID)
	return err == nil && j.Serial > 0 && j.Result == nil && j.isAlive()
}

func (r *run) claimAndStart(ctx context.Context, n *node, base string) (hasProgressed bool, err error) {
	if r.isStopRequested() {
		return false, errStopRequested
	}
	j, err := r.newJob(ctx, n.Issue, getRole(n.Issue))
	if err != nil {
		return false, err
	}
	claim := &ops.StartAttempt{
		Ref: string(n.UID), TTL: r.Lease, Condition: r.backlog.expr, MaxAttempts: r.MaxAttempts,
		Metadata: map[string]events.Value{issue.BranchKey: events.Text(j.Branch), issue.RequireKey: r.formatRequirements(n, false)},
	}
	if n.isOrdinary {
		claim.Assignee = n.Holder(getNow())
		claim.Metadata[pullKey], claim.Metadata[pullHeadKey] = "", "" // A reopened issue gets a new pull request.
	}
	if r.backlog.hasVolatileTerms {
		claim.Metadata[queryKey] = events.Text(r.key)
	}
	if j.Base = base; r.git.GetBranchTip(j.Branch) == "" && getHandoffCommit(n.Issue) == "" {
		// Where the starting commit is known, the supervisor needs neither a merge nor a write of its own.
		if start := r.predictStart(ctx, n, base); start != "" && (n.isOrdinary || n.Text(ops.StartKey) == "") {
			j.Base, claim.Metadata[ops.StartKey] = start, events.Text(start)
		}
	}
	claimed, err := r.shared.WithActor(j.Actor).ApplyOne(ctx, claim)
	if failure.Conflict.Is(err) || failure.NotFound.Is(err) {
		return r.handleLostClaim(ctx, n, err)
	} else if err != nil {
		return false, err
	}
	if j.Attempt = claimed.Work.Attempt.ID; j.Role == planner {
		j.PlannerEvents = r.listPlannerEvents(ctx, claimed.Issue).String()
	}
	action := "started a " + string(j.Role)
	if j.ResumeSession != "" {
		action = "resumed its " + string(j.Role) + "'s conversation"
	}
	r.screen.Printf(progress.Plain, "%s: %s (attempt %d of %d)", j.formatLabel(), action, claimed.Spent+1, claimed.Allowed)
	return true, r.startJob(ctx, j, claimed.Work.Task)
}

// handleLostClaim reads the board again. If that has not changed, a rule refused the claim, and the task is skipped.
func (r *run) handleLostClaim(ctx context.Context, n *node, refusal error) (bool, error) {
	previous := r.backlog
	if err := cmp.Or(r.syncBoard(ctx), r.reloadBacklog(ctx)); err != nil {
		return false, err
	}
	if r.backlog.tip == previous.tip {
		r.skipUnavailable(n.UID, refusal.Error())
	}
	return true, nil
}

// resolveBase returns the commit that an issue starts from: the one that its plan names, or else the run's base.
func (r *run) resolveBase(ctx context.Context, n *node) (string, error) {
	name := n.StartingRef
	if task := n.Work.Task; task != nil && task.GetStartingTask() != "" {
		if sibling := r.backlog.byUID[workflow.TaskUID(n.Parent, task.GetStartingTask())]; sibling != nil {
			// The sibling is a dependency, whose handoff is fetched and merged in. From its own start, that is a fast-forward.
			if name = sibling.Text(ops.StartKey); !coderepo.IsID(name) || r.git.ResolveCommit(ctx, name) == "" {
				name = ""
			}
		}
	}
	if plan := n.Work.Plan; plan != nil {
		name = cmp.Or(name, plan.BaseBranch)
	}
	name = cmp.Or(name, r.base)
	for _, revision := range []string{"refs/heads/" + name, name, "refs/remotes/" + cmp.Or(r.remote, "origin") + "/" + name} {
		if id := r.git.ResolveCommit(ctx, revision); id != "" {
			return id, nil
		}
	}
	return "", fmt.Errorf("%s starts from %q, which is no commit in this clone; fetch it, or change the plan's baseBranch or startingRef", n.Name(), name)
}

// predictStart returns the one commit that contains base and all the work that a new task builds on, or "" if that takes a merge.
func (r *run) predictStart(ctx context.Context, n *node, base string) string {
	required, target, err := r.listDependencyCommits(ctx, n.Issue)
	if err != nil || target != nil {
		return ""
	}
	for _, dependency := range required {
		switch {
		case dependency.optional && r.git.Contains(ctx, base, dependency.commit):
		case r.git.Contains(ctx, dependency.commit, base):
			base = dependency.commit
		case !r.git.Contains(ctx, base, dependency.commit):
			return ""
		}
	}
	return base
}

// formatActor names an issue's next agent. Each verifier has a new name, so it is never the one that handed off.
func (r *run) formatActor(is *issue.Issue, role role) string {
	name := fmt.Sprintf("%s-%s", role, formatSlug(is))
	if last := is.Work.Attempt; last != nil && role == verifier {
		name += "." + strconv.Itoa(last.Number+1)
	}
	return name + "@" + r.machineID
}

// isFromMachine reports whether an agent of the machine made the attempt.
func isFromMachine(machineID string, a *issue.Attempt) bool {
	return a != nil && strings.HasSuffix(a.Actor, "@"+machineID)
}

// defaultStallTimeout is longer than any harness lets a command of its agent run.
const defaultStallTimeout = 30 * time.Minute

// newJob creates the successor of the issue's last job, in the same worktree. is has the state before the claim.
func (r *run) newJob(ctx context.Context, is *issue.Issue, role role) (*job, error) {
	last, err := r.readJob(is.UID)
	if err != nil {
		return nil, err
	}
	name := is.UID.Short()
	if !is.IsAdopted() {
		name += "-" + formatSlug(is)
	}
	j := &job{
		Issue: is.UID, Serial: last.Serial + 1, Ref: is.ShortID, Name: getName(is), Role: role, Actor: r.formatActor(is, role),
		agentCommand: r.selectAgent(role), Setup: r.Setup, Check: r.Check, Timeout: r.TaskTimeout, Lease: r.Lease, Tag: shell.NewTag(),
		Branch: coderepo.BranchPrefix + name, Worktree: filepath.Join(r.worktreeRoot, name), UsageFile: r.budget.path, Selection: r.key,
		dir: last.dir, label: formatLabel(is),
	}
	if r.StallTimeout != nil {
		j.StallTimeout = *r.StallTimeout
	} else if j.Harness != "" && !r.Tmux {
		j.StallTimeout = defaultStallTimeout
	}
	if last.Worktree != "" {
		j.SetUp, j.VerifiedCommit, j.Worktree = last.SetUp, last.VerifiedCommit, last.Worktree
		j.Continues = is.Work.Attempt != nil && is.Work.Attempt.ID == last.Attempt && last.Group != 0
	} else if _, err := os.Stat(j.Worktree); err == nil {
		// The directory is this branch's, with its record gone, or else another clone's.
		if own, _ := r.git.FindCheckout(ctx, j.Branch); own != j.Worktree {
			j.Worktree += "-" + r.machineID
		}
	}
	if j.PreviousDenials = last.Conversation.Denials; j.Continues && j.Harness == last.Harness && shouldResume(is) {
		j.Conversation, j.ResumeSession = last.Conversation, last.Conversation.SessionID
	}
	if r.Tmux {
		j.Socket = fmt.Sprintf("kata-fleet-%s-%s-%d", r.machineID, is.UID.Short(), j.Serial)
	}
	return j, nil
}

// shouldResume reports whether the next agent continues the last one's conversation: after a question, an outage
// or a failed verdict. After a crash, a stall or unfinished work the conversation is more likely the cause.
func shouldResume(is *issue.Issue) bool {
	w := &is.Work
	if w.Reported() && w.Handoff.Failed {
		return true
	}
	return w.Attempt.Outcome == events.Suspended || w.Attempt.Outcome == events.Released
}
