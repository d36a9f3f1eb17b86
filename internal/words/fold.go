// Package words splits text into the words that search compares, without regard
// to case, accents or character width.
package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold returns the form of text in which words are compared.
func Fold(text string) string {
	folded := make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf {
			folded, i = append(folded, toLowerASCII(c)), i+1
			continue
		}
		var rest string
		folded, rest = foldNext(folded, text[i:])
		i = len(text) - len(rest)
	}
	return string(folded)
}

func toLowerASCII(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		c += 'a' - 'A'
	}
	return c
}

// Origin returns the position in text of what lies at offset in Fold(text).
func Origin(text string, offset int) int {
	var folded []byte
	rest := text
	for len(rest) > 0 {
		before := rest
		if folded, rest = foldNext(folded, rest); len(folded) > offset {
			return len(text) - len(before)
		}
	}
	return len(text)
}

// foldNext folds the first character of text, with its combining marks.
func foldNext(folded []byte, text string) ([]byte, string) {
	if c := text[0]; c < utf8.RuneSelf {
		return append(folded, toLowerASCII(c)), text[1:]
	}
	size := norm.NFKC.NextBoundaryInString(text, true)
	bare := make([]byte, 0, 16)
	for _, r := range norm.NFKD.String(text[:size]) {
		if !isIgnored(r) {
			bare = appendLetter(bare, unicode.ToLower(unicode.ToUpper(r)))
		}
	}
	return append(folded, norm.NFC.Bytes(bare)...), text[size:]
}

// isIgnored reports whether r is an accent or an invisible hint. The marks of
// Japanese, Thai and the Indic scripts are no accents: they make another word.
func isIgnored(r rune) bool {
	const (
		tatweel        = '\u0640'
		zeroWidthSpace = '\u200b'
		voiced         = "\u3099\u309a"
	)
	if unicode.Is(unicode.Mn, r) {
		return r < '\u0900' || unicode.In(r, unicode.Inherited) && !strings.ContainsRune(voiced, r)
	}
	return r == tatweel || r != zeroWidthSpace && unicode.Is(unicode.Cf, r)
}

// appendLetter spells out the Latin letters that Unicode does not decompose.
func appendLetter(b []byte, r rune) []byte {
	switch r {
	case 'ß':
		return append(b, "ss"...)
	case 'æ':
		return append(b, "ae"...)
	case 'œ':
		return append(b, "oe"...)
	case 'ø':
		r = 'o'
	case 'ł':
		r = 'l'
	case 'đ':
		r = 'd'
	case 'ħ':
		r = 'h'
	}
	return utf8.AppendRune(b, r)
}
