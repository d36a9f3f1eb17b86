package e2e_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

// listPreconditions maps a command prefix to the setup commands that it requires.
func listPreconditions() map[string]string {
	return map[string]string{
		"kata wait <ref>":   "kata meta set <ref> work.attention stuck work.attention_msg why",
		"kata wait --under": `kata edit <other> --parent <ref> && kata ask <other> -m why`,
		"kata ask":          "{ kata wait <ref> --until question --timeout 1m && kata answer <ref> -m yes & }",
		"kata answer":       "kata ask <ref> -m why",
		"kata handoff":      "kata claim <ref>",
		"kata verdict":      "kata claim <ref> --as agent-a && kata handoff <ref> --as agent-a --status success -m works",
		"kata retry":        "kata claim <task> && kata handoff <task> --status blocked -m why",
	}
}

func TestEveryCommandInTheBriefingRuns(t *testing.T) {
	guide := katatest.NewDir(t).Kata("quickstart")
	if briefing := katatest.NewDir(t).Kata("quickstart", "--format", "contract"); !strings.HasPrefix(guide, briefing) {
		t.Fatal("the guide does not start with the briefing")
	}
	commands := regexp.MustCompile("`(kata [^`]+)`").FindAllStringSubmatch(guide, -1)
	if len(commands) < 20 {
		t.Fatalf("found only %d commands", len(commands))
	}
	for _, match := range commands {
		script := match[1]
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			r, ref := newRepoWithIssue(t)
			for start, before := range listPreconditions() {
				if strings.HasPrefix(match[1], start) {
					script = before + " && " + script
				}
			}
			if strings.Contains(script, "sync") {
				r.Remote()
			}
			r.WriteFile("some-file", `{"goal": "export widgets", "rootSlug": "export", "tasks": [{"name": "encoder", "scopedGoal": "write it"}]}`)
			const task = "$(kata plan apply <file> --json | jq -r .tasks.encoder)"
			script = strings.NewReplacer("<task>", task, "<ref>", ref, "<other>", r.Kata("create", "port the emitter", "--quiet")).Replace(script)
			script = regexp.MustCompile(`<([a-z ]+)>`).ReplaceAllString(script, "some-$1")
			if actual := r.Run(r.Program("sh", "-c", script)); actual.Code != 0 {
				t.Errorf("%s: %+v", script, actual)
			}
		})
	}
}
