package present

import (
	"path"
	"slices"
	"strings"
)

// TokenKind is the syntactic class of a token. Its values are also classes of the dashboard's style sheet.
type TokenKind string

// The kinds of token.
const (
	PlainToken   TokenKind = ""
	KeywordToken TokenKind = "keyword"
	StringToken  TokenKind = "string"
	NumberToken  TokenKind = "number"
	CommentToken TokenKind = "comment"
)

// Token is a part of a line of source code.
type Token struct {
	Kind TokenKind
	Text string
}

// Highlighter splits consecutive lines of one file into tokens. It is a scanner of comments, strings,
// numbers and keywords, since a library of full lexers would add its initialiser to every command.
type Highlighter struct {
	syntax   syntax
	keywords map[string]bool
	// open is the comment or string that the previous line did not end.
	open *delimiter
}

// NewHighlighter selects a language by file name. For an unknown one, every line is one plain token.
func NewHighlighter(filePath string) Highlighter {
	name := strings.ToLower(path.Base(filePath))
	h := Highlighter{syntax: findSyntax(name[strings.LastIndexByte(name, '.')+1:]), keywords: map[string]bool{}}
	for keyword := range strings.FieldsSeq(h.syntax.keywords) {
		h.keywords[keyword] = true
	}
	return h
}

// SplitLine returns the tokens of the next line. Their texts concatenate to line.
func (h *Highlighter) SplitLine(line string) (tokens []Token) {
	if h.syntax.delimiters == nil {
		return []Token{{PlainToken, line}}
	}
	plainStart := 0
	for i := 0; i < len(line); {
		kind, end := h.scanToken(line, i)
		if kind != PlainToken {
			if plainStart < i {
				tokens = append(tokens, Token{PlainToken, line[plainStart:i]})
			}
			tokens, plainStart = append(tokens, Token{kind, line[i:end]}), end
		}
		i = end
	}
	if plainStart < len(line) {
		tokens = append(tokens, Token{PlainToken, line[plainStart:]})
	}
	return tokens
}

func (h *Highlighter) scanToken(line string, start int) (kind TokenKind, end int) {
	if h.open != nil {
		return h.scanDelimited(h.open, line, start)
	}
	for end = start; end < len(line) && isWordByte(line[end]); {
		end++
	}
	switch word := line[start:end]; {
	case word == "":
	case '0' <= word[0] && word[0] <= '9':
		return NumberToken, end
	case h.keywords[word] || h.syntax.ignoresCase && h.keywords[strings.ToLower(word)]:
		return KeywordToken, end
	default:
		return PlainToken, end
	}
	index := slices.IndexFunc(h.syntax.delimiters, func(d delimiter) bool { return strings.HasPrefix(line[start:], d.start) })
	// In a shell, # starts a comment only after a space.
	if index < 0 || line[start] == '#' && start > 0 && line[start-1] != ' ' && line[start-1] != '\t' {
		return PlainToken, start + 1
	}
	d := &h.syntax.delimiters[index]
	return h.scanDelimited(d, line, start+len(d.start))
}

// scanDelimited finds the end of a comment or string whose content begins at start.
func (h *Highlighter) scanDelimited(d *delimiter, line string, start int) (TokenKind, int) {
	h.open = nil
	for i := start; i < len(line) && d.end != ""; i++ {
		if strings.HasPrefix(line[i:], d.end) {
			return d.kind, i + len(d.end)
		}
		if line[i] == '\\' && d.hasEscapes {
			i++
		}
	}
	switch {
	case d.isMultiline:
		h.open = d
	case d.kind == StringToken: // An unpaired quote, such as an apostrophe.
		return PlainToken, start
	}
	return d.kind, len(line)
}

func isWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

type syntax struct {
	keywords    string
	delimiters  []delimiter
	ignoresCase bool
}

// delimiter encloses a comment or a string. An empty end is the end of the line.
type delimiter struct {
	kind                    TokenKind
	start, end              string
	isMultiline, hasEscapes bool
}

func findSyntax(extension string) syntax {
	const common = "if else for while return break continue true false "
	lineComment := func(start string) delimiter { return delimiter{kind: CommentToken, start: start} }
	blockComment := func(start, end string) delimiter { return delimiter{CommentToken, start, end, true, false} }
	newSyntax := func(keywords string, delimiters ...delimiter) syntax {
		return syntax{keywords: keywords, delimiters: append(delimiters, delimiter{StringToken, `"`, `"`, false, true}, delimiter{StringToken, "'", "'", false, true})}
	}
	slashes, stars, hash := lineComment("//"), blockComment("/*", "*/"), lineComment("#")
	tripleQuote := delimiter{StringToken, `"""`, `"""`, true, true}
	switch extension {
	case "go":
		return newSyntax(common+"case chan const default defer fallthrough func go goto import interface map nil package range select struct switch type var",
			slashes, stars, delimiter{StringToken, "`", "`", true, false})
	case "js", "jsx", "mjs", "cjs", "ts", "tsx":
		return newSyntax(common+"as async await case catch class const default delete do enum export extends finally from function implements import in "+
			"instanceof interface let new null of static super switch this throw try type typeof undefined var void yield",
			slashes, stars, delimiter{StringToken, "`", "`", true, true})
	case "rs":
		s := newSyntax(common+"as async await const crate dyn enum fn impl in let loop match mod move mut pub ref self Self static struct trait type unsafe use where", slashes, stars)
		s.delimiters = s.delimiters[:len(s.delimiters)-1] // A single quote also starts a lifetime.
		return s
	case "c", "h", "cc", "cpp", "hpp", "cs", "java", "kt", "scala", "swift", "dart", "php", "proto", "zig":
		return newSyntax(common+"abstract auto bool case catch char class const default do double enum extends final finally float fn fun func function "+
			"implements import include int interface let long namespace new null nullptr override package private protected public static struct "+
			"switch template this throw throws try typedef unsigned using val var virtual void", slashes, stars, tripleQuote)
	case "py", "pyi":
		return newSyntax("and as assert async await break class continue def del elif else except False finally for from global if import in is lambda "+
			"None nonlocal not or pass raise return True try while with yield", hash, tripleQuote, delimiter{StringToken, "'''", "'''", true, true})
	case "rb", "ex", "exs":
		return newSyntax(common+"and begin case class def defmodule defp do elsif end ensure module nil not or require rescue self then unless when yield", hash)
	case "sh", "bash", "zsh", "makefile", "mk", "dockerfile":
		return newSyntax(common+"case do done elif esac export fi function in local then until COPY CMD ENV FROM RUN", hash)
	case "yaml", "yml", "toml", "tf":
		return newSyntax("true false null", hash)
	case "json", "jsonc":
		return newSyntax("true false null", slashes)
	case "css", "scss":
		return newSyntax("important media import", stars)
	case "html", "xml", "svg", "vue":
		return newSyntax("", blockComment("<!--", "-->"))
	case "sql":
		s := newSyntax("add alter and as by create delete drop from group in index insert into join key limit not null on or order primary select set table update values where",
			lineComment("--"), stars)
		s.ignoresCase = true
		return s
	}
	return syntax{}
}
