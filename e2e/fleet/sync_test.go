//go:build !windows

package fleet_test

import (
	"os"
	"strings"
	"testing"
)

func TestTwoClonesRunOnePlanAndEachTaskRunsOnce(t *testing.T) {
	f := newFixture(t)
	other := f.withRepo(f.Remote().Clone())
	file := f.writePlan("", "left", "right", "check, type: verifier, verifies: left", "join, dependsOn: [left, right]", "extra")
	// Each clone has one slot, and the first two tasks wait for each other, so they must be on different clones.
	args := []string{"run", file, "--sync", "--parallel", "1", "--planner", f.buildAgent(``), "--agent", f.buildAgent(`
		case $KATA_TASK in
		left) touch "$SCRATCH/left"; gate right; work ;;
		right) touch "$SCRATCH/right"; gate left; work ;;
		check) test -e left.txt; kata verdict "$KATA_TARGET" pass -m 'it is there' ;;
		join) test -e left.txt; test -e right.txt; work ;;
		*) work ;;
		esac`)}
	here, there := f.startFleet(args...), other.startFleet(args...)
	here.requireExit(0)
	there.requireExit(0)
	for _, name := range []string{"left", "right", "check", "join", "extra", "root"} {
		requireEqual(f, "the starts of "+name, f.countLogLines("start "+name), 1)
	}

	f.applyPlanFile(file)
	f.runFleet(0, "merge", f.root, "--into", "main", "--sync")
	requireEqual(f, "main", strings.Join(strings.Fields(f.Git("ls-files")), " "), "extra.txt join.txt left.txt right.txt")
	f.requireContains(other.Kata("show", f.root, "--sync", "--json"), `"status":"closed"`)
	f.requireAbsent(f.runFleet(0, "clean"), "kept")
}

func TestRejectedWorkContinuesInAnotherClone(t *testing.T) {
	f := newFixture(t)
	f.requireContains(f.runFleet(7, "run", f.writePlan("", "a"), "--agent", "true", "--sync"), "needs a remote")
	other := f.withRepo(f.Remote().Clone())
	f.applyPlan("", "parser")
	f.runPlan(0, `commit shared.txt theirs; succeed`, "--sync")
	f.WriteFile("shared.txt", "ours")
	f.Git("add", ".")
	f.Git("commit", "-q", "-m", "Add ours")
	f.runFleet(1, "merge", f.root, "--into", "main", "--sync")

	other.root = f.root
	other.runPlan(0, `grep -q ours shared.txt; grep -q theirs shared.txt; commit shared.txt both; succeed`, "--sync")
	f.runFleet(0, "merge", f.root, "--into", "main", "--sync")
	requireEqual(f, "the shared file", f.Git("show", "main:shared.txt"), "both")
}

func TestFailedFetchIsRetried(t *testing.T) {
	f := newFixture(t)
	other := f.withRepo(f.Remote().Clone())
	f.applyPlan("", "parser")
	f.runPlan(0, `work`, "--sync")
	other = other.beforeGit(`case "$*" in *refs/kata-fleet/\*) mkdir "$SCRATCH/failed" && echo failed >>"$SCRATCH/log" && exit 128 ;; esac 2>/dev/null`)
	other.runFleet(0, "merge", f.root, "--into", "main", "--sync")
	requireEqual(f, "the failed fetches", f.countLogLines("failed"), 1)
	requireEqual(f, "main", other.Git("ls-tree", "--name-only", "main"), "parser.txt")
}

func TestFailedLeaseRenewalStopsAgent(t *testing.T) {
	f := newFixture(t)
	remote := f.Remote()
	f.applyPlan("", "parser")
	run := f.startRun(`gate never`, "--sync", "--ttl", "3s")
	f.waitForLog("start parser")
	f.requireNoError(os.Rename(remote.Dir, remote.Dir+".away"))
	f.requireContains(run.requireExit(7), "its lease could not be renewed")
	f.requirePhase("parser", "ready", 0)

	f.requireNoError(os.Rename(remote.Dir+".away", remote.Dir))
	f.runPlan(0, `work`, "--sync")
}
