package harnesses_test

import (
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/git-kata/kata/e2e/harnesses/mockmodel"
)

func TestIssueGoesFromBriefToMergeWithNoDenial(t *testing.T) {
	forEachCLI(t, func(f *fixture) {
		// Qwen Code would wait for an approval of the project's server, so its own settings list one.
		f.Kata("init", "--with-agent-hooks", f.cli.name, "--with-mcp="+strconv.FormatBool(f.cli.name != "qwen"))
		f.commitAll()
		f.model.Enqueue(f.listWorkSteps(
			f.newShellStep(`kata comment "$KATA_REF" -m "from the shell"`),
			newStep(newToolCall(f.cli.commentTool, f.ref, "from the server")),
			f.newShellStep("git restore notes.txt && git checkout -- notes.txt && git status --short"),
			f.newShellStep("sh check.sh"),
		)...)
		// These are set when the fleet is started from inside an agent.
		f.Repo = f.With("CLAUDECODE=1", "CLAUDE_PROJECT_DIR="+f.home, "CODEX_THREAD_ID=1", "GEMINI_CLI=1")
		f.runFleet(0, f.listRunArguments("--max-attempts", "1")...)
		f.assertMerged()
		f.assertUsageEqualsModelCount()

		log := f.runFleet(0, "logs", f.ref)
		f.assertContains(log, "kata handoff "+f.ref, "Finished.")
		if strings.Contains(log, "denied") || strings.Contains(log, "\n{\"type\"") {
			f.t.Error("the log has a denial or a raw event")
		}
		for _, comment := range []string{"from the shell", "from the server"} {
			f.findLastMatch(`(worker-\S+) +comment: `+comment, f.Kata("history", f.ref))
		}
		if f.cli.name != "codex" && f.cli.name != "qwen" { // These run a hook only after an interactive approval.
			f.assertContains(f.model.ListRequests()[0], "Your issue is "+f.ref)
		}
	})
}

func TestOutageSpendsNoAttempt(t *testing.T) {
	forEachCLI(t, func(f *fixture) {
		reply := mockmodel.Reply{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"1"}}}
		f.model.SetOutage(&reply)
		f.model.Enqueue(f.listWorkSteps()...)
		awaitRun := f.startFleet("--max-attempts", "1")
		f.waitUntil("the refund", func() bool { return strings.Contains(f.Kata("history", f.ref), "as released") })
		f.model.SetOutage(nil)
		f.assertContains(awaitRun(0), "paused: "+f.cli.name, "rate-limit")
		f.assertMerged()
		f.assertUsageEqualsModelCount()
	}, "claude", "codex", "gemini", "opencode", "copilot") // Qwen Code retries a 429 for many minutes before it exits.
}

func TestServerErrorSpendsNoAttempt(t *testing.T) {
	forEachCLI(t, func(f *fixture) {
		f.model.Enqueue(f.readBrief, newStep(mockmodel.Reply{Status: http.StatusInternalServerError}))
		f.model.Enqueue(f.listWorkSteps()...)
		f.assertContains(f.runFleet(0, f.listRunArguments("--max-attempts", "1")...), "paused: "+f.cli.name, "(unavailable)")
		f.assertMerged()
		f.assertUsageEqualsModelCount()
	}, "claude", "codex", "gemini")
}

func TestAnswerResumesTheConversation(t *testing.T) {
	forEachCLI(t, func(f *fixture) {
		const firstTurnText = "I stop until the answer comes."
		f.model.Enqueue(f.readBrief, f.newShellStep(`kata ask `+f.ref+` -m "which format?"`), newStep(mockmodel.Reply{Text: firstTurnText}))
		f.runFleet(1, f.listRunArguments("--max-attempts", "1", "--no-wait")...)
		f.Kata("answer", f.ref, "-m", "use plain text")
		f.model.Enqueue(f.listWorkSteps()...)
		f.runFleet(0, f.listRunArguments("--max-attempts", "1", "--no-wait")...)
		f.assertMerged()
		f.assertContains(f.getLastRequest(), firstTurnText, "use plain text")
		f.assertUsageEqualsModelCount()
	})
}

func TestDenialIsInTheLogAndInTheNextBrief(t *testing.T) {
	forEachCLI(t, func(f *fixture) {
		restrictedStep, path := f.newRestrictedStep(false)
		f.model.Enqueue(restrictedStep)
		f.runFleet(1, f.listRunArguments("--max-attempts", "1", "--no-wait")...)
		if _, err := os.Stat(path); err == nil {
			f.t.Error("the command ran without approval")
		}
		f.findLastMatch(`(?m)^denied: .*(cp notes.txt)`, f.runFleet(0, "logs", f.ref))
		f.findLastMatch(`denied.*(cp notes.txt)`, f.Kata("brief", f.ref))
	})
}

func TestUsersDenyRulePrevails(t *testing.T) {
	forEachCLI(t, func(f *fixture) {
		f.At(f.home).WriteFile(".claude/settings.json", `{"permissions":{"deny":["Bash(kata comment:*)"]}}`)
		f.At(f.home).WriteFile(".gemini/policies/mine.toml", "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'kata comment'\ndecision = 'deny'\npriority = 1\n")
		f.model.Enqueue(f.newShellStep(`kata comment "$KATA_REF" -m forbidden`))
		f.runFleet(1, f.listRunArguments("--max-attempts", "1", "--no-wait")...)
		f.assertContains(f.runFleet(0, "logs", f.ref), "denied: kata comment")
	}, "claude", "gemini")
}

func TestUntrustedRepositoryStopsTheRun(t *testing.T) {
	forEachCLI(t, func(f *fixture) {
		f.At(f.home).WriteFile(".gemini/trustedFolders.json", "{}")
		f.assertContains(f.runFleet(7, f.listRunArguments("--max-attempts", "1")...), "not running in a trusted directory", "attempt is not spent")
	}, "gemini")
}
