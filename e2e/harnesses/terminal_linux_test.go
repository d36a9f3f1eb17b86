package harnesses_test

import (
	"os"
	"strings"
	"testing"

	"github.com/git-kata/kata/e2e/harnesses/mockmodel"
)

func (f *fixture) waitForPrompt(text string) {
	f.t.Helper()
	f.waitUntil("needs-human with "+text, func() bool {
		metadata := f.readIssue().Metadata
		return metadata["work.attention"] == "needs-human" && strings.Contains(metadata["work.attention_msg"], text)
	})
}

func (f *fixture) waitForAttentionOK() {
	f.t.Helper()
	f.waitUntil("attention to be ok", func() bool { return f.readIssue().Metadata["work.attention"] == "ok" })
}

func TestPermissionPromptNeedsHumanUntilApproved(t *testing.T) {
	forEachCLI(t, func(f *fixture) {
		restrictedStep, path := f.newRestrictedStep(true)
		resume := make(chan struct{})
		f.model.Enqueue(f.listWorkSteps(restrictedStep, func(string) mockmodel.Reply {
			select {
			case <-resume:
			case <-f.t.Context().Done():
			}
			return newToolCall(f.cli.shellTool, "git status")
		})...)
		awaitRun := f.startFleet("--tmux", "--max-attempts", "1")
		if f.cli.name == "copilot" { // It asks about the path first.
			f.waitForPrompt("Allow path access")
			f.runFleet(0, "send", f.ref, "--key", "Enter")
		}
		f.waitForPrompt(f.cli.promptText)
		f.runFleet(0, "send", f.ref, "--key", "Enter")
		f.waitForAttentionOK()
		close(resume)
		awaitRun(0)
		f.assertMerged()
		if _, err := os.Stat(path); err != nil {
			f.t.Errorf("the approved command did not run: %v", err)
		}
	}, "claude", "codex", "gemini", "copilot", "qwen")
}

func TestIdlePromptNeedsHuman(t *testing.T) {
	forEachCLI(t, func(f *fixture) {
		f.model.Enqueue(newStep(mockmodel.Reply{Text: "Shall I continue?"}))
		awaitRun := f.startFleet("--tmux")
		f.waitForPrompt("Shall I continue?")
		f.runFleet(0, "stop")
		awaitRun(1)
		if level := f.readIssue().Metadata["work.attention"]; level == "needs-human" {
			f.t.Error("the prompt's alarm outlived the agent")
		}
	}, "claude", "codex", "gemini")
}

func TestTrustPromptNeedsHuman(t *testing.T) {
	forEachCLI(t, func(f *fixture) {
		for name := range f.cli.files {
			content, _ := os.ReadFile(f.home + "/" + name)
			f.At(f.home).WriteFile(name, strings.ReplaceAll(string(content), f.Dir, f.Dir+"-other"))
		}
		awaitRun := f.startFleet("--tmux")
		f.waitForPrompt("Trust ")
		f.runFleet(0, "stop")
		awaitRun(1)
	}, "claude", "codex", "gemini")
}

func TestInteractiveCodexAgentsHaveTheirOwnEnvironment(t *testing.T) {
	forEachCLI(t, func(f *fixture) {
		otherRef := f.Kata("create", "write another result", "--label", "agent", "--quiet")
		for range 4 { // Each agent makes two requests, in any order.
			f.model.Enqueue(func(request string) mockmodel.Reply {
				if strings.Contains(request, "function_call_output") {
					return mockmodel.Reply{Text: "Finished."}
				}
				return newToolCall(f.cli.shellTool, `kata comment "$KATA_REF" -m "my issue is $KATA_REF"`)
			})
		}
		awaitRun := f.startFleet("--tmux")
		for _, ref := range []string{f.ref, otherRef} {
			f.waitUntil("a comment on "+ref, func() bool { return strings.Contains(f.Kata("show", ref), "my issue is "+ref) })
		}
		f.runFleet(0, "stop")
		awaitRun(1)
	}, "codex")
}

func TestFailedCheckResumesAnInteractiveConversation(t *testing.T) {
	forEachCLI(t, func(f *fixture) {
		const firstTurnText = "The first attempt is over."
		f.model.Enqueue(f.listWorkSteps(f.newShellStep("echo broken > defect.txt && git add defect.txt"))...)
		f.model.Enqueue(newStep(mockmodel.Reply{Text: firstTurnText}), f.readBrief, f.newShellStep(`git rm defect.txt && git commit -m "Remove the defect"`), f.handOff)
		f.runFleet(0, f.listRunArguments("--tmux")...)
		f.assertMerged()
		f.assertContains(f.getLastRequest(), firstTurnText, "Check failed")
	}, "claude")
}
