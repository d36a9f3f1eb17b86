package issue

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/git-kata/kata/internal/failure"
)

// Limits on what a command accepts, in bytes unless the name says otherwise.
const (
	MaxTitle      = 4 << 10
	MaxText       = 1 << 20 // a body, a comment or a message
	MaxName       = 256     // an actor, a metadata key or an idempotency key
	MaxLabel      = 64
	MaxLabels     = 1000   // labels on one issue
	MaxLinks      = 10_000 // blockers and related issues that one issue stores
	MaxValue      = 256 << 10
	MaxValueDepth = 32
	MaxKeys       = 10_000 // metadata keys on one issue
	// LowestPriority is the last of the priorities, which start at 0.
	LowestPriority = 4
)

// CheckText rejects text that is over limit or not UTF-8. subject names it in the error.
func CheckText(subject, s string, limit int) error {
	switch {
	case len(s) > limit:
		return failure.Validation.New("the %s is over the limit of %s; shorten it, or link to a file that has the rest", subject, formatSize(limit))
	case !utf8.ValidString(s):
		return failure.Validation.New("the %s is not valid UTF-8; convert it, for example with iconv", subject)
	}
	return nil
}

// CheckNonBlank is CheckText for text that must not be blank.
func CheckNonBlank(subject, s string, limit int) error {
	if strings.TrimSpace(s) == "" {
		return failure.Validation.New("the %s is blank; give it some text", subject)
	}
	return CheckText(subject, s, limit)
}

func formatSize(n int) string {
	switch {
	case n%(1<<20) == 0:
		return strconv.Itoa(n>>20) + " MiB"
	case n%(1<<10) == 0:
		return strconv.Itoa(n>>10) + " KiB"
	default:
		return strconv.Itoa(n) + " bytes"
	}
}

// CheckTitle refuses a title that is blank, too long or holds a NUL.
func CheckTitle(title string) error {
	if strings.ContainsRune(title, 0) {
		return failure.Validation.New("the title holds a NUL character; remove it")
	}
	return CheckNonBlank("title", title, MaxTitle)
}

// CheckPriority refuses a priority outside 0 to 4. Nil is no priority.
func CheckPriority(p *int) error {
	if p != nil && (*p < 0 || *p > LowestPriority) {
		return failure.Validation.New("priority %d is out of range; use 0 (highest) to %d", *p, LowestPriority)
	}
	return nil
}

// ParseLabel returns a label as it is stored: trimmed, in lower case.
func ParseLabel(s string) (string, error) {
	label := strings.ToLower(strings.TrimSpace(s))
	if label == "" || len(label) > MaxLabel || strings.ContainsFunc(label, func(r rune) bool { return !IsLabelRune(r) }) {
		return "", failure.Validation.New("%q is not a label; use 1 to %d of a-z, 0-9 and . _ : -", s, MaxLabel)
	}
	return label, nil
}

// ParseLabels is ParseLabel for a list. The result is sorted and has no repeats.
func ParseLabels(list []string) ([]string, error) {
	if len(list) > MaxLabels {
		return nil, failure.Validation.New("%d labels are over the limit of %d; use fewer", len(list), MaxLabels)
	}
	labels := make([]string, len(list))
	for i, s := range list {
		var err error
		if labels[i], err = ParseLabel(s); err != nil {
			return nil, err
		}
	}
	return makeSortedSet(labels), nil
}

// IsLabelRune reports whether a label may hold r.
func IsLabelRune(r rune) bool {
	return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || strings.ContainsRune("._:-", r)
}

// Fingerprint hashes parts, ignoring whitespace and Unicode normalization form.
func Fingerprint(parts ...string) string {
	h := sha256.New()
	for _, p := range parts {
		h.Write([]byte(normalizeText(p) + "\n"))
	}
	return hex.EncodeToString(h.Sum(nil)[:12])
}

func normalizeText(s string) string {
	return strings.Join(strings.Fields(norm.NFC.String(s)), " ")
}
