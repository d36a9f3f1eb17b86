package fleet_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	soakIssues = flag.Int("soak-issues", 12, "the number of issues in TestSoak")
	soakSeed   = flag.Uint64("soak-seed", 1, "the seed of TestSoak")
)

// soakAgent takes the behaviour of each start from a list that the test has drawn for its issue, and then works.
const soakAgent = `
	behaviour=$(sed -n "$(count start "$KATA_TASK")p" "$SCRATCH/behaviours-$KATA_TASK")
	note "$behaviour"
	for file in $(git diff --name-only --diff-filter=U); do
		[ "$behaviour" = markers ] || echo "resolved by $KATA_TASK" >"$file"
	done
	for file in $(git grep -l '^<<<<<<<' || true); do
		[ "$behaviour" = markers ] || echo "resolved by $KATA_TASK" >"$file"
	done
	case $behaviour in
	crash) echo half >"$KATA_TASK.txt"; kill -s KILL $$ ;;
	hang) setsid sleep 600 & sleep 600 ;;
	rate-limit) exit 75 ;;
	ask) kata ask "$KATA_REF" -m 'Which dialect?'; exit ;;
	lie) commit "$KATA_TASK.txt" bug; succeed; exit ;;
	idle) succeed; exit ;;
	conflict | markers) echo "$KATA_TASK" >>shared.txt ;;
	orphan) setsid sleep 600 & ;;
	esac
	commit "$KATA_TASK.txt" "$KATA_TASK"
	succeed`

type soakIssue struct {
	task
	Title       string
	PhaseReason string `json:"phase_reason"`
}

// createSoakIssues creates the issues, a fifth of them with a blocker, and draws their behaviours.
func (f *fixture) createSoakIssues(random *rand.Rand, count int) {
	faults := []string{"crash", "hang", "rate-limit", "lie", "conflict", "conflict", "markers", "orphan", "lie", "crash", "idle", "ask"}
	for i := range count {
		name, flags := fmt.Sprint("issue", i), []string{"--label", "agent", "--force-new"}
		if i > 0 && random.IntN(5) == 0 {
			flags = append(flags, "--blocked-by", f.refs[fmt.Sprint("issue", random.IntN(i))])
		}
		f.createIssue(name, flags...)
		// The first issues have every fault, however few there are.
		var behaviours []string
		if i < len(faults) {
			behaviours = append(behaviours, faults[i])
		}
		for random.IntN(5) < 2 {
			behaviours = append(behaviours, faults[random.IntN(len(faults))])
		}
		f.scratch.WriteFile("behaviours-"+name, strings.Join(behaviours, "\n")+"\n")
	}
}

func (f *fixture) listSoakIssues() map[string]soakIssue {
	var list struct{ Issues []soakIssue }
	f.requireNoError(json.Unmarshal([]byte(f.Kata("list", "--status", "all", "--limit", "0", "--json")), &list))
	byName := map[string]soakIssue{}
	for _, is := range list.Issues {
		byName[is.Title] = is
	}
	return byName
}

// listFixtureProcesses returns the command line of each process that has the fixture's environment.
func (f *fixture) listFixtureProcesses() (commands []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if env, _ := os.ReadFile(path); strings.Contains(string(env), "SCRATCH="+f.scratch.Dir+"\x00") {
			command, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "cmdline"))
			commands = append(commands, strings.ReplaceAll(string(command), "\x00", " "))
		}
	}
	return commands
}

// TestSoak works a backlog from two clones with faulty agents, while the runs are killed and restarted.
// For the full size, run: go test ./e2e/fleet -run TestSoak -soak-issues 200 -timeout 1h -v
func TestSoak(t *testing.T) {
	f, random := newFixture(t), rand.New(rand.NewPCG(*soakSeed, 2))
	clones := []*fixture{f, f.withRepo(f.Remote().Clone())}
	f.createSoakIssues(random, *soakIssues)
	f.Kata("sync")
	startRun := func(clone *fixture) *process {
		return clone.startBacklog(soakAgent, "--sync", "--no-wait", "--parallel", "3", "--check", checkNoBug+` && ! grep -r '^<<<<<<<' --include='*.txt' .`,
			"--merge-into", "main", "--stall-timeout", "4s", "--ttl", "30s")
	}
	// A run that ends by itself with 0 or 1 has nothing left to do. The other exits are from the breaker, or from a kill.
	isFinished := func(run *process) bool { return run.hasExited() && uint(run.ProcessState.ExitCode()) <= 1 }
	runs, kills := []*process{startRun(clones[0]), startRun(clones[1])}, 0
	deadline := time.Now().Add(testTimeout + time.Duration(*soakIssues)*10*time.Second)
	for !isFinished(runs[0]) || !isFinished(runs[1]) {
		if time.Now().After(deadline) {
			t.Fatalf("the runs have not finished:\n%s\n%s", runs[0].readOutput(), runs[1].readOutput())
		}
		time.Sleep(time.Duration(300+random.IntN(2000)) * time.Millisecond)
		// Kills are paced by the agents' starts, so that a slow machine still makes progress.
		if victim := runs[random.IntN(2)]; kills < len(f.readLog())/8 && !victim.hasExited() {
			_ = victim.Process.Kill()
			<-victim.done
			kills++
		}
		for i, run := range runs {
			if run.hasExited() && !isFinished(run) {
				if code := run.ProcessState.ExitCode(); code > 0 && !strings.Contains(run.readOutput(), "in a row failed within seconds") {
					t.Errorf("a run exited with %d:\n%s", code, run.readOutput())
				}
				runs[i] = startRun(clones[i])
			}
		}
	}
	// Each clone takes up what the other left last.
	var report string
	for _, clone := range slices.Concat(clones, clones[:1]) {
		run := startRun(clone)
		f.waitUntil("the last run's exit", run.hasExited)
		if report = run.readOutput(); !isFinished(run) {
			t.Fatalf("the last run failed:\n%s", report)
		}
	}
	requireEqual(f, "the other clone's main", clones[1].Git("rev-parse", "main"), f.Git("rev-parse", "main"))
	requireEqual(f, "the checkouts", f.Git("status", "--porcelain")+clones[1].Git("status", "--porcelain"), "")
	phaseCounts := f.verifySoakIssues()
	f.verifyFirstParentLine()
	if !pollUntil(func() bool { return len(f.listFixtureProcesses()) == 0 }) {
		t.Errorf("processes are left: %q", f.listFixtureProcesses())
	}
	f.Kata("doctor")
	t.Logf("%d issues, %d agents, %d kills: %v", *soakIssues, len(f.readLog())/2, kills, phaseCounts)
}

// verifySoakIssues requires each issue to be merged and closed once, or to wait for a person with the cause.
func (f *fixture) verifySoakIssues() (phaseCounts map[string]int) {
	phaseCounts = map[string]int{}
	files, subjects, status := strings.Fields(f.listFiles("main")), f.Git("log", "--first-parent", "--format=%s", "main"), f.Kata("status", "--json")
	for name, is := range f.listSoakIssues() {
		phaseCounts[is.Phase]++
		requireEqual(f, name+" is in main, and its phase is "+is.Phase, slices.Contains(files, name+".txt"), is.Phase == "closed")
		switch is.Phase {
		case "closed":
			f.Git("merge-base", "--is-ancestor", is.Handoff.Commit, "main")
			requireEqual(f, "the closes of "+name, strings.Count(f.Kata("history", is.ShortID, "--json"), `"type":"issue.closed"`), 1)
			requireEqual(f, name+" is merged at most once", strings.Count(subjects, "Merge "+is.ShortID) <= 1, true)
		case "failed", "awaiting", "handed-off":
			requireEqual(f, name+" has a cause", is.PhaseReason != "" && !strings.Contains(is.PhaseReason, "its check"), true)
			f.requireContains(status, `"ref":"`+is.ShortID+`"`)
		default:
			f.requireContains(f.Kata("show", is.ShortID), "it waits for")
		}
	}
	requireEqual(f, "some issues are merged", phaseCounts["closed"] > 0, true)
	return phaseCounts
}

// verifyFirstParentLine requires that no commit that main has pointed to fails the check.
func (f *fixture) verifyFirstParentLine() {
	commits := strings.Fields(f.Git("rev-list", "--first-parent", "main"))
	found := f.Run(f.Program("git", slices.Concat([]string{"grep", "-e", "bug", "-e", "^<<<<<<<"}, commits)...))
	requireEqual(f, "the failing files on main", found.Stdout, "")
	requireEqual(f, "git grep's exit status", found.Code, 1)
}
