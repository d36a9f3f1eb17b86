// Package markup finds the mentions and the possible issue refs in Markdown text. It does no I/O.
package markup

import (
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/util"
)

// Limits that bound the cost of a scan, and of resolving its results.
const (
	// MaxScannedBytes is the length of the prefix of a text that is scanned.
	MaxScannedBytes = 64 << 10
	MaxMentions     = 50
	MaxRefs         = 200
	maxWordLength   = 300
)

// Links holds the distinct names and refs of a text, in lower case and in order of appearance.
type Links struct {
	// Mentions are the names after an @, outside code.
	Mentions []string
	// Refs are the words outside code blocks that have the form of a ref. Few of them name an issue.
	Refs []string
}

// Scan returns the links in text.
func Scan(text string) Links {
	text = text[:min(len(text), MaxScannedBytes)]
	var links Links
	links.addWords(text, true)
	if len(links.Mentions)+len(links.Refs) == 0 || !strings.ContainsAny(text, "`~\t") && !strings.Contains(text, "    ") {
		return links
	}
	prose, inlineCode := splitCode([]byte(text))
	links = Links{}
	links.addWords(prose, true)
	links.addWords(inlineCode, false)
	return links
}

// splitCode returns the text outside code and the text of code spans. It omits code blocks.
func splitCode(source []byte) (prose, inlineCode string) {
	root := parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 100)),
	).Parse(source)
	var outside, inside strings.Builder
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // The function returns no error.
		switch n := node.(type) {
		case *ast.Text:
			if entering {
				outside.Write(n.Value.Bytes(source))
			}
			if !n.SoftLineBreak() && !n.HardLineBreak() {
				return ast.WalkContinue, nil
			}
		case *ast.CodeSpan:
			inside.Write(n.Value.Bytes(source))
			inside.WriteByte('\n')
		}
		outside.WriteByte('\n')
		return ast.WalkContinue, nil
	})
	return outside.String(), inside.String()
}

// isSeparator reports whether r ends a word. An address, a URL or a path is one word, so its parts link to nothing.
func isSeparator(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) && !strings.ContainsRune(`@#-_./:\=+%`, r)
}

func (l *Links) addWords(text string, allowMentions bool) {
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		if len(word) > maxWordLength {
			continue
		}
		word = strings.ToLower(strings.TrimRight(strings.TrimLeft(word, "_."), "-_.:/"))
		if name, ok := strings.CutPrefix(word, "@"); ok {
			if allowMentions && isName(name) {
				l.Mentions = appendDistinct(l.Mentions, name, MaxMentions)
			}
		} else if ref, _, _ := strings.Cut(word, ":"); isRef(ref) && !strings.Contains(word, "/") {
			l.Refs = appendDistinct(l.Refs, ref, MaxRefs)
		}
	}
}

func appendDistinct(list []string, item string, limit int) []string {
	if len(list) >= limit || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func isName(name string) bool {
	return name != "" && !strings.ContainsAny(name, `#:\=%`) && !strings.ContainsAny(name[:1], "@-./+")
}

// isRef reports whether word has the form of a short id, a uid, a qualified ref or an imported id.
func isRef(word string) bool {
	hasDigit := strings.ContainsAny(word, "0123456789")
	if strings.Trim(word, "0123456789abcdefghjkmnpqrstvwxyz") == "" {
		return len(word) == 6 || hasDigit && 4 <= len(word) && len(word) <= 26
	}
	return IsImportedRef(word)
}

// IsImportedRef reports whether a ref from Scan may be an id from another tracker, such as #12 or proj-12.
func IsImportedRef(ref string) bool {
	if strings.ContainsAny(ref, `@\=`) {
		return false
	}
	if index := strings.LastIndexByte(ref, '#'); index >= 0 {
		return index+1 < len(ref)
	}
	prefix, number, _ := strings.Cut(ref, "-")
	return prefix != "" && unicode.IsLetter(rune(prefix[0])) && strings.ContainsAny(number, "0123456789")
}
