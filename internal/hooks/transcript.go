package hooks

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/sanitize"
)

// Result is what a harness's output says about one launch.
type Result struct {
	// SessionID resumes the conversation. It is empty if there is none.
	SessionID string `json:"session_id,omitempty"`
	// Usage covers this launch and SessionUsage every launch of the session. Neither has a duration.
	Usage        events.Usage `json:"usage,omitzero"`
	SessionUsage events.Usage `json:"session_usage,omitzero"`
	// Outage is set if the launch ended for a reason that is not the task's.
	Outage *Outage `json:"outage,omitempty"`
	// Error is the harness's message for any other failure.
	Error string `json:"error,omitempty"`
	// Denials are the first distinct tool calls that a permission check refused, each as one line.
	Denials []string `json:"denials,omitempty"`
	// SessionLost means that the session to resume does not exist.
	SessionLost bool `json:"session_lost,omitempty"`
}

// Limits on what a Result and a rendered log repeat.
const (
	maxDenials           = 10
	maxSummaryLength     = 300
	maxOutputLines       = 10
	maxStartupOutputSize = 16 << 10
)

// transcript accumulates a harness's events, and writes each as text.
type transcript struct {
	out       *bufio.Writer
	sessionID string
	denials   []string
	// usage is the sum of per-request counts. sessionTotals replaces it, if the harness reports totals since the session began.
	usage, sessionTotals events.Usage
	// failure is the latest error that no successful reply has followed.
	failure *apiFailure
	// resetAt is the end of a limit that the harness reported apart from its error.
	resetAt time.Time
	// callsByID describes each tool call, for the results that only have its id.
	callsByID     map[string]string
	lastMessageID string
	// partialText collects the fragments of a streamed message.
	partialText strings.Builder
	// diagnostics is the plain output since the previous event.
	diagnostics []byte
	hasEvents   bool
}

// readTranscript parses log, and writes its rendering to w.
func (h Harness) readTranscript(w io.Writer, log io.Reader) (*transcript, error) {
	t := &transcript{out: bufio.NewWriter(w), callsByID: map[string]string{}}
	for lines := bufio.NewReader(log); ; {
		line, err := lines.ReadBytes('\n')
		if h.cli != nil && bytes.HasPrefix(line, []byte("{")) && json.Valid(line) {
			h.cli.parseEvent(t, line)
			t.hasEvents, t.diagnostics = true, nil
		} else {
			_, _ = t.out.Write(line) // Flush returns the error.
			if len(t.diagnostics) < maxStartupOutputSize {
				t.diagnostics = append(t.diagnostics, line...)
			}
		}
		if err != nil {
			t.flushPartialText()
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return t, cmp.Or(err, t.out.Flush())
		}
	}
}

// RenderLog writes a launch's output as readable text. Lines that are not JSON events are copied unchanged.
func (h Harness) RenderLog(w io.Writer, log io.Reader) error {
	_, err := h.readTranscript(w, log)
	return err
}

// ReadResult parses the stdout and stderr of one launch, as far as log can be read.
// previous is the result of the launch that this one resumed, or zero.
func (h Harness) ReadResult(log io.Reader, previous Result) Result {
	t, _ := h.readTranscript(io.Discard, log)
	result := Result{SessionID: cmp.Or(t.sessionID, previous.SessionID), Usage: t.usage, Denials: t.denials}
	if result.SessionID != previous.SessionID {
		previous = Result{}
	}
	result.SessionUsage = previous.SessionUsage.Add(t.usage)
	if !t.sessionTotals.IsZero() {
		result.Usage, result.SessionUsage = subtractUsage(t.sessionTotals, previous.SessionUsage), t.sessionTotals
	}
	var errorText string
	if t.failure != nil {
		errorText = t.failure.message
	} else if !t.hasEvents {
		errorText = string(t.diagnostics)
	}
	switch {
	case h.cli == nil:
	case strings.Contains(errorText, h.cli.sessionLostText):
		return Result{SessionLost: true}
	case t.failure != nil:
		if result.Outage = t.failure.classifyOutage(t.resetAt, time.Now()); result.Outage == nil {
			result.Error = summarizeText(errorText)
		}
	default:
		for line := range strings.Lines(errorText) {
			if slices.ContainsFunc(h.cli.setupErrorTexts, func(text string) bool { return strings.Contains(line, text) }) {
				result.Outage = &Outage{Kind: Authentication, Message: summarizeText(line)}
			}
		}
	}
	return result
}

// subtractUsage returns total minus earlier. A total below earlier was restarted from zero, and is returned as it is.
func subtractUsage(total, earlier events.Usage) events.Usage {
	subtractCount := func(a, b *int64) *int64 {
		if a == nil || b == nil || *a < *b {
			return a
		}
		return new(*a - *b)
	}
	return events.Usage{
		InputTokens:  subtractCount(total.InputTokens, earlier.InputTokens),
		OutputTokens: subtractCount(total.OutputTokens, earlier.OutputTokens),
		CostMicroUSD: subtractCount(total.CostMicroUSD, earlier.CostMicroUSD),
	}
}

func newTokenUsage(input, output int64) events.Usage {
	return events.Usage{InputTokens: &input, OutputTokens: &output}
}

// decodeEvent decodes a valid JSON line. A member of an unexpected type is left zero, so that a newer harness's events still parse.
func decodeEvent[T any](line []byte) (event T) {
	_ = json.Unmarshal(line, &event)
	return event
}

// flexibleText decodes a string, an object with a text or message member, or an array of either.
type flexibleText string

// UnmarshalJSON implements json.Unmarshaler.
func (f *flexibleText) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '[':
		var parts []string
		for _, part := range decodeEvent[[]flexibleText](data) {
			parts = append(parts, string(part))
		}
		*f = flexibleText(strings.Join(parts, "\n"))
	case '{':
		object := decodeEvent[struct{ Text, Message string }](data)
		*f = flexibleText(cmp.Or(object.Text, object.Message))
	default:
		*f = flexibleText(decodeEvent[string](data))
	}
	return nil
}

func summarizeText(text string) string {
	return sanitize.Line(sanitize.Cut(strings.Join(strings.Fields(ansi.Strip(text)), " "), maxSummaryLength))
}

func (t *transcript) flushPartialText() {
	if text := t.partialText.String(); text != "" {
		t.partialText.Reset()
		t.writeText("", text)
	}
}

// writeText writes each line of text after prefix.
func (t *transcript) writeText(prefix, text string) {
	t.flushPartialText()
	for line := range strings.Lines(sanitize.Block(strings.TrimRight(text, " \r\n"))) {
		_, _ = t.out.WriteString(prefix + strings.TrimSuffix(line, "\n") + "\n")
	}
}

// addToolCall records a call as its shell command, or as the tool's name and its path or arguments.
func (t *transcript) addToolCall(id, tool string, arguments json.RawMessage) {
	input := decodeEvent[struct {
		Command, Path, FilePath string
		SnakeFilePath           string `json:"file_path"`
	}](arguments)
	description := input.Command
	if description != "" {
		t.writeText("$ ", description)
	} else {
		description = summarizeText(tool + " " + cmp.Or(input.Path, input.FilePath, input.SnakeFilePath, string(arguments)))
		t.writeText("> ", description)
	}
	t.callsByID[id] = description
}

// addToolOutput writes the last maxOutputLines lines of a tool's output.
func (t *transcript) addToolOutput(output string) {
	lines := strings.Split(strings.TrimRight(output, " \r\n"), "\n")
	if len(lines) > maxOutputLines {
		lines = append([]string{"..."}, lines[len(lines)-maxOutputLines:]...)
	}
	for _, line := range lines {
		t.writeText("  ", sanitize.Cut(line, maxSummaryLength))
	}
}

// addDenial records that a permission check refused the call with this id.
func (t *transcript) addDenial(id string) {
	description, isKnown := t.callsByID[id]
	if !isKnown {
		return
	}
	delete(t.callsByID, id)
	description = summarizeText(description)
	t.writeText("denied: ", description)
	if len(t.denials) < maxDenials && !slices.Contains(t.denials, description) {
		t.denials = append(t.denials, description)
	}
}

func (t *transcript) addFailure(f apiFailure) {
	if t.failure == nil || t.failure.message != f.message {
		t.writeText("error: ", f.message)
	}
	t.failure = &f
}
