//go:build !windows

package fleet_test

import (
	"strings"
	"testing"
)

// withScriptedClaude installs a claude that runs script, and then prints a result that costs $2 and 150 tokens.
func (f *fixture) withScriptedClaude(script string) *fixture {
	return f.withProgram("claude", f.buildAgent(`
		session=$(printf '%s\n' "$@" | sed -n 's/^--resume=//p')
		[ -z "$session" ] || note resume "$session"
		session=${session:-$KATA_TASK-$(count start "$KATA_TASK")}
		note launch "$session"
		turns=$(count launch "$session")
		echo '{"type":"system","subtype":"init","session_id":"'$session'"}'
		echo '{"type":"assistant","message":{"content":[{"type":"text","text":"thinking about '$KATA_TASK'"}]}}'
		`+script+`
		echo '{"type":"result","subtype":"success","session_id":"'$session'","total_cost_usd":'$((2 * turns))',
			"modelUsage":{"model":{"inputTokens":'$((100 * turns))',"outputTokens":'$((50 * turns))'}}}' | tr -d '\n\t'; echo`))
}

func (f *fixture) runClaude(code int, flags ...string) string {
	f.t.Helper()
	return f.runFleet(code, append([]string{"run", "--query", "label:agent", "--agent", "claude"}, flags...)...)
}

func TestOutagePausesCommandAndSpendsNoAttempt(t *testing.T) {
	f := newFixture(t)
	f.createAgentIssues("a", "b", "c", "d")
	out := f.runBacklog(0, `[ "$(count start "$KATA_TASK")" -gt 1 ] || exit 75; work`, "--max-attempts", "1")
	f.requireContains(out, "paused: the worker's command is unavailable")
	f.requireIssuePhase("d", "accepted", 1)
}

func TestRateLimitAnswerAndFailedCheckResumeConversation(t *testing.T) {
	f := newFixture(t).withScriptedClaude(`
		case $(count start "$KATA_TASK") in
		1) echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":429,"terminal_reason":"api_error","result":"API Error: 429 rate limit","session_id":"'$session'"}'; exit 1 ;;
		2) kata ask "$KATA_REF" -m 'Which dialect?' >/dev/null ;;
		3) commit parser.txt bug; succeed ;;
		4) exit 0 ;;
		*) work ;;
		esac`)
	f.createAgentIssues("parser")
	flags := []string{"--check", checkNoBug, "--max-attempts", "3", "--no-wait"}
	f.requireContains(f.runClaude(1, flags...), "paused: claude is unavailable (rate-limit)", "asks: Which dialect?")
	f.Kata("answer", f.refs["parser"], "-m", "The strict one.")
	f.runClaude(0, flags...)
	// The attempt that was lost is followed by a new conversation.
	requireEqual(f, "the resumes", f.countLogLines("resume parser-1"), 3)
	requireEqual(f, "the new conversations", f.countLogLines("launch parser-5"), 1)
	f.requireIssuePhase("parser", "accepted", 3)
	logs := f.runFleet(0, "logs", f.refs["parser"])
	f.requireContains(logs, "thinking about parser")
	f.requireAbsent(logs, `"type"`)
}

func TestAuthenticationFailureStopsRun(t *testing.T) {
	f := newFixture(t).withScriptedClaude(`
		echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":401,"terminal_reason":"api_error","result":"Invalid API key"}'; exit 1`)
	f.createAgentIssues("parser")
	f.requireContains(f.runClaude(7), "Invalid API key")
	f.requireIssuePhase("parser", "ready", 0)
}

func TestBudgetStopsNewAgentsAcrossRestarts(t *testing.T) {
	for budget, expected := range map[string]string{"--budget=3": "$4.00 of $3.00", "--token-budget=300": "300 of 300 tokens"} {
		t.Run(budget, func(t *testing.T) {
			f := newFixture(t).withScriptedClaude(`work`)
			f.createAgentIssues("a", "b", "c")
			flags := []string{budget, "--parallel", "1", "--merge-into", "main"}
			f.requireContains(f.runClaude(1, append(flags, "--watch")...), "the budget is spent ("+expected)
			requireEqual(f, "main", f.listFiles("main"), "a.txt b.txt")
			f.requireContains(f.Kata("show", f.refs["a"], "--json"), `"cost_usd":2`, `"input_tokens":100`)
			f.requireContains(f.runClaude(1, flags...), "earlier runs have used "+expected)
			requireEqual(f, "the starts", f.countLogLines("start c"), 0)
			f.runClaude(0, append(flags, "--reset-budget")...)
		})
	}
}

func TestStallTimeoutStopsOnlyInactiveAgents(t *testing.T) {
	f := newFixture(t)
	f.createAgentIssues("stalled", "printing", "editing", "asking")
	run := f.startBacklog(`
		case $KATA_TASK in
		stalled) gate never ;;
		printing) until test -e "$SCRATCH/go"; do echo working; sleep 0.2; done ;;
		editing) until test -e "$SCRATCH/go"; do date >editing.txt; sleep 0.2; done ;;
		asking) kata ask "$KATA_REF" -m 'Which dialect?' --wait >/dev/null 2>&1 ;;
		esac
		work`, "--stall-timeout", "3s")
	run.waitForOutput("stalled: failed")
	f.openGate("go")
	f.Kata("answer", f.refs["asking"], "-m", "The strict one.")
	out := run.requireExit(1)
	requireEqual(f, "the stalls in:\n"+out, strings.Count(out, "it showed no activity for 3s"), 2)
	f.requireIssuePhase("stalled", "failed", 2)
}

func TestLogsFollowsUntilAgentExits(t *testing.T) {
	f := newFixture(t)
	f.createAgentIssues("parser")
	run := f.startBacklog(`printf '10%%\r\033]0;title\007\033[31mfirst\n'; note printed; gate go; echo last; work`)
	f.waitForLog("printed")
	logs := f.startFleet("logs", f.refs["parser"], "--follow")
	logs.waitForOutput("first")
	f.openGate("go")
	requireEqual(f, "the output", logs.requireExit(0), "first\nlast\n")
	run.requireExit(0)
	f.requireContains(f.runFleet(4, "logs", f.createIssue("never")), "no agent has been started")
}

func TestAgentDoesNotInheritLaunchersConversation(t *testing.T) {
	f := newFixture(t)
	outer := f.createIssue("outer")
	f.createAgentIssues("inner")
	f = f.withRepo(f.With("CLAUDECODE=1", "KATA_REF="+outer, "KATA_TARGET="+outer, "ANTHROPIC_API_KEY=dummy"))
	const isClean = `test -z "${CLAUDECODE-}${KATA_TARGET-}" && test "$ANTHROPIC_API_KEY" = dummy`
	f.runBacklog(0, isClean+` && work`, "--setup", isClean, "--check", isClean+` && test -z "$KATA_REF"`)
}
