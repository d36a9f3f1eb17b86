package coderepo

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/failure"
)

// transferTimeout bounds a fetch or a push, so that a remote that stalls cannot hold up a task for good.
const transferTimeout = 10 * time.Minute

// FormatTrackingRef is the ref that holds the remote's copy of one of the fleet's branches.
func FormatTrackingRef(branch string) string {
	return "refs/kata-fleet/" + strings.TrimPrefix(branch, BranchPrefix)
}

// FetchFleetBranches brings the fleet's branches from a remote.
func (g Git) FetchFleetBranches(ctx context.Context, remote string) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	return g.fetchRefspec(ctx, remote, "+refs/heads/"+BranchPrefix+"*:"+FormatTrackingRef("*"))
}

func (g Git) fetchRefspec(ctx context.Context, remote, refspec string) error {
	return retryTransient(ctx, func() error {
		_, err := g.disablePrompts().Run(ctx, "fetch", "--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=", "--", remote, refspec)
		return err
	})
}

// PushFleetBranch publishes a commit as one of the fleet's branches. The user's pre-push hook
// runs, as Git LFS and secret scanners require.
func (g Git) PushFleetBranch(ctx context.Context, remote, commit, branch string) error {
	// An agent may have amended its commits, and the claim makes it the branch's only writer.
	return g.pushCommit(ctx, remote, commit, branch, "--force")
}

// SwapFleetBranch is PushFleetBranch on the condition that the remote's branch is at expected, where "" is absent.
func (g Git) SwapFleetBranch(ctx context.Context, remote, commit, branch, expected string) error {
	return g.pushCommit(ctx, remote, commit, branch, "--force-with-lease=refs/heads/"+branch+":"+expected)
}

func (g Git) pushCommit(ctx context.Context, remote, commit, branch, forceOption string) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	_, err := g.disablePrompts().Run(ctx, "push", "--quiet", "--no-follow-tags", forceOption, "--", remote, commit+":refs/heads/"+branch)
	return err
}

func (g Git) disablePrompts() Git {
	g.Env = append(slices.Clone(g.Env), "GIT_TERMINAL_PROMPT=0")
	return g
}

// DeleteFleetBranch deletes one of the fleet's branches, if it exists, and its tracking ref.
func (g Git) DeleteFleetBranch(ctx context.Context, branch string) (err error) {
	if g.GetBranchTip(branch) != "" {
		_, err = g.Run(ctx, "branch", "-D", branch)
	}
	if err == nil && g.ResolveCommit(ctx, FormatTrackingRef(branch)) != "" {
		_, err = g.Run(ctx, "update-ref", "-d", FormatTrackingRef(branch))
	}
	return err
}

// FormatBaseRef returns the ref that FetchBaseBranch keeps a remote's branch in.
func FormatBaseRef(branch string) string { return "refs/kata-fleet-base/" + branch }

// FetchBaseBranch fetches a branch that must exist. It leaves the user's remote-tracking branches alone.
func (g Git) FetchBaseBranch(ctx context.Context, remote, branch string) error {
	commit, err := g.FetchBranch(ctx, remote, branch)
	if err == nil && commit == "" {
		return failure.NotFound.New("the remote %s has no branch %q; push it, or name another with --pr-base", remote, branch)
	}
	return err
}

// FetchBranch fetches one branch into FormatBaseRef and returns its commit, or "" if the remote lacks it.
func (g Git) FetchBranch(ctx context.Context, remote, branch string) (commit string, err error) {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	listed, err := g.disablePrompts().Run(ctx, "ls-remote", "--", remote, "refs/heads/"+branch)
	if commit, _, _ = strings.Cut(listed, "\t"); err != nil || commit == "" || commit == g.ResolveCommit(ctx, FormatBaseRef(branch)) {
		return commit, err
	}
	err = g.fetchRefspec(ctx, remote, "+refs/heads/"+branch+":"+FormatBaseRef(branch))
	return g.ResolveCommit(ctx, FormatBaseRef(branch)), err
}
