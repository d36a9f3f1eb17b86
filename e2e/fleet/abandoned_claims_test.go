//go:build !windows

package fleet_test

import "testing"

func TestAgentsOtherClaimsAreFlaggedAtItsEnd(t *testing.T) {
	f := newFixture(t)
	f.createAgentIssues("a")
	other := f.Kata("create", "outside the selection", "--quiet")
	f.runBacklog(0, "kata claim "+other+"; work")
	requireEqual(f, "the other issue's attention", f.Kata("meta", "get", other, "work.attention"), "needs-human")
}

func TestUnusableHarnessOptionsAreRefused(t *testing.T) {
	f := newFixture(t)
	f.createAgentIssues("a")
	f.requireContains(f.runBacklog(2, "work", "--agent-flags=--verbose"), "needs --agent to name a harness")
	f.requireContains(f.runBacklog(3, "work", "--allow", "go *"), "is not a command prefix")
}
