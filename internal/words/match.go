package words

import (
	"slices"
	"strings"
)

// ContainsAll reports whether each of the words occurs in at least one of texts.
func ContainsAll(texts []string, words []Word) bool {
	missing := slices.Clone(words)
	for i := 0; i < len(texts) && len(missing) > 0; i++ {
		folded := Fold(texts[i])
		missing = slices.DeleteFunc(missing, func(w Word) bool { return w.Find(folded) >= 0 })
	}
	return len(missing) == 0
}

// ContainsPhrase reports whether one of texts contains phrase, ignoring case, accents and the kind of whitespace.
func ContainsPhrase(texts []string, phrase string) bool {
	normalize := func(text string) string { return strings.Join(strings.Fields(Fold(text)), " ") }
	normalized, words := normalize(phrase), Parse(phrase)
	return slices.ContainsFunc(texts, func(text string) bool {
		return strings.Contains(normalize(text), normalized) && ContainsAll([]string{text}, words)
	})
}
