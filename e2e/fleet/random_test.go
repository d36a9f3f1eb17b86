//go:build !windows

package fleet_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var seeds = flag.Uint64("seeds", 4, "how many random plans to run")

// randomAgent takes its next outcome from a list that the test has drawn for its task.
const randomAgent = `
	outcome=$(sed -n "$(count start "$KATA_TASK")p" "$SCRATCH/outcomes-$KATA_TASK" 2>/dev/null || true)
	report() { kata handoff "$KATA_REF" --status "$1" -m "$1"; }
	case $KATA_ROLE-$outcome in
	*-0) exit 0 ;;
	*-1) kata ask "$KATA_REF" -m 'What now?' ;;
	verifier-2) kata verdict "$KATA_TARGET" inconclusive -m 'no way to tell' ;;
	verifier-3) kata verdict "$KATA_TARGET" fail -m 'it is wrong' ;;
	verifier-*) kata verdict "$KATA_TARGET" pass -m 'it is right' ;;
	*-2) report blocked ;;
	*-3) report partial ;;
	planner-[4-7]) apply "{name: $KATA_TASK-part$outcome, scopedGoal: A part.}" ;;
	planner-*) succeed ;;
	*) work ;;
	esac`

func TestRandomRunTerminatesAndExplainsUnfinishedTasks(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			f, random := newFixture(t), rand.New(rand.NewPCG(seed, 1))
			tasks := []string{"t0"}
			for i := 1; i < 6; i++ {
				kinds := []string{"", ", type: subplanner", ", type: verifier, verifies: t0", fmt.Sprintf(", dependsOn: [t%d]", random.IntN(i)), ", pathsAllowed: ['t*.txt']"}
				tasks = append(tasks, fmt.Sprint("t", i, kinds[random.IntN(len(kinds))]))
			}
			for i := range tasks {
				f.scratch.WriteFile(fmt.Sprint("outcomes-t", i), fmt.Sprintf("%d\n%d\n", random.IntN(14), random.IntN(14)))
			}
			f.applyPlan(fmt.Sprintf("maxParallel: %d\nmaxCycles: %d", 1+random.IntN(3), 1+random.IntN(2)), tasks...)
			run := f.startRun(randomAgent, "--no-wait")
			run.waitForOutput("running")
			f.waitUntil("the run's end", run.hasExited)

			out, code := run.readOutput(), 0
			for name, task := range f.readTasks() {
				if task.Phase != "accepted" {
					code = 1
					f.requireContains(out, task.ShortID+" "+name+" is "+task.Phase+": ")
					f.requireAbsent(out, name+" is "+task.Phase+": \n")
					requireEqual(f, name+" could have gone on", strings.Contains("ready working", task.Phase), false)
				}
			}
			run.requireExit(code)
			f.runFleet(code, "merge", f.root, "--into", "main")
		})
	}
}
