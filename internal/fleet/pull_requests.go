package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet/progress"
	"github.com/git-kata/kata/internal/github"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
	"github.com/git-kata/kata/internal/workflow"
)

// The metadata of a task that has a pull request.
const (
	// pullKey is its URL. It is only compared, and never requested.
	pullKey = "fleet.pr"
	// pullHeadKey is the commit that the fleet last pushed to it.
	pullHeadKey = "fleet.pr_head"
	// pullCursorKey is the github.FeedbackCursor of what has been sent back.
	pullCursorKey = "fleet.pr_seen"
)

// DefaultPullPoll is the interval between reads of the pull requests.
const DefaultPullPoll = 30 * time.Second

// pullTarget is where a run with --pr delivers its work. It is constant, and one goroutine at a time uses api.
type pullTarget struct {
	api *github.PullRequests
	// remote is the git remote of the linked repository, and base the branch there that pull requests go into.
	remote, base string
}

// connectPullRequests finds the target, and makes its base branch the run's base.
func (r *run) connectPullRequests(ctx context.Context) error {
	api, err := github.ConnectPullRequests(ctx, r.local)
	if err != nil {
		return err
	}
	store := r.local.Session().Store
	remotes := store.ConfigSections("remote")
	i := slices.IndexFunc(remotes, func(name string) bool {
		url := strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(store.Config("remote."+name+".url"), "/"), ".git"))
		return strings.HasSuffix(strings.ReplaceAll(url, ":", "/"), "/"+strings.ToLower(api.Repository))
	})
	if i < 0 && len(remotes) != 1 {
		return failure.Validation.New("--pr pushes to %s, and no git remote has that URL; add one with git remote add NAME URL", api.Repository)
	}
	r.pulls = &pullTarget{api: api, remote: remotes[max(i, 0)], base: cmp.Or(r.PullBase, api.DefaultBranch)}
	// The user's own branch may have commits that they have not published.
	r.base = coderepo.FormatBaseRef(r.pulls.base)
	return r.git.FetchBaseBranch(ctx, r.pulls.remote, r.pulls.base)
}

// getPullPollDelay keeps the four requests for each pull request within 3,000 an hour, of GitHub's 5,000.
func (r *run) getPullPollDelay() time.Duration {
	count := 0
	for _, n := range r.backlog.tasks {
		if n.IsOpen() && n.Text(pullKey) != "" {
			count++
		}
	}
	return r.PullPoll * time.Duration(max(1, count/6))
}

// describeUnmergedBlocker returns why a task waits for another's pull request, or "". A dependent's own would repeat its commits.
func (r *run) describeUnmergedBlocker(ctx context.Context, n *node) string {
	if r.pulls == nil || getRole(n.Issue) == verifier {
		return ""
	}
	reason, _ := board.Read(ctx, r.local, func(s *storage.Snapshot) (string, error) {
		return storage.EvaluateRules(s, func(phases *workflow.Phases) (string, error) {
			for _, on := range phases.BuildsOn(n.Issue) {
				if on.IsOpen() && isDelivered(phases, on) && getHandoffCommit(on) != "" && !phases.IsDescendant(on, n.UID) {
					return "it waits until the pull request of " + on.Name() + " is merged", nil
				}
			}
			return "", nil
		})
	})
	return reason
}

// publisher is a merger whose work is merged on GitHub.
type publisher struct {
	*merger
	*pullTarget
}

// publishWork opens or updates the pull request of each accepted task, and applies what has happened to the others.
func (p publisher) publishWork(ctx context.Context) error {
	if err := p.reloadBacklog(ctx); err != nil {
		return err
	}
	pulls := map[events.UID]github.PullRequest{}
	var failures []error
	tasks := slices.DeleteFunc(slices.Clone(p.backlog.tasks), func(n *node) bool {
		return !n.IsOpen() || n.isOrdinary || n.Text(pullKey) == "" && !p.isPublishable(n)
	})
	for _, n := range tasks {
		pull, err := p.findPullRequest(ctx, n)
		if err != nil {
			return err
		}
		pulls[n.UID] = pull
	}
	// The fetch follows the reads, so that it has each merge that they show.
	err := p.runExclusive(ctx, "fetch", func() error { return p.git.FetchBaseBranch(ctx, p.remote, p.pullTarget.base) })
	if err != nil {
		return err
	}
	p.tip = p.git.ResolveCommit(ctx, coderepo.FormatBaseRef(p.pullTarget.base))
	for _, n := range tasks {
		if err := p.advanceTask(ctx, n, pulls[n.UID]); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", formatLabel(n.Issue), err))
		}
	}
	return errors.Join(append(failures, p.closeContainers(ctx))...)
}

func (p publisher) isPublishable(n *node) bool {
	return n.Phase == workflow.Accepted && n.heldBy == nil && !slices.Contains(p.busy, n.UID)
}

func formatPullBranch(n *node) string { return coderepo.BranchPrefix + "pr/" + n.UID.Short() }

// findPullRequest returns a task's pull request, or the zero value. One that the board lacks was created just before a crash.
func (p publisher) findPullRequest(ctx context.Context, n *node) (github.PullRequest, error) {
	if n.Text(pullKey) == "" && getHandoffCommit(n.Issue) == "" {
		return github.PullRequest{}, nil
	}
	list, err := p.api.ListByBranch(ctx, formatPullBranch(n))
	for _, pull := range list {
		if pull.IsOpen() || pull.URL == n.Text(pullKey) || pull.IsMerged() && pull.Head.Commit == getHandoffCommit(n.Issue) {
			return pull, nil
		}
	}
	return github.PullRequest{}, err
}

func (p publisher) advanceTask(ctx context.Context, n *node, pull github.PullRequest) error {
	commit, target := getHandoffCommit(n.Issue), ops.Target{Ref: string(n.UID)}
	switch verified := p.backlog.byUID[n.Work.Target()]; {
	case pull.IsMerged():
		evidence := []events.Evidence{{Type: events.EvidencePR, Value: pull.URL}}
		if coderepo.IsID(pull.MergeCommit) {
			evidence = append(evidence, events.Evidence{Type: events.EvidenceCommit, Value: pull.MergeCommit})
		}
		return p.closeIssues(ctx, []closure{{n.Issue, fmt.Sprintf("Merged into %s by pull request #%d.", p.into, pull.Number), "its pull request was merged; closed", evidence}})
	case pull.Number != 0 && !pull.IsOpen():
		reason := fmt.Sprintf("its pull request #%d was closed without a merge; close the issue, send it back with a verdict, or clear this hold for a new one", pull.Number)
		_, err := p.applyAsFleet(ctx, &ops.Hold{Target: target, Reason: reason}, &ops.SetMetadata{Target: target, Values: map[string]events.Value{pullKey: ""}})
		return err
	case !p.isPublishable(n), verified != nil && verified.IsOpen():
		return nil // A verifier stays open for its target's next handoff.
	case pull.Number == 0 && (commit == "" || p.git.Contains(ctx, p.tip, commit)):
		evidence := []events.Evidence{{Type: events.EvidenceExternal, Value: "kata handoff " + string(n.Work.Handoff.ID)}}
		return p.closeIssues(ctx, []closure{{n.Issue, "Accepted, with no commit to merge.", "closed with its report", evidence}})
	case commit != "" && (pull.Number == 0 || pull.URL != n.Text(pullKey) || commit != n.Text(pullHeadKey)):
		return p.pushWork(ctx, n, pull)
	}
	return p.applyFeedback(ctx, n, pull)
}

// fetchPullHead returns the commit of a task's pull request branch on the remote, or "".
func (p publisher) fetchPullHead(ctx context.Context, n *node) (commit string, err error) {
	err = p.runExclusive(ctx, "fetch", func() (err error) {
		commit, err = p.git.FetchBranch(ctx, p.remote, formatPullBranch(n))
		return err
	})
	return commit, err
}

// pushWork pushes a task's commit, and creates or updates its pull request. It never overwrites a commit that someone else pushed.
func (p publisher) pushWork(ctx context.Context, n *node, pull github.PullRequest) error {
	commit := getHandoffCommit(n.Issue)
	_, err := p.fetchCommits(ctx, []requiredCommit{{commit: commit, description: "the work of " + n.Name()}}, false)
	if err != nil {
		return err
	}
	head, err := p.fetchPullHead(ctx, n)
	if err != nil {
		return err
	}
	if pull.Number != 0 && head != "" && head != n.Text(pullHeadKey) && !p.git.Contains(ctx, commit, head) {
		return p.sendBack(ctx, n, "someone has added commit "+head+" to its pull request; keep that commit", head, false, nil)
	}
	body, err := p.formatPullBody(ctx, n)
	if err == nil && head != commit {
		err = p.git.SwapFleetBranch(ctx, p.remote, commit, formatPullBranch(n), head)
	}
	action := "updated"
	if err == nil && pull.Number == 0 {
		action = "opened"
		pull, err = p.api.Create(ctx, formatPullBranch(n), p.into, n.Title, body)
	} else if err == nil {
		err = p.api.UpdateBody(ctx, pull.Number, body)
	}
	if err != nil {
		return err
	}
	values := map[string]events.Value{pullKey: events.Text(pull.URL), pullHeadKey: events.Text(commit)}
	if _, err = p.applyAsFleet(ctx, &ops.SetMetadata{Target: ops.Target{Ref: string(n.UID)}, Values: values}); err == nil {
		p.screen.Printf(progress.Good, "%s: %s %s", formatLabel(n.Issue), action, pull.URL)
	}
	return err
}

// formatPullBody returns the handoff's report and the check's result. It has neither the brief nor a log.
func (p publisher) formatPullBody(ctx context.Context, n *node) (string, error) {
	const maxReportLength = 30_000
	reports, err := view.Reports(ctx, p.local, string(n.UID))
	var paragraphs []string
	if i := slices.IndexFunc(reports, func(r issue.Report) bool { return r.ID == n.Work.Handoff.ID }); i >= 0 {
		if paragraphs = append(paragraphs, sanitize.Cut(reports[i].Text, maxReportLength)); paragraphs[0] != reports[i].Text {
			paragraphs = append(paragraphs, "The report is cut short here; `kata show "+n.ShortID+"` has all of it.")
		}
	}
	result := "No check was run."
	if check := n.Work.Handoff.Check; check != nil {
		result = fmt.Sprintf("The check passed on %s, in a clean worktree, in %s.", getHandoffCommit(n.Issue), formatCheckDuration(*check))
	}
	paragraphs = append(paragraphs, "---", result, "An agent wrote this for issue "+cmp.Or(n.Text(issue.GitHubURLKey), "`"+n.ShortID+"`")+" with kata-fleet.")
	return strings.Join(paragraphs, "\n\n"), err
}

// applyFeedback sends a task back for a failed CI run, a member's requested changes, or a conflict with the base branch.
func (p publisher) applyFeedback(ctx context.Context, n *node, pull github.PullRequest) error {
	feedback, err := p.api.ReadFeedback(ctx, pull, github.ParseFeedbackCursor(n.Text(pullCursorKey)))
	if err != nil {
		return err
	}
	commit := n.Text(pullHeadKey)
	if len(feedback.Texts) == 0 && !p.hasConflict(ctx, commit) {
		return nil
	}
	head, err := p.fetchPullHead(ctx, n)
	switch {
	case err != nil:
		return err
	case len(feedback.Texts) > 0:
		cursor := map[string]events.Value{pullCursorKey: events.Text(feedback.Cursor.String())}
		if head == commit {
			head = ""
		}
		return p.sendBack(ctx, n, "its pull request has this feedback:\n\n"+strings.Join(feedback.Texts, "\n\n"), head, feedback.HasReview, cursor)
	case head == commit || p.hasConflict(ctx, head): // Someone may have resolved it on GitHub.
		return p.sendBack(ctx, n, "its pull request conflicts with "+p.into+"; make it work together with commit "+p.tip, p.tip, false, nil)
	}
	return nil
}

// hasConflict reports whether commit conflicts with the base branch. It is false where that cannot be computed, as before git 2.38.
func (p publisher) hasConflict(ctx context.Context, commit string) bool {
	if !coderepo.IsID(commit) || p.git.Contains(ctx, commit, p.tip) {
		return false
	}
	preview, err := p.git.NewMergePreview()
	if err != nil {
		return false
	}
	defer preview.Close()
	_, conflicts, _ := preview.Merge(ctx, p.tip, commit)
	return conflicts != nil
}

// sendBack fails a task's handoff. The next attempt starts with onto, if that is not "". A person's review always grants it.
func (p publisher) sendBack(ctx context.Context, n *node, reason, onto string, isReview bool, values map[string]events.Value) error {
	applied, err := p.applyAsFleet(ctx, &ops.RejectMerge{
		Ref: string(n.UID), Handoff: n.Work.Handoff.ID, Onto: onto, Grant: isReview || n.Work.Granted < maxMergeRetries,
		Text: sanitize.Cut("The work was not merged, since "+reason, issue.MaxText/8),
	}, &ops.SetMetadata{Target: ops.Target{Ref: string(n.UID)}, Values: values})
	if applied.Changed {
		p.screen.Printf(progress.Bad, "%s: sent back, since %s", formatLabel(n.Issue), sanitize.Cut(reason, 600))
	}
	return err
}
