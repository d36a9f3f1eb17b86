package fleet

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/agentlog"
	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet/progress"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// checkState is a run's state for --check.
type checkState struct {
	*checker
	// running has the handoff id or the base commit of each check in progress.
	running map[string]bool
	// baseFailures has the summary for each base commit that fails the check.
	baseFailures map[string]string
	// blocked has the ready tasks that launchNext last passed over for their base or for an unmerged pull request, with the reason.
	blocked map[events.UID]string
}

// formatRequirements returns the value of issue.RequireKey for this run's flags, with or without those that the task has.
func (r *run) formatRequirements(n *node, keepsExisting bool) events.Value {
	var list []string
	if r.Check != "" || keepsExisting && n.Requires(issue.RequireCheck) {
		list = append(list, string(issue.RequireCheck))
	}
	if r.Review || keepsExisting && n.Requires(issue.RequireReview) {
		list = append(list, string(issue.RequireReview))
	}
	if len(list) == 0 || getRole(n.Issue) == verifier {
		return ""
	}
	return events.Text(strings.Join(list, " "))
}

// imposeRequirements applies --check and --review to the work that this run did not claim.
func (r *run) imposeRequirements(ctx context.Context) (hasProgressed bool, err error) {
	var operations []storage.Operation
	for _, n := range r.backlog.tasks {
		isMissing := r.Check != "" && !n.Requires(issue.RequireCheck) || r.Review && !n.Requires(issue.RequireReview)
		if isMissing && n.IsOpen() && !n.isOrdinary && getRole(n.Issue) != verifier && (n.Progress.Running || n.Work.Handoff.IsSuccessful()) {
			values := map[string]events.Value{issue.RequireKey: r.formatRequirements(n, true)}
			operations = append(operations, &ops.SetMetadata{Target: ops.Target{Ref: string(n.UID)}, Values: values})
		}
	}
	if len(operations) == 0 {
		return false, nil
	}
	_, err = r.local.WithActor(r.formatFleetActor()).Apply(ctx, operations...)
	return true, err
}

func (r *run) awaitsCheck(n *node) bool {
	return n.NeedsCheck && r.Check != "" && r.getSkipReason(n.UID) == ""
}

// startChecks starts the check of each handoff whose agent has exited, up to the number of slots.
func (r *run) startChecks(ctx context.Context) (hasProgressed bool, err error) {
	for _, n := range r.backlog.tasks {
		if !r.awaitsCheck(n) || r.active[n.UID] != nil || !r.isResponsible(n) {
			continue
		}
		key := string(n.Work.Handoff.ID)
		if r.checks.running[key] || len(r.checks.running) >= r.getMaxParallel() {
			continue
		}
		r.checks.running[key] = true
		r.runInBackground(ctx, func() func() error {
			err := r.checkHandoff(ctx, n)
			return func() error {
				delete(r.checks.running, key)
				if failure.NotFound.Is(err) {
					r.skipUnavailable(n.UID, err.Error())
					r.screen.Printf(progress.Bad, "%s: cannot be checked: %v", formatLabel(n.Issue), err)
					return nil
				}
				return err
			}
		})
	}
	return false, nil
}

// checkHandoff runs the check on a handoff's commit and stores the result. It runs outside runLoop's goroutine.
func (r *run) checkHandoff(ctx context.Context, n *node) error {
	commits, err := r.fetchCommits(ctx, []requiredCommit{{commit: getHandoffCommit(n.Issue), description: "the work of " + n.Name()}}, false)
	if err != nil {
		return err
	}
	logPath := getCheckLogPath(agentlog.GetJobDirectory(r.local.CommonDir(), n.UID))
	res, err := r.checks.runCheck(ctx, commits[0].commit, logPath)
	if err != nil {
		return err
	}
	if res.isUnstarted {
		// The cause may be this machine, such as a full disk or a program that has been removed.
		base := r.git.ResolveCommit(ctx, r.base)
		if baseResult, err := r.checks.runCheck(ctx, base, r.getBaseLogPath()); err != nil || baseResult.isUnstarted {
			return newBaseCheckError(r.base, baseResult, err)
		}
	}
	text := "The check passed on the handed-off commit."
	if res.hasPassed() {
		r.screen.Printf(progress.Faint, "%s: passed the check in %s", formatLabel(n.Issue), formatCheckDuration(res.Check))
	} else {
		text = "The work is not accepted, since " + res.formatFailure()
		r.screen.Printf(progress.Bad, "%s: %s\n%s", formatLabel(n.Issue), res.summary, formatLogTail(agentlog.Log{Path: logPath}))
	}
	// The result is valid whatever the remote has, so it need not wait for the network.
	_, err = r.local.WithActor(r.formatFleetActor()).Apply(ctx, &ops.RecordCheck{Ref: string(n.UID), Handoff: n.Work.Handoff.ID, Check: res.Check, Text: text})
	return err
}

func getCheckLogPath(directory string) string { return filepath.Join(directory, "check.log") }

func (r *run) getBaseLogPath() string {
	return filepath.Join(r.stateDir, runLockPrefix+r.key+".check.log")
}

// checkFirstBase ends the run before its first claim if the check fails without any agent's work.
func (r *run) checkFirstBase(ctx context.Context) error {
	i := slices.IndexFunc(r.backlog.tasks, func(n *node) bool { return !n.Phase.Done() && n.Phase != workflow.Failed })
	if r.Check == "" || i < 0 && !r.Watch {
		return nil
	}
	name, base := r.base, r.git.ResolveCommit(ctx, r.base)
	if i >= 0 && r.backlog.tasks[i].StartingRef != "" {
		if own, err := r.resolveBase(ctx, r.backlog.tasks[i]); err == nil && own != base {
			name, base = own[:7], own
		}
	}
	r.screen.Printf(progress.Faint, "checking %s before any work starts", trimBranchRef(name))
	res, err := r.checks.runCheck(ctx, base, r.getBaseLogPath())
	if err != nil || !res.hasPassed() {
		return newBaseCheckError(name, res, err)
	}
	return nil
}

func newBaseCheckError(base string, res checkResult, err error) error {
	switch {
	case err != nil:
		return err
	case res.isUnstarted:
		return failure.Validation.New("--check cannot be started on %s, so the run has stopped and no attempt is spent on that; "+
			"it runs in a fresh worktree, so commit what it needs or install that with --setup\n%s", trimBranchRef(base), res.formatFailure()).WithCode("check_unstartable")
	}
	return failure.ChecksFailed.New("the check fails on %s, without any agent's work, so nothing was started and no attempt is spent; "+
		"fix %[1]s or the check, which runs in a fresh worktree after --setup\n%s", trimBranchRef(base), res.formatFailure()).WithCode("base_check_failed")
}

func trimBranchRef(revision string) string {
	return strings.TrimPrefix(strings.TrimPrefix(revision, "refs/heads/"), coderepo.FormatBaseRef(""))
}

// verifyBase reports whether a task may start from base. A base that others have moved is checked first,
// since every task that started from a broken one would fail its own check.
func (r *run) verifyBase(ctx context.Context, n *node, base string) bool {
	state := &r.checks
	switch summary := state.baseFailures[base]; {
	case state.hasPassed(base):
		return true
	case summary != "":
		state.blocked[n.UID] = summary
	case !state.running[base]:
		state.running[base] = true
		r.runInBackground(ctx, func() func() error {
			res, err := state.runCheck(ctx, base, r.getBaseLogPath())
			return func() error {
				if delete(state.running, base); err == nil && !res.hasPassed() {
					state.baseFailures[base] = fmt.Sprintf("%s on its base, commit %s; fix that branch", res.summary, base[:7])
					r.screen.Printf(progress.Bad, "paused: %s on commit %s, without any agent's work; nothing starts from it, so fix that branch\n%s",
						res.summary, base[:7], formatLogTail(agentlog.Log{Path: r.getBaseLogPath()}))
					r.expireBaseFailure(ctx, base)
				}
				return err
			}
		})
	}
	return false
}

// expireBaseFailure has a standing fleet check a base again after five minutes, in case the failure was transient.
func (r *run) expireBaseFailure(ctx context.Context, base string) {
	r.runInBackground(ctx, func() func() error {
		sleepContext(ctx, 5*time.Minute)
		return func() error {
			delete(r.checks.baseFailures, base)
			return nil
		}
	})
}
