//go:build unix

package reliability

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

// A sync that has lost a race fetches again. Another git can get in the way of
// that fetch: one of the user's, or one that a killed kata left running.
func TestLostPushRaceIsNotReportedAsRejection(t *testing.T) {
	t.Parallel()
	// This git lets the other clone push first, and then meddles with one fetch.
	const script = `#!/bin/sh
git() { '%s' "$@"; }
ref=refs/kata-remotes/origin/board
case " $* " in
*" push "*) mkdir .git/raced 2>/dev/null && git -C '%s' push --quiet origin refs/kata/board ;;
*" fetch "*) if [ -d .git/raced ] && mkdir .git/meddled 2>/dev/null; then %s; fi ;;
esac
git "$@"
`
	git, err := exec.LookPath("git")
	requireNoError(t, err)
	for name, interference := range map[string]string{
		"the tracking ref is locked":     `: >.git/$ref.lock; git "$@"; rm .git/$ref.lock; exit 1`,
		"the tracking ref is moved back": `old=$(git rev-parse $ref); git "$@"; git update-ref $ref $old; exit`,
		"a worktree is half made": `git worktree add --quiet --detach ../half; printf '%040d\n' 0 >.git/worktrees/half/HEAD
			git "$@"; status=$?; rm -r .git/worktrees; exit $status`,
	} {
		t.Run(name, func(t *testing.T) {
			remote := newRemote(t)
			r, other := remote.Clone(), remote.Clone()
			ref := createIssue(r, "shared")
			r.Kata("sync")
			other.Kata("sync")
			other.Kata("comment", ref, "--body=from the other clone")
			r.Kata("comment", ref, "--body=from here")

			bin := katatest.NewDir(t)
			bin.WriteProgram("git", fmt.Sprintf(script, git, other.Dir, interference))
			r.With("PATH=" + bin.Dir + ":" + os.Getenv("PATH")).Kata("sync")
			requireNoError(t, os.Remove(r.At(".git/meddled").Dir))
			assertEqual(t, "comments on the remote", len(runJSON(t, remote, "show", ref).Comments), 2)
		})
	}
}
