package hooks

import (
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/sanitize"
)

// The instructions for agents. The tests run every command in them.
var (
	//go:embed briefing.md
	briefing string
	//go:embed guide.md
	guide string
)

// Briefing is the least that an agent needs to use kata well, in Markdown and
// under 2 KB. The hook, the managed block and quickstart all give this text.
func Briefing() string { return briefing }

// Guide is the briefing, and then what an agent needs less often.
func Guide() string { return briefing + "\n" + guide }

// IntroduceIssue returns a paragraph that names the issue in refVariable, the value of KATA_REF, or "" if it names none.
// Some harnesses refuse a command that contains a variable, so the agent needs the id itself.
func IntroduceIssue(refVariable string) string {
	if ref := ParseSessionRef(refVariable); ref != "" {
		return "Your issue is " + sanitize.Line(ref) + ".\n\n"
	}
	return ""
}

// ReadBriefing returns a team's own briefing from the file source, or kata's if
// there is no such file. A relative path cannot lead out of dir, even by a link,
// so that a cloned repository cannot show the agent the user's other files.
func ReadBriefing(dir, source string) (string, error) {
	if source == "" {
		return briefing, nil
	}
	open := os.Open
	if !filepath.IsAbs(source) {
		open = func(name string) (*os.File, error) { return os.OpenInRoot(dir, name) }
	}
	var data []byte
	f, err := open(source)
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, maxFileSize+1))
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return briefing, nil
	case err != nil:
		return "", failure.Validation.New("cannot read the briefing: %w; give --source a file in the project, or a full path", err)
	case len(data) > maxFileSize || !utf8.Valid(data):
		return "", failure.Validation.New("%s is no briefing; give --source UTF-8 text of under %d MiB", source, maxFileSize>>20)
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n"), nil
}

// WriteContext writes the session start hook's reply, which adds text to the agent's context.
func (h Harness) WriteContext(w io.Writer, text string) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	if h.contextKey != "" {
		return encoder.Encode(map[string]string{h.contextKey: text})
	}
	type hookOutput struct {
		Event   string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	}
	return encoder.Encode(map[string]hookOutput{"hookSpecificOutput": {"SessionStart", text}})
}
