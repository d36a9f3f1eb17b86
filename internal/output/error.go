package output

import (
	"fmt"
	"strings"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/sanitize"
)

// MarshalError is an error's JSON form, on one line.
func MarshalError(err error) []byte {
	f := failure.Of(err)
	data, _ := encodeJSON("", struct { // Strings and numbers always encode.
		Error api.Error `json:"error"`
	}{api.Error{Kind: f.Kind, Code: f.Code, Message: f.Error(), ExitCode: f.Kind.ExitCode(), Data: f.Details}})
	return data
}

// Fail reports the error that ended a command, and returns the exit code.
func (p *Printer) Fail(command string, err error) int {
	f := failure.Of(err)
	switch p.Format {
	case JSON:
		_ = p.writeJSON(p.Err, MarshalError(err))
	case Agent:
		first, rest, _ := strings.Cut(sanitize.Block(f.Error()), "\n")
		_, _ = fmt.Fprintf(p.Err, "ERR %s %s: %s\n", command, f.Kind, first)
		if rest = strings.TrimSpace(rest); rest != "" {
			_, _ = fmt.Fprintf(p.Err, "Hint: %s\n", sanitize.Line(rest))
		}
	default:
		_, _ = fmt.Fprintf(p.Err, "kata: %s\n", sanitize.Block(f.Error()))
	}
	return f.Kind.ExitCode()
}
