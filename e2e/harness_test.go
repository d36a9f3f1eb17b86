package e2e_test

import (
	"encoding/json"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/katatest"
)

// fakeHarness simulates a harness from its documentation, independently of how kata writes settings.
type fakeHarness struct {
	settings     string
	start, end   string // the names of its events
	exactMatcher bool
	// payloads are sent with DIR and TRIGGER filled in.
	startPayload, endPayload string
	// The triggers that it sends, as "end:reason" or "start:source", at each turn of a session.
	compact, clear, resume, fork, exits string
	briefsOnCompaction                  bool
}

func listFakeHarnesses() map[string]fakeHarness {
	const common = `{"session_id":"0198c5f2","transcript_path":"/tmp/0198c5f2.jsonl","cwd":DIR,`
	const cursor = `{"conversation_id":"c1","generation_id":"g1","model":"auto","cursor_version":"2.4.0","workspace_roots":[DIR],` +
		`"user_email":null,"transcript_path":null,"session_id":"c1","is_background_agent":false,`
	return map[string]fakeHarness{
		"claude": {
			settings: ".claude/settings.json", start: "SessionStart", end: "SessionEnd",
			startPayload: common + `"hook_event_name":"SessionStart","source":TRIGGER}`,
			endPayload:   common + `"hook_event_name":"SessionEnd","reason":TRIGGER}`,
			compact:      "start:compact", clear: "end:clear start:clear", resume: "end:resume start:resume", fork: "start:fork",
			exits: "end:prompt_input_exit end:logout end:bypass_permissions_disabled end:other", briefsOnCompaction: true,
		},
		"codex": {
			settings: ".codex/hooks.json", start: "SessionStart", end: "SessionEnd",
			startPayload: common + `"hook_event_name":"SessionStart","model":"codex","permission_mode":"default","source":TRIGGER}`,
			endPayload:   common + `"hook_event_name":"SessionEnd","reason":TRIGGER}`,
			compact:      "start:compact", clear: "start:clear", resume: "start:resume", fork: "start:fork",
			exits: "end:other", briefsOnCompaction: true,
		},
		"gemini": {
			settings: ".gemini/settings.json", start: "SessionStart", end: "SessionEnd", exactMatcher: true,
			startPayload: common + `"hook_event_name":"SessionStart","timestamp":"2026-01-02T03:04:05Z","source":TRIGGER}`,
			endPayload:   common + `"hook_event_name":"SessionEnd","timestamp":"2026-01-02T03:04:05Z","reason":TRIGGER}`,
			clear:        "end:clear start:clear", resume: "start:resume",
			exits: "end:exit end:logout end:prompt_input_exit end:other",
		},
		"cursor": {
			settings: ".cursor/hooks.json", start: "sessionStart", end: "sessionEnd",
			startPayload: cursor + `"hook_event_name":"sessionStart","composer_mode":"agent"}`,
			endPayload:   cursor + `"hook_event_name":"sessionEnd","reason":TRIGGER,"duration_ms":45000,"final_status":"completed"}`,
			clear:        "start:new",
			exits:        "end:completed end:aborted end:error end:window_close end:user_close",
		},
	}
}

// listHookCommands reads the settings, and returns what the harness would run.
func (h fakeHarness) listHookCommands(t *testing.T, r *katatest.Repo, event, trigger string) []string {
	t.Helper()
	var settings struct {
		Hooks map[string][]struct {
			Matcher, Command string
			Hooks            []struct{ Type, Command string }
		}
	}
	data, err := os.ReadFile(filepath.Join(r.Dir, h.settings))
	if err == nil {
		err = json.Unmarshal(data, &settings)
	}
	if err != nil {
		t.Fatal(err)
	}
	var commands []string
	for _, group := range settings.Hooks[event] {
		matches := regexp.MustCompile(group.Matcher).MatchString(trigger)
		if h.exactMatcher {
			matches = group.Matcher == "" || group.Matcher == trigger
		}
		if matches && group.Command != "" {
			commands = append(commands, group.Command)
		}
		for _, hook := range group.Hooks {
			if matches && hook.Type == "command" {
				commands = append(commands, hook.Command)
			}
		}
	}
	return commands
}

// runHooks runs the hooks for one trigger, and returns the context that they give the agent.
func (h fakeHarness) runHooks(t *testing.T, r *katatest.Repo, step string) (context string) {
	t.Helper()
	phase, trigger, _ := strings.Cut(step, ":")
	event, payload := h.start, h.startPayload
	if phase == "end" {
		event, payload = h.end, h.endPayload
	}
	dir, _ := json.Marshal(r.Dir)
	payload = strings.NewReplacer("DIR", string(dir), "TRIGGER", `"`+trigger+`"`).Replace(payload)
	for _, command := range h.listHookCommands(t, r, event, trigger) {
		cmd := r.Program("sh", "-c", command)
		cmd.Stdin = strings.NewReader(payload)
		result := r.Run(cmd)
		if result.Code != 0 || result.Stderr != "" {
			t.Fatalf("%s on %s: %+v", command, step, result)
		}
		if result.Stdout != "" {
			context += h.parseContext(t, result.Stdout)
		}
	}
	return context
}

func (h fakeHarness) parseContext(t *testing.T, stdout string) string {
	t.Helper()
	var reply struct {
		Cursor   string `json:"additional_context"`
		Specific struct {
			HookEventName, AdditionalContext string
		} `json:"hookSpecificOutput"`
	}
	if err := json.Unmarshal([]byte(stdout), &reply); err != nil {
		t.Fatalf("%v: %s", err, stdout)
	}
	if h.start == "sessionStart" {
		return reply.Cursor
	}
	if reply.Specific.HookEventName != h.start {
		t.Fatalf("the reply is for another event: %s", stdout)
	}
	return reply.Specific.AdditionalContext
}

// newRepoWithIssue makes a repository with one issue, which KATA_REF names.
func newRepoWithIssue(t *testing.T, initArgs ...string) (*katatest.Repo, string) {
	t.Helper()
	r := katatest.NewRepo(t)
	r.Kata(append([]string{"init"}, initArgs...)...)
	ref := r.Kata("create", "port the parser", "--quiet")
	return r.With("KATA_REF=" + ref), ref
}

func assertAttention(t *testing.T, r *katatest.Repo, ref, expected, when string) {
	t.Helper()
	if actual := r.Kata("meta", "get", ref, "work.attention"); actual != expected {
		t.Fatalf("after %s, attention is %q, expected %q", when, actual, expected)
	}
}

func TestHooksUpdateAttentionInEveryHarness(t *testing.T) {
	for name, h := range listFakeHarnesses() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, ref := newRepoWithIssue(t, "--with-agent-hooks", name)
			briefing := r.Kata("quickstart", "--format", "contract") + "\n"
			begin := func(step string) {
				t.Helper()
				if actual := h.runHooks(t, r, step); actual != briefing {
					t.Fatalf("on %s the agent received %q", step, actual)
				}
				assertAttention(t, r, ref, "ok", step)
			}
			begin("start:startup")

			r.Kata("meta", "set", ref, "work.attention", "stuck")
			for step := range strings.FieldsSeq(h.compact) {
				if briefed := h.runHooks(t, r, step) == briefing; briefed != h.briefsOnCompaction {
					t.Errorf("briefed on compaction: %v", briefed)
				}
			}
			assertAttention(t, r, ref, "stuck", "compaction")
			h.runHooks(t, r, strings.Fields(h.exits)[0])
			assertAttention(t, r, ref, "stuck", "an exit while stuck")
			begin("start:resume")

			for step := range strings.FieldsSeq(h.clear + " " + h.resume + " " + h.fork) {
				if strings.HasPrefix(step, "end:") {
					h.runHooks(t, r, step)
					assertAttention(t, r, ref, "ok", step)
					continue
				}
				r.Kata("meta", "set", ref, "work.attention", "needs-human")
				begin(step)
			}

			for step := range strings.FieldsSeq(h.exits) {
				begin("start:resume")
				wait := r.Worktree(strings.TrimPrefix(step, "end:")).Command("wait", ref, "--until", "attention", "--timeout", "1m")
				woken := make(chan katatest.Result)
				go func() { woken <- r.Run(wait) }()
				h.runHooks(t, r, step)
				if actual := <-woken; actual.Code != 0 || !strings.Contains(actual.Stdout, "needs-human") || !strings.Contains(actual.Stdout, "session ended without hand-off") {
					t.Fatalf("the coordinator, after %s: %+v", step, actual)
				}
			}
		})
	}
}

func TestDelayedEndOfReplacedSessionIsIgnored(t *testing.T) {
	for _, name := range []string{"codex", "cursor"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, ref := newRepoWithIssue(t, "--with-agent-hooks", name)
			old := listFakeHarnesses()[name]
			next, renamed := old, strings.NewReplacer(`"session_id":"`, `"session_id":"next-`)
			next.startPayload, next.endPayload = renamed.Replace(old.startPayload), renamed.Replace(old.endPayload)
			exit := strings.Fields(old.exits)[0]

			old.runHooks(t, r, "start:startup")
			next.runHooks(t, r, old.clear)
			old.runHooks(t, r, exit)
			assertAttention(t, r, ref, "ok", "the end of the old session")
			next.runHooks(t, r, exit)
			assertAttention(t, r, ref, "needs-human", "the end of the new session")

			// After the newer session ends, the older session's end applies again.
			r.Kata("meta", "set", ref, "work.attention", "ok")
			old.runHooks(t, r, exit)
			assertAttention(t, r, ref, "needs-human", "the end of the only session")
		})
	}
}

// A harness stops the agent only for a hook that exits 2.
func TestSessionsAndCommitsWorkWithoutKataOnThePath(t *testing.T) {
	r, _ := newRepoWithIssue(t, "--with-agent-hooks", "claude,codex,gemini,cursor")
	for name, h := range listFakeHarnesses() {
		for _, command := range h.listHookCommands(t, r, h.start, "startup") {
			if actual := r.Run(r.Program("sh", "-c", "PATH=/nowhere; "+command)); actual.Code != 127 {
				t.Errorf("%s: %s: %+v", name, command, actual)
			}
		}
	}
	bare := r.With("PATH=" + os.Getenv("PATH"))
	bare.Git("add", ".")
	bare.Git("commit", "--message=Add the hooks")
}

func TestDocumentedWrapperKeepsTheStatusAndRaisesAttention(t *testing.T) {
	page, err := os.ReadFile("../docs/agents.md")
	if err != nil {
		t.Fatal(err)
	}
	wrapper := regexp.MustCompile("(?s)```sh\n(#!/bin/sh.*?)```").FindSubmatch(page)
	if wrapper == nil {
		t.Fatal("the page has no wrapper")
	}
	r, ref := newRepoWithIssue(t)
	r.WriteFile("with-kata", string(wrapper[1]))
	// Under nohup the wrapper would inherit an ignored SIGHUP, which no shell can trap.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	for agent, expected := range map[string]int{"exit 0": 0, "exit 3": 3, "kill -KILL $$": 137, "kill -TERM $PPID": 143, "kill -HUP $PPID": 129} {
		actual := r.Run(r.Program("sh", "with-kata", ref, "sh", "-c", `kata meta get "$KATA_REF" work.attention; `+agent))
		if actual.Code != expected || actual.Stdout != "ok\n" {
			t.Errorf("%s: %+v", agent, actual)
		}
		assertAttention(t, r, ref, "needs-human", agent)
	}
}

func TestHookTimesOutOnLockedBoardAndDoctorReportsIt(t *testing.T) {
	t.Parallel()
	r, ref := newRepoWithIssue(t)
	r.Kata("attention-hook", "start")
	store, err := gitstore.Open(r.Dir, r.Env)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	lock, err := store.Lock(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if actual := r.Try("attention-hook", "end"); actual != (katatest.Result{}) {
		t.Errorf("the hook: %+v", actual)
	}
	lock.Release()
	if actual := r.Try("doctor"); actual.Code != 1 || !strings.Contains(actual.Stdout, "kept the board busy") {
		t.Errorf("doctor: %+v", actual)
	}
	r.Kata("attention-hook", "end")
	assertAttention(t, r, ref, "needs-human", "a second try")
	r.Kata("doctor")
}
