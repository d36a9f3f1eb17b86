//go:build !windows

package fleet_test

import (
	"encoding/json"
	"syscall"
)

// task is an element of kata tree --json.
type task struct {
	ShortID  string `json:"short_id"`
	Phase    string
	Metadata map[string]any
	Task     struct {
		Name  string
		Spent int `json:"attempts_spent"`
	}
	Attempt struct{ UID, Actor string }
	Handoff struct{ Commit, Actor string }
}

func (f *fixture) readTasks() map[string]task {
	var tree struct{ Tasks []task }
	f.requireNoError(json.Unmarshal([]byte(f.Kata("tree", f.root, "--json")), &tree))
	byName := map[string]task{}
	for _, t := range tree.Tasks {
		byName[t.Task.Name] = t
	}
	return byName
}

func (f *fixture) requirePhase(name, expected string, spent int) {
	f.t.Helper()
	t := f.readTasks()[name]
	requireEqual(f, "the phase of "+name, t.Phase, expected)
	requireEqual(f, "the attempts spent on "+name, t.Task.Spent, spent)
}

// agent is an element of kata-fleet ls --json.
type agent struct {
	Name, Branch, Worktree, Log string
	Running                     bool
	Group                       int `json:"process_group"`
}

func (f *fixture) readAgents() map[string]agent {
	var list struct{ Agents []agent }
	f.requireNoError(json.Unmarshal([]byte(f.runFleet(0, "ls", "--json")), &list))
	byName := map[string]agent{}
	for _, a := range list.Agents {
		byName[a.Name] = a
	}
	return byName
}

// killAgent kills the processes of an agent that the test's own run started.
func (f *fixture) killAgent(name string) {
	group := 0
	f.waitUntil("the process group of "+name, func() bool {
		group = f.readAgents()[name].Group
		return group > 1
	})
	f.requireNoError(syscall.Kill(-group, syscall.SIGKILL))
}
