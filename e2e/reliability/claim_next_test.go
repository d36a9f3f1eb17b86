package reliability

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

// listEvents is the board's events in the order of their commits, each as its type and its issue.
func listEvents(r *katatest.Repo) (list [][2]string) {
	log := r.Git("log", "--reverse", "--format=%(trailers:key=Kata-Issue,key=Kata-Event,valueonly)", "refs/kata/board")
	var ref string
	for line := range strings.Lines(log) {
		if words := strings.Fields(line); len(words) == 1 {
			ref = words[0]
		} else if len(words) == 2 {
			list = append(list, [2]string{words[0], ref})
		}
	}
	return list
}

// drainQueue has 16 agents take issues until none is left, each finishing one before it takes the next.
func drainQueue(t *testing.T, r *katatest.Repo, finish ...string) {
	runConcurrently(16, func(i int) {
		agent := r.With(fmt.Sprint("KATA_AUTHOR=agent-", i))
		// The last agent to finish an issue finds whatever that released.
		for {
			ref := runJSON(t, agent, "claim", "--next").Issue.ShortID
			if ref == "" {
				return
			}
			runJSON(t, agent, append([]string{finish[0], ref}, finish[1:]...)...)
		}
	})
}

func TestConcurrentClaimNextReturnsDistinctUnblockedIssues(t *testing.T) {
	t.Parallel()
	const issues, roots = 200, 24
	r := katatest.NewRepo(t)
	var beads strings.Builder
	for i := range issues {
		var links []string
		for _, blocker := range []int{i - roots, i / 9} {
			if i >= roots {
				links = append(links, fmt.Sprintf(`{"issue_id":"bd-%d","depends_on_id":"bd-%d","type":"blocks"}`, i, blocker))
			}
		}
		fmt.Fprintf(&beads, `{"id":"bd-%d","title":"issue %[1]d","status":"open","issue_type":"task","priority":%d,"created_at":"2024-01-01T00:00:00Z","dependencies":[%s]}`+"\n",
			i, i%5, strings.Join(links, ","))
	}
	r.WriteFile("issues.jsonl", beads.String())
	r.Kata("import", "issues.jsonl")
	drainQueue(t, r, "close", "--wontfix", "-m", "only a drill")

	var all struct {
		Issues []struct {
			issue
			BlockedBy []issue `json:"blocked_by"`
		}
	}
	requireNoError(t, json.Unmarshal([]byte(r.Kata("list", "--status=all", "--limit=0", "--json")), &all))
	blockers, linked := map[string][]issue{}, 0
	for _, is := range all.Issues {
		blockers[is.ShortID], linked = is.BlockedBy, linked+min(len(is.BlockedBy), 1)
	}
	assertEqual(t, "blocked issues", linked, issues-roots)
	claimed, closed := map[string]bool{}, map[string]bool{}
	for _, e := range listEvents(r) {
		kind, ref := e[0], e[1]
		if closed[ref] = closed[ref] || kind == "issue.closed"; kind != "issue.assigned" {
			continue
		}
		assertEqual(t, ref+" was claimed before", claimed[ref], false)
		claimed[ref] = true
		for _, blocker := range blockers[ref] {
			assertEqual(t, "the blocker of "+ref+" was closed", closed[blocker.ShortID], true)
		}
	}
	assertEqual(t, "issues claimed", len(claimed), issues)
}

func TestConcurrentAgentsRespectPlanLimits(t *testing.T) {
	t.Parallel()
	const tasks, paths = 42, 7
	r := katatest.NewRepo(t)
	plan := "goal: Race.\nrootSlug: race\ntasks:\n"
	for i := range tasks {
		plan += fmt.Sprintf("- {name: t%d, scopedGoal: Work., pathsAllowed: [p%d]}\n", i, i/(tasks/paths))
	}
	r.WriteFile("plan.yaml", plan)
	var applied struct{ Tasks map[string]string }
	requireNoError(t, json.Unmarshal([]byte(r.Kata("plan", "apply", "plan.yaml", "--json")), &applied))
	path := map[string]int{}
	for i := range tasks {
		path[applied.Tasks[fmt.Sprint("t", i)]] = i / (tasks / paths)
	}
	drainQueue(t, r, "handoff", "--status=success", "-m", "written")

	busy, started := map[int]bool{}, 0
	for _, e := range listEvents(r) {
		switch p := path[e[1]]; e[0] {
		case "issue.assigned":
			assertEqual(t, "another writer was on the path", busy[p], false)
			busy[p], started = true, started+1
			assertEqual(t, "at most five at work", len(busy) <= 5, true)
		case "issue.handed_off":
			delete(busy, p)
		}
	}
	assertEqual(t, "attempts", started, tasks)
}
