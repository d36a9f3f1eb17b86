package hooks

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func mustFindAgent(t *testing.T, name string) Harness {
	t.Helper()
	h, ok := FindAgent(name)
	if !ok {
		t.Fatalf("%s cannot be launched", name)
	}
	return h
}

// The logs keep the members that kata reads from the output of each real CLI.
func TestReadResult(t *testing.T) {
	const claudeTotals = `"session_id":"s","total_cost_usd":0.5,"modelUsage":{"m":{"inputTokens":7,"cacheReadInputTokens":3,"outputTokens":4}}`
	for name, c := range map[string]struct{ harness, log, previousLog, expected string }{
		"resumed totals are reduced to the launch": {
			harness:     "claude",
			previousLog: `{"type":"result","session_id":"s","total_cost_usd":0.2,"modelUsage":{"m":{"inputTokens":6,"outputTokens":1}}}`,
			log:         `{"type":"result",` + claudeTotals + `}`,
			expected:    `"usage":{"InputTokens":4,"OutputTokens":3,"CostMicroUSD":300000,`,
		},
		"a killed launch counts each message once, and has no cost": {
			harness:  "claude",
			log:      strings.Repeat(`{"type":"assistant","message":{"id":"1","usage":{"input_tokens":7,"output_tokens":2}}}`+"\n", 2) + `{"type":"assis`,
			expected: `"usage":{"InputTokens":7,"OutputTokens":2,"CostMicroUSD":null,`,
		},
		"a subscription limit has its reset time": {
			harness: "claude",
			log: `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1800000000}}` + "\n" +
				`{"type":"result","is_error":true,"api_error_status":429,"result":"You've hit your session limit"}`,
			expected: `"kind":"quota","message":"You've hit your session limit","reset_at":"` + time.Unix(1800000000, 0).Format(time.RFC3339),
		},
		"a launch that is killed during retries is an outage": {
			harness: "claude", log: `{"type":"system","subtype":"api_retry","error_status":529,"error":"overloaded"}`, expected: `"kind":"unavailable"`,
		},
		"an unknown session is lost": {
			harness: "claude", log: `{"type":"result","is_error":true,"session_id":"s","errors":["No conversation found with session ID: s"]}`, expected: `{"session_lost":true}`,
		},
		"a task's own error is no outage": {
			harness: "codex", log: `{"type":"turn.failed","error":{"message":"Your input exceeds the context window"}}`, expected: `{"error":"Your input exceeds`,
		},
		"a tool's output is never an outage": {
			harness:  "codex",
			log:      `{"type":"item.completed","item":{"id":"1","type":"command_execution","command":"make","status":"failed","aggregated_output":"429 rate limit"}}`,
			expected: `{}`,
		},
		"the status is on stderr": {
			harness: "gemini", log: "Error {\n  status: 500\n}\n" + `{"type":"result","status":"error","error":{"message":"[API Error: oops]"}}`, expected: `"kind":"unavailable"`,
		},
		"an untrusted directory needs the user": {
			harness: "gemini", log: "Gemini CLI is not running in a trusted directory.\n", expected: `"kind":"authentication"`,
		},
		"an unpriced model has no cost": {
			harness:  "opencode",
			log:      `{"type":"step_finish","part":{"cost":0,"tokens":{"input":7,"output":1,"reasoning":2,"cache":{"read":3}}}}`,
			expected: `"usage":{"InputTokens":10,"OutputTokens":3,"CostMicroUSD":null,`,
		},
		"the error type decides": {
			harness: "copilot", log: `{"type":"session.error","data":{"errorType":"quota","message":"No credits are left"}}`, expected: `"kind":"quota"`,
		},
		"a launch that is cancelled during retries is an outage": {
			harness:  "qwen",
			log:      `{"type":"system","subtype":"retry"}` + "\n" + `{"type":"result","is_error":true,"terminal_reason":"cancelled","error":{"message":"Operation cancelled."}}`,
			expected: `"kind":"unavailable"`,
		},
		"the status is in the message": {
			harness: "qwen", log: `{"type":"result","is_error":true,"error":{"message":"[API Error: 502 bad gateway]"}}`, expected: `"kind":"unavailable"`,
		},
	} {
		h := mustFindAgent(t, c.harness)
		previous := h.ReadResult(strings.NewReader(c.previousLog), Result{})
		if actual, _ := json.Marshal(h.ReadResult(strings.NewReader(c.log), previous)); !strings.Contains(string(actual), c.expected) {
			t.Errorf("%s: %s: actual %s, expected %s", c.harness, name, actual, c.expected)
		}
	}
}

func TestClassifyOutage(t *testing.T) {
	now := time.Date(2030, 3, 1, 9, 0, 0, 0, time.FixedZone("", 3600))
	for message, expected := range map[string]struct {
		kind  OutageKind
		delay time.Duration
	}{
		"exceeded retry limit, last status: 429 Too Many Requests":           {kind: RateLimit},
		"Rate limit reached. Please try again in 1.5s.":                      {RateLimit, 1500 * time.Millisecond},
		"Rate limit reached. Please try again in 20ms.":                      {RateLimit, 20 * time.Millisecond},
		"Your quota will reset after 2h3m4s.":                                {Quota, 2*time.Hour + 3*time.Minute + 4*time.Second},
		"You've hit your usage limit. Try again in 2 days 5 minutes.":        {Quota, 48*time.Hour + 5*time.Minute},
		"You've hit your usage limit, or try again at Mar 2nd, 2030 9:00 AM": {Quota, 24*time.Hour + time.Minute},
		"You've hit your usage limit, or try again at 1:30 PM.":              {Quota, 4*time.Hour + 31*time.Minute},
		"Credit balance is too low":                                          {kind: Quota},
		"We're currently experiencing high demand":                           {kind: Unavailable},
		"API Error: Connection refused (ECONNREFUSED)":                       {kind: Unavailable},
		"unexpected status 401 Unauthorized":                                 {kind: Authentication},
		"Missing environment variable: `OPENAI_API_KEY`.":                    {kind: Authentication},
	} {
		actual := apiFailure{message: message}.classifyOutage(time.Time{}, now)
		if actual == nil || actual.Kind != expected.kind || actual.ResetAt.IsZero() != (expected.delay == 0) ||
			expected.delay != 0 && actual.ResetAt.Sub(now) != expected.delay {
			t.Errorf("%q: actual %+v, expected %+v", message, actual, expected)
		}
	}
}

func TestRenderLog(t *testing.T) {
	const log = `setup output
{"type":"assistant","message":{"content":[{"type":"text","text":"Testing\u001b[2J"},{"type":"tool_use","id":"1","name":"Bash","input":{"command":"make"}}]}}
{"type":"system","subtype":"permission_denied","tool_use_id":"1","message":"needs approval"}
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"2","name":"Read","input":{"file_path":"a.go"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","content":[{"type":"text","text":"package a"}]}]}}
{"type":"a_future_event","usage":"of another type"}
{"type":"result","permission_denials":[{"tool_use_id":"1"}]}
`
	var actual strings.Builder
	err := mustFindAgent(t, "claude").RenderLog(&actual, strings.NewReader(log))
	if expected := "setup output\nTesting\\x1b[2J\n$ make\ndenied: make\n> Read a.go\n  package a\n"; err != nil || actual.String() != expected {
		t.Errorf("actual %q, %v\nexpected %q", actual.String(), err, expected)
	}
}
