package issue

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// NormalizeLabel converts another tool's label to a valid one, or to "". It removes accents,
// spells out C++ and C#, and replaces each run of invalid characters with a dash.
func NormalizeLabel(name string) string {
	if label, err := ParseLabel(name); err == nil {
		return label
	}
	unaccented := strings.Map(func(c rune) rune {
		if unicode.Is(unicode.Mn, c) {
			return -1
		}
		return unicode.ToLower(c)
	}, norm.NFKD.String(name))
	unaccented = strings.NewReplacer("++", "pp", "c#", "csharp", "f#", "fsharp", ": ", ":", " - ", "-", "'", "").Replace(unaccented)
	label := strings.Join(strings.FieldsFunc(unaccented, func(c rune) bool { return !IsLabelRune(c) }), "-")
	return strings.Trim(label[:min(len(label), MaxLabel)], "-:")
}
