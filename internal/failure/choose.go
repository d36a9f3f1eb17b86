package failure

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Choose returns the choice that s names, in any case. Otherwise its error
// lists the choices, and suggests the one that s may be a typo of.
func Choose[T ~string](what, s string, choices ...T) (T, error) {
	for _, c := range choices {
		if strings.EqualFold(string(c), strings.TrimSpace(s)) {
			return c, nil
		}
	}
	return "", Validation.New("unknown %s %q%s; use %s", what, s, Suggest(s, choices), List(choices))
}

// Suggest returns " (did you mean X?)" for the choice nearest to s, or "" if none is near.
func Suggest[T ~string](s string, choices []T) string {
	const maxLength = 64
	best, nearest := T(""), min(len(s)/2, 2)+1
	for _, c := range choices {
		if d := computeEditDistance(strings.ToLower(s[:min(len(s), maxLength)]), strings.ToLower(string(c))); d < nearest {
			best, nearest = c, d
		}
	}
	if best == "" {
		return ""
	}
	return " (did you mean " + string(best) + "?)"
}

// computeEditDistance counts the edits between two words. Two letters swapped are one edit.
func computeEditDistance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b)))) {
		return 1
	}
	return d
}

// List joins choices as "a, b or c".
func List[T ~string](choices []T) string {
	var b strings.Builder
	for i, c := range choices {
		switch {
		case i > 0 && i == len(choices)-1:
			b.WriteString(" or ")
		case i > 0:
			b.WriteString(", ")
		}
		b.WriteString(string(c))
	}
	return b.String()
}

// FindMisspelling returns the choice that s differs from only in case, separators or one typo, or "" if s is a choice
// or near none. A digit at the end makes another word.
func FindMisspelling(s string, choices ...string) string {
	normalize := func(word string) string {
		return strings.NewReplacer(".", "", "_", "", "-", "", " ", "").Replace(strings.ToLower(word))
	}
	const minTypoLength, maxLength = 5, 64
	if len(s) > maxLength || slices.Contains(choices, s) {
		return ""
	}
	typed := normalize(s)
	for _, choice := range choices {
		expected := normalize(choice)
		isTypo := len(expected) >= minTypoLength && computeEditDistance(typed, expected) == 1 && strings.TrimRight(typed, "0123456789") != expected
		if typed == expected || isTypo {
			return choice
		}
	}
	return ""
}
