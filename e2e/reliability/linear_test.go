package reliability

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/git-kata/kata/internal/katatest"
)

// state is what the model knows of an issue.
type state struct {
	owner, value string
	revision     int
}

// call is one command: claim, release, set (guarded by revision), show or list.
type call struct {
	verb, actor, value string
	revision           int
}

// callResult is a command's exit code, and on success the issue as it reported it.
type callResult struct {
	code int
	state
}

// applyCall is the specification: what a call does when it runs alone.
func (s state) applyCall(c call) callResult {
	const conflict, staleRevision = 5, 6
	switch {
	case c.verb == "claim" && s.owner == "":
		return callResult{state: state{c.actor, s.value, s.revision + 1}}
	case (c.verb == "claim" || c.verb == "release") && s.owner != c.actor:
		return callResult{code: conflict}
	case c.verb == "release":
		return callResult{state: state{"", s.value, s.revision + 1}}
	case c.verb == "set" && c.revision != s.revision:
		return callResult{code: staleRevision}
	case c.verb == "set":
		return callResult{state: state{s.owner, c.value, s.revision + 1}}
	default:
		return callResult{state: s}
	}
}

func isLinearizable(history []porcupine.Operation) bool {
	return porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return state{revision: 1} },
		Step: func(before, input, output any) (bool, any) {
			expected := before.(state).applyCall(input.(call))
			if expected.code != 0 {
				return output == expected, before
			}
			return output == expected, expected.state
		},
	}, history)
}

func (c call) runCommand(t *testing.T, r *katatest.Repo, ref string) callResult {
	args := map[string][]string{
		"claim":   {"claim", ref},
		"release": {"unassign", ref, "--expect-owner", c.actor},
		"set":     {"meta", "set", ref, "value", c.value, "--if-match", strconv.Itoa(c.revision)},
		"show":    {"show", ref},
		"list":    {"list"},
	}[c.verb]
	result := r.Try(append(args, "--json", "--as", c.actor)...)
	if result.Code != 0 {
		return callResult{code: result.Code}
	}
	output := decodeOutput(t, result.Stdout)
	is := append(output.Issues, output.Issue)[0]
	return callResult{state: state{is.Owner, is.Metadata["value"], is.Revision}}
}

func TestClaimsGuardedWritesAndReadsAreLinearizable(t *testing.T) {
	runOnEveryRefFormat(t, func(t *testing.T, r *katatest.Repo) {
		trees, ref := addWorktrees(r), createIssue(r, "contested")
		stop := startLoop(func() { r.Run(r.Program("git", "pack-refs", "--all")) })
		var clock atomic.Int64
		histories := make([][]porcupine.Operation, 6)
		runConcurrently(len(histories), func(client int) {
			random, seen := rand.New(rand.NewPCG(1, uint64(client))), 1
			for n := range 40 {
				verb := []string{"claim", "release", "set", "set", "show", "list"}[random.IntN(6)]
				c := call{verb: verb, actor: fmt.Sprint("agent-", client), value: fmt.Sprint(client, "-", n), revision: seen}
				start := clock.Add(1)
				actual := c.runCommand(t, trees[client%4], ref)
				histories[client] = append(histories[client], porcupine.Operation{ClientId: client, Input: c, Call: start, Output: actual, Return: clock.Add(1)})
				seen = max(seen, actual.revision)
			}
		})
		stop()
		history := slices.Concat(histories...)
		if !isLinearizable(history) {
			t.Fatalf("no order of these commands explains their answers:\n%+v", history)
		}

		// The check is effective: it rejects one stale read at the end.
		stale := porcupine.Operation{Input: call{verb: "show"}, Call: clock.Add(1), Output: callResult{state: state{revision: 1}}, Return: clock.Add(1)}
		assertEqual(t, "a stale read passes", isLinearizable(append(history, stale)), false)
	})
}
