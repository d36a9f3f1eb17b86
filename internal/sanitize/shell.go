package sanitize

import (
	"strings"
	"unicode"
)

// Quote returns word as one shell argument. Every printed command quotes its variable parts with it.
// Backslashes go outside the single quotes, where POSIX shells and fish interpret them alike.
func Quote(word string) string {
	needsQuotes := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:@+,#", r)
	}
	if word != "" && word[0] != '#' && !strings.ContainsFunc(word, needsQuotes) {
		return word
	}
	return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`).Replace(word) + "'"
}
