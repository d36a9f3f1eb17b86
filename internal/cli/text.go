package cli

import (
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

// textFlags supply a body or message as an argument, from a file or from stdin.
type textFlags struct {
	text  *string
	file  string
	stdin bool
}

// declareBody declares --body, --body-file and --body-stdin.
func (t *textFlags) declareBody(cmd *cobra.Command, noun string) {
	f := cmd.Flags()
	declareOptionalString(f, &t.text, "body", "the "+noun+", as `text`")
	f.StringVar(&t.file, "body-file", "", "read the "+noun+" from this `file`")
	f.BoolVar(&t.stdin, "body-stdin", false, "read the "+noun+" from standard input")
	markExclusive(cmd, "body", "body-file", "body-stdin")
	markNonBlank(cmd, "body-file")
}

// declareMessage is declareBody with -m and --message for --body.
func (t *textFlags) declareMessage(cmd *cobra.Command, noun string) {
	t.declareBody(cmd, noun)
	body := cmd.Flags().Lookup("body")
	cmd.Flags().VarP(body.Value, "message", "m", body.Usage)
	cmd.Flag("message").Annotations, body.Hidden = body.Annotations, true
	markExclusive(cmd, "message", "body", "body-file", "body-stdin")
}

// isSet reports whether any of the flags was used.
func (t *textFlags) isSet() bool { return t.text != nil || t.file != "" || t.stdin }

// readValue returns the text, or "" if no flag is set. Call it before taking a lock: a pipe may block.
func (t *textFlags) readValue(stdin io.Reader) (string, error) {
	switch {
	case t.text != nil:
		return *t.text, nil
	case t.stdin || t.file == "-":
		return readText(stdin)
	case t.file != "":
		return readTextFile(t.file)
	}
	return "", nil
}

func readTextFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", failure.Validation.New("%w; check the path", err)
	}
	defer f.Close()
	return readText(f)
}

// readText strips a byte order mark and trailing newlines, and rejects text longer than issue.MaxText.
func readText(r io.Reader) (string, error) {
	const trailingNewlineAllowance = 1 << 10
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), issue.MaxText+trailingNewlineAllowance))
	if err != nil {
		return "", failure.Validation.New("reading the text: %w", err)
	}
	text := string(data)
	if len(text) < issue.MaxText+trailingNewlineAllowance {
		text = strings.TrimRight(text, "\r\n")
	}
	return text, issue.CheckText("text", text, issue.MaxText)
}
