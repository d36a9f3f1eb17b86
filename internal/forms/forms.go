// Package forms turns the input of the dashboard and the terminal UI into operations. A form is filled in
// over minutes while the board changes, so each operation also checks what the user saw when they began.
package forms

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/git-kata/kata/internal/failure"
)

// StaleCode is the code of the error for input that was written for a state that has changed.
// Once the user has seen the new state, the same input may be sent for it.
const StaleCode = "stale_form"

func newStaleError(format string, args ...any) error {
	return failure.Conflict.New(format, args...).WithCode(StaleCode)
}

// SplitList splits a field at commas and white space.
func SplitList(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c == ',' || unicode.IsSpace(c) })
}

// ExplainError returns the message of a refusal for a form: advice about flags is replaced by advice about fields.
func ExplainError(err error) string {
	cause, remedies, _ := strings.Cut(err.Error(), "; ")
	switch failure.Of(err).Code {
	case "duplicate_candidates":
		return cause + "; change the title, or choose to create it anyway"
	case "uncommitted_work":
		return cause + "; commit them first, or choose to ignore the uncommitted files"
	case "idempotency_mismatch":
		return "an earlier version of this text was already saved; send again to add this one too"
	case "issue_not_found":
		return cause + "; use the id of an issue in the list"
	case "validation":
		if strings.HasPrefix(cause, "closing as") {
			return cause + "; correct the message or the evidence, or choose another reason"
		}
	}
	flag := regexp.MustCompile(`(^|\s)--?[a-z]|\bflags\b`)
	clauses := slices.DeleteFunc(strings.Split(remedies, "; "), func(clause string) bool { return clause == "" || flag.MatchString(clause) })
	return strings.Join(append([]string{cause}, clauses...), "; ")
}
