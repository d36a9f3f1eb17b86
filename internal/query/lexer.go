package query

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/git-kata/kata/internal/failure"
)

type tokenKind int

const (
	endToken tokenKind = iota
	openToken
	closeToken
	notToken
	andToken
	orToken
	textToken      // a word or a quoted phrase
	qualifierToken // key:value,value
)

// A span is text with its quotes removed, and its byte range in the query.
type span struct {
	text       string
	start, end int
	isQuoted   bool
}

type token struct {
	kind tokenKind
	// span is the key of a qualifier, and the whole of any other token.
	span
	values []span
}

// splitTokens returns the tokens of text, then an endToken. With an error it still returns them, for completion.
func splitTokens(text string) (tokens []token, err error) {
	l := lexer{text: text}
	for {
		l.offset += len(l.getRest()) - len(strings.TrimLeftFunc(l.getRest(), unicode.IsSpace))
		if l.offset == len(text) {
			break
		}
		tokens = append(tokens, l.readToken())
	}
	tokens = append(tokens, token{span: span{start: len(text), end: len(text)}})
	operators := map[string]tokenKind{"AND": andToken, "OR": orToken, "NOT": notToken}
	for i := len(tokens) - 2; i >= 0; i-- {
		t, next := &tokens[i], tokens[i+1].kind
		// In lower case these are ordinary words, except before something that cannot be prose.
		kind, isOperator := operators[strings.ToUpper(t.text)]
		if isOperator && t.kind == textToken && !t.isQuoted && (operators[t.text] == kind || next == qualifierToken || next == openToken || next == notToken) {
			t.kind = kind
		}
	}
	return tokens, l.err
}

type lexer struct {
	text   string
	offset int
	err    error
}

func (l *lexer) getRest() string { return l.text[l.offset:] }

func (l *lexer) readToken() token {
	start := l.offset
	if i := strings.IndexByte("()-", l.text[start]); i >= 0 && !strings.HasPrefix(l.getRest(), "--") {
		l.offset++
		return token{kind: []tokenKind{openToken, closeToken, notToken}[i], span: span{text: l.text[start:l.offset], start: start, end: l.offset}}
	}
	for _, operator := range []string{"NOT(", "AND(", "OR("} {
		if strings.HasPrefix(l.getRest(), operator) {
			return token{kind: textToken, span: l.readSpan('(')}
		}
	}
	key := l.readSpan(':')
	first, _ := utf8.DecodeRuneInString(l.getRest()[min(1, len(l.getRest())):])
	// A URL, a C++ name or a time of day is text.
	isKey := strings.HasPrefix(l.getRest(), ":") && first != ':' && !strings.HasPrefix(l.getRest(), "://") && isKeySyntax(l.text[start:l.offset])
	if !isKey {
		l.offset = start
		return token{kind: textToken, span: l.readSpan(' ')}
	}
	t := token{kind: qualifierToken, span: key}
	for more := true; more; more = strings.HasPrefix(l.getRest(), ",") {
		l.offset++
		t.values = append(t.values, l.readSpan(','))
	}
	return t
}

func isKeySyntax(key string) bool {
	isOther := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && r != '-' && r != '_' }
	name, _, _ := strings.Cut(key, ".")
	return name != "" && !strings.ContainsFunc(name, isOther) && (name == key || !strings.ContainsAny(key, "/") && !isFileLocation(key))
}

// isFileLocation reports whether key, which contains a dot, is more like main.go in "main.go:12" than like meta.KEY.
func isFileLocation(key string) bool {
	name, _, _ := strings.Cut(key, ".")
	return failure.Suggest(name, []string{"meta", "metadata"}) == "" && strings.Count(key, ".") == 1 && len(key)-len(name) <= len(".yaml")
}

// readSpan reads up to a space, the separator or an unmatched closing parenthesis, outside quotes.
func (l *lexer) readSpan(separator rune) span {
	result := span{start: l.offset}
	var text strings.Builder
	quoteStart, depth := -1, 0
	for l.offset < len(l.text) {
		r, size := utf8.DecodeRuneInString(l.getRest())
		if quoteStart < 0 && (unicode.IsSpace(r) || r == separator || r == ')' && depth == 0) {
			break
		}
		switch {
		case quoteStart >= 0 && (strings.HasPrefix(l.getRest(), `\"`) || strings.HasPrefix(l.getRest(), `\\`)):
			text.WriteByte(l.text[l.offset+1])
			size++
		case isQuote(r) && quoteStart < 0:
			quoteStart, result.isQuoted = l.offset, true
		case r == '"' || isQuote(r) && l.text[quoteStart] != '"':
			quoteStart = -1
		default:
			if text.WriteRune(r); quoteStart < 0 && r == '(' {
				depth++
			} else if quoteStart < 0 && r == ')' {
				depth--
			}
		}
		l.offset += size
	}
	if quoteStart >= 0 && l.err == nil {
		l.err = newSyntaxError(l.text, quoteStart, errors.New(`this quote is not closed; add a " after the text`))
	}
	result.text, result.end = text.String(), l.offset
	return result
}

// isQuote accepts the typographic quotes that editors and phones substitute.
func isQuote(r rune) bool { return r == '"' || r == '“' || r == '”' }

// Quote returns value in a form that the parser reads as one value.
func Quote(value string) string {
	if value != "" && value != "*" && !strings.ContainsAny(value[:1], ":/") && !strings.ContainsFunc(value, func(r rune) bool { return unicode.IsSpace(r) || isQuote(r) || strings.ContainsRune(",()", r) }) {
		return value
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
}
