package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/sanitize"
)

// isInteractive reports whether stdin and stdout are terminals and the format is human.
func (a *app) isInteractive() bool {
	f, ok := a.Stdin.(*os.File)
	return ok && a.out.Format == output.Human && a.out.Width > 0 && term.IsTerminal(int(f.Fd()))
}

// promptLine prints question and reads one line. A terminal in canonical mode returns one line per read.
func (a *app) promptLine(question string) (string, error) {
	_, _ = fmt.Fprint(a.Stderr, sanitize.Line(question), " ")
	line := make([]byte, 4096)
	n, err := io.ReadAtLeast(a.Stdin, line, 1)
	if err != nil {
		return "", failure.Confirm.New("there was no answer, so nothing was written")
	}
	return strings.TrimSpace(string(line[:n])), nil
}

// checkConfirmationPhrase compares phrase with given or, if given is nil, with a line typed at the terminal.
func (a *app) checkConfirmationPhrase(given *string, phrase string) error {
	if given == nil && !a.isInteractive() {
		return failure.Confirm.New("this needs confirming; add --confirm %s", sanitize.Quote(phrase)).WithCode("confirm_required")
	}
	if given == nil {
		typed, err := a.promptLine(fmt.Sprintf("Type %q to go on:", phrase))
		if err != nil {
			return err
		}
		given = &typed
	}
	if *given != phrase {
		return failure.Confirm.New("%q does not confirm this; it takes --confirm %s", *given, sanitize.Quote(phrase)).WithCode("confirm_mismatch")
	}
	return nil
}
