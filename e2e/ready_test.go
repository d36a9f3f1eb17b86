package e2e_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/katatest"
)

// graphNode is an issue of a random graph. Its links are indexes of earlier nodes, or -1.
type graphNode struct {
	parent, blocker                    int
	isClosed, isHeld, isScheduledLater bool
}

type graph []graphNode

func formatNodeTitle(index int) string { return fmt.Sprintf("node-%02d", index) }

// generateGraph returns a graph that has no deadlock and no open child of a closed parent.
func generateGraph(random *rand.Rand, size int) (g graph) {
	for index := range size {
		node := graphNode{parent: -1, blocker: -1, isClosed: random.IntN(5) == 0, isHeld: random.IntN(10) == 0, isScheduledLater: random.IntN(10) == 0}
		if index > 0 && random.IntN(3) > 0 {
			node.parent = random.IntN(index)
			node.isClosed = node.isClosed || g[node.parent].isClosed
		}
		// A blocker is in a tree with an earlier root, so that no link leads back.
		if g = append(g, node); random.IntN(3) == 0 {
			if blocker := random.IntN(index + 1); g.findRoot(blocker) < g.findRoot(index) {
				g[index].blocker = blocker
			}
		}
	}
	return g
}

func (g graph) findRoot(index int) int {
	if g[index].parent < 0 {
		return index
	}
	return g.findRoot(g[index].parent)
}

func (g graph) isRestricted(index int) bool {
	node := g[index]
	return node.isHeld || node.isScheduledLater || node.blocker >= 0 && !g[node.blocker].isClosed || node.parent >= 0 && g.isRestricted(node.parent)
}

func (g graph) listReady() (titles []string) {
	for index, node := range g {
		hasOpenChild := slices.ContainsFunc(g, func(child graphNode) bool { return child.parent == index && !child.isClosed })
		if !node.isClosed && !hasOpenChild && !g.isRestricted(index) {
			titles = append(titles, formatNodeTitle(index))
		}
	}
	return titles
}

// createBoard makes the graph's issues, whose refs are "n-" and the index.
func (g graph) createBoard(t *testing.T) *katatest.Repo {
	var lines strings.Builder
	var heldRefs []string
	for index, node := range g {
		var links []string
		for kind, other := range map[string]int{"parent-child": node.parent, "blocks": node.blocker} {
			if other >= 0 {
				links = append(links, fmt.Sprintf(`{"depends_on_id": "n-%d", "type": %q}`, other, kind))
			}
		}
		fmt.Fprintf(&lines, `{"id": "n-%d", "title": %q, "status": %q, "defer_until": %q, "created_at": "2020-01-01T00:00:%02dZ", "dependencies": [%s]}`+"\n",
			index, formatNodeTitle(index), map[bool]string{false: "open", true: "closed"}[node.isClosed],
			map[bool]string{false: "2020-01-02T00:00:00Z", true: "2999-01-01T00:00:00Z"}[node.isScheduledLater], index, strings.Join(links, ","))
		if node.isHeld && !node.isClosed {
			heldRefs = append(heldRefs, fmt.Sprint("n-", index))
		}
	}
	r := katatest.NewRepo(t)
	if result := runWithStdin(r, lines.String(), "import", "-"); result.Code != 0 {
		t.Fatal(result)
	}
	if heldRefs != nil {
		r.Kata(append([]string{"hold", "-m", "Not yet."}, heldRefs...)...)
	}
	return r
}

func findNodeTitles(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`node-\d\d`).FindAllString(text, -1))))
}

func fetchDashboardPage(t *testing.T, url string) string {
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	return string(page)
}

func TestAllFrontEndsAgreeOnWhatIsReady(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		g := generateGraph(rand.New(rand.NewPCG(seed, 1)), 20)
		expected := g.listReady()
		if len(expected) < 2 || len(expected) > 12 {
			t.Fatalf("seed %d has %d ready issues, which tests too little", seed, len(expected))
		}
		assertReady := func(t *testing.T, frontEnd, output string) {
			t.Helper()
			if actual := findNodeTitles(output); !slices.Equal(actual, expected) {
				t.Errorf("%s: actual %v, expected %v", frontEnd, actual, expected)
			}
		}
		t.Run(fmt.Sprint("commands/", seed), func(t *testing.T) {
			r := g.createBoard(t)
			assertReady(t, "ready", r.Kata("ready", "--agent"))
			assertReady(t, "is:ready", r.Kata("list", "--query", "is:ready", "--agent"))
			assertReady(t, "MCP", connectMCP(t, r).callTool("list", `{"ready": true, "limit": 0}`).queryJSON(`[.issues[].title]`))

			server := r.Command("ui", "--json")
			url := decodeJSON[struct{ URL string }](t, startCommand(t, server).readLine()).URL
			defer func() { _ = server.Process.Kill() }()
			assertReady(t, "the dashboard's list", fetchDashboardPage(t, url+"issues?q=is:ready"))
			assertReady(t, "the dashboard's lane", fetchDashboardPage(t, url+"issues?lane=ready"))

			for index := range g {
				shown := decodeJSON[struct {
					Issue struct {
						Ready  bool
						Reason string `json:"not_ready_reason"`
					}
				}](t, r.Kata("show", fmt.Sprint("n-", index), "--json")).Issue
				if shown.Ready != slices.Contains(expected, formatNodeTitle(index)) || shown.Ready != (shown.Reason == "") {
					t.Errorf("show of node %d: %+v", index, shown)
				}
			}
			// The issues have equal priorities, so they come oldest first. Every other claim goes through the waiting path.
			for index, title := range append(slices.Clip(expected), "") {
				claim := []string{"claim", "--next", "--agent"}
				if index%2 == 0 && title != "" {
					claim = append(claim, "--wait", "--timeout", "1m")
				}
				next, claimed := findNodeTitles(r.Kata("next", "--agent")), findNodeTitles(r.Kata(claim...))
				if strings.Join(next, "") != title || strings.Join(claimed, "") != title {
					t.Fatalf("next gave %v and claim --next %v, expected %q", next, claimed, title)
				}
			}
		})
		t.Run(fmt.Sprint("fleet/", seed), func(t *testing.T) {
			r := g.createBoard(t)
			// A blocked handoff releases nothing, so the run starts exactly the issues that are ready now.
			result := r.Run(r.Program(filepath.Join(katatest.Bin(t), "kata-fleet"), "run", "--query", "is:open", "--no-wait", "--agent", `kata handoff "$KATA_REF" --status blocked -m "Cannot go on."`))
			if assertReady(t, "the fleet", r.Kata("list", "--query", "is:task", "--agent")); t.Failed() {
				t.Log(result)
			}
		})
		t.Run(fmt.Sprint("terminal/", seed), func(t *testing.T) {
			p := openPane(t, g.createBoard(t), "kata tui")
			p.waitForText("node-")
			p.pressKeys("2", "f")
			var screen string
			for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && !slices.Equal(findNodeTitles(screen), expected); time.Sleep(20 * time.Millisecond) {
				screen = p.runTmux("capture-pane", "-p")
			}
			assertReady(t, "the terminal UI", screen)
		})
	}
}
