package words

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A class is a kind of character. A run of characters of one class is a word.
type class int

const (
	gap      class = iota
	spaced         // letters and digits of a script that puts spaces between words
	unspaced       // Chinese, Japanese, Korean, Thai and the like
	symbol         // an emoji, which is a word by itself
	mark           // belongs to what it follows
)

func classOf(r rune) class {
	switch {
	case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
		return spaced
	case r < utf8.RuneSelf, r == utf8.RuneError:
		return gap
	case unicode.IsMark(r):
		return mark
	case unicode.Is(unicode.So, r):
		return symbol
	case !unicode.IsLetter(r) && !unicode.IsNumber(r):
		return gap
	case r == 'ー', unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Bopomofo, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return unspaced
	default:
		return spaced
	}
}

type run struct {
	text  string
	start int
	class class
}

func splitRuns(folded string) iter.Seq[run] {
	return func(yield func(run) bool) {
		start, current := 0, gap
		for i, r := range folded {
			next := classOf(r)
			if next == mark || next == current && next != symbol {
				continue
			}
			if current != gap && !yield(run{folded[start:i], start, current}) {
				return
			}
			start, current = i, next
		}
		if current != gap {
			yield(run{folded[start:], start, current})
		}
	}
}

// Tokens yields what text is indexed by, with repeats. Text without spaces
// cannot be split into words without a dictionary, so it gives each character
// and each pair of neighbours.
func Tokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for r := range splitRuns(Fold(text)) {
			if r.class != unspaced {
				if !yield(r.text) {
					return
				}
				continue
			}
			for _, token := range append(listNGrams(r.text, 1), listNGrams(r.text, 2)...) {
				if !yield(token) {
					return
				}
			}
		}
	}
}

// listNGrams returns each sequence of n characters in text.
func listNGrams(text string, n int) []string {
	var starts []int
	for i := range text {
		starts = append(starts, i)
	}
	starts = append(starts, len(text))
	var out []string
	for i := n; i < len(starts); i++ {
		out = append(out, text[starts[i-n]:starts[i]])
	}
	return out
}

// Word is one word of a query.
type Word struct {
	text  string
	class class
}

// Parse returns the distinct words of a query.
func Parse(query string) []Word {
	var out []Word
	for r := range splitRuns(Fold(query)) {
		if w := (Word{r.text, r.class}); !slices.Contains(out, w) {
			out = append(out, w)
		}
	}
	return out
}

// Tokens are those that a text with this word must have. Find gives the exact result.
func (w Word) Tokens() []string {
	if w.class == unspaced && utf8.RuneCountInString(w.text) > 2 {
		return listNGrams(w.text, 2)
	}
	return []string{w.text}
}

// IsPrefix reports whether the word also matches longer ones that begin with
// it, as "crash" does "crashes". Short words and numbers match only themselves.
func (w Word) IsPrefix() bool {
	return w.class == spaced && utf8.RuneCountInString(w.text) >= 3 && strings.ContainsFunc(w.text, unicode.IsLetter)
}

// Find returns where the word first occurs in text that Fold made, or -1.
func (w Word) Find(folded string) int {
	for from := 0; ; {
		at := strings.Index(folded[from:], w.text)
		if at < 0 {
			return -1
		}
		at += from
		from = at + len(w.text)
		if w.class != spaced || w.isDelimited(folded[:at], folded[from:]) {
			return at
		}
	}
}

// isDelimited reports whether the word, between before and after, is not part of another.
func (w Word) isDelimited(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRightFunc(before, unicode.IsMark))
	next, _ := utf8.DecodeRuneInString(after)
	return classOf(last) != spaced && (classOf(next) != spaced && classOf(next) != mark || w.IsPrefix())
}
