package query

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/words"
)

// The limits of a query.
const (
	MaxLength = 4 << 10 // in bytes
	maxDepth  = 32
)

// SyntaxError is the cause of every error that Parse returns.
type SyntaxError struct {
	// Column is the 1-based position in the query, in characters.
	Column int
	Err    error
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("query, column %d: %v", e.Column, e.Err) }

func newSyntaxError(text string, offset int, cause error) error {
	column := utf8.RuneCountInString(text[:offset]) + 1
	return failure.Validation.New("%w", &SyntaxError{column, cause}).WithCode("invalid_query").WithDetails(failure.Details{Position: column})
}

// Parse parses the query language. Blank text matches no issue.
//
//	query = all {"OR" all}
//	all   = unary {["AND"] unary}
//	unary = ("-" | "NOT") unary | "(" query ")" | key ":" value {"," value} | word | phrase
func Parse(text string) (Expr, error) {
	if len(text) > MaxLength {
		return nil, newSyntaxError(text, MaxLength, fmt.Errorf("the query is over the limit of %d bytes; shorten it", MaxLength))
	}
	tokens, err := splitTokens(text)
	if err != nil || len(tokens) == 1 {
		return Or{}, err
	}
	p := parser{text: text, tokens: tokens}
	expr, err := p.parseAlternatives()
	if err == nil && p.tokens[0].kind != endToken {
		err = p.newError(p.tokens[0].span, "this ) has no ( before it; remove it")
	}
	return And{expr, OpenByDefault{}}, err
}

type parser struct {
	text string
	// tokens are those not yet consumed.
	tokens []token
	depth  int
}

func (p *parser) newError(at span, format string, args ...any) error {
	return newSyntaxError(p.text, at.start, fmt.Errorf(format, args...))
}

func (p *parser) acceptToken(kind tokenKind) bool {
	accepted := p.tokens[0].kind == kind
	if accepted {
		p.tokens = p.tokens[1:]
	}
	return accepted
}

func (p *parser) parseAlternatives() (Expr, error) {
	var alternatives Or
	for more := true; more; more = p.acceptToken(orToken) {
		var all And
		for len(all) == 0 || p.acceptToken(andToken) || !slices.Contains([]tokenKind{endToken, closeToken, orToken}, p.tokens[0].kind) {
			operand, err := p.parseUnary()
			if err != nil {
				return nil, err
			}
			all = append(all, operand)
		}
		alternatives = append(alternatives, unwrapSingle(all))
	}
	return unwrapSingle(alternatives), nil
}

func unwrapSingle[T interface {
	And | Or
	Expr
}](operands T) Expr {
	if len(operands) == 1 {
		return operands[0]
	}
	return operands
}

func (p *parser) parseUnary() (Expr, error) {
	t := p.tokens[0]
	if p.depth++; p.depth > maxDepth {
		return nil, p.newError(t.span, "nesting is over the limit of %d levels; simplify the query", maxDepth)
	}
	defer func() { p.depth-- }()
	switch {
	case p.acceptToken(notToken):
		if t.text == "-" && p.tokens[0].start != t.end {
			return nil, p.newError(t.span, "- negates the term that it touches; remove the space after it")
		}
		operand, err := p.parseUnary()
		if err == nil && Contains(operand, isLeaf[Sort]) {
			err = p.newError(t.span, "sort: cannot be negated; use one of %s", failure.List(OrderNames()))
		}
		return Not{operand}, err
	case p.acceptToken(openToken):
		inner, err := p.parseAlternatives()
		if err == nil && !p.acceptToken(closeToken) {
			err = p.newError(t.span, "this ( is not closed; add a )")
		}
		return inner, err
	case p.acceptToken(qualifierToken):
		return p.parseQualifier(t)
	case p.acceptToken(textToken):
		if strings.HasPrefix(p.text[t.start:], "--") {
			return nil, p.newError(t.span, "%q is a flag, not a term; write key:value, or put it in double quotes to search for the text", t.text)
		}
		if len(words.Parse(t.text)) == 0 {
			return nil, p.newError(t.span, "%q has no word; search for letters or digits, and join alternatives with OR", t.text)
		}
		return Text{t.text, t.isQuoted}, nil
	case t.kind == endToken:
		return nil, p.newError(t.span, "the query ends where a term is expected; add one, or remove the operator")
	}
	return nil, p.newError(t.span, "a term is expected before %s", t.text)
}

func (p *parser) parseQualifier(t token) (Expr, error) {
	key, err := findKey(t.text)
	if err != nil {
		return nil, newSyntaxError(p.text, t.start, err)
	}
	var alternatives Or
	for _, value := range t.values {
		if strings.TrimSpace(value.text) == "" && (!value.isQuoted || key.Name != metaPrefix) {
			return nil, p.newError(value, "%s: has no value; write one with no space before it, as in %s", t.text, key.Example)
		}
		expr, err := key.parseValue(t.text, value)
		if err != nil {
			return nil, newSyntaxError(p.text, value.start, err)
		}
		alternatives = append(alternatives, expr)
	}
	if len(alternatives) > 1 && Contains(alternatives, isLeaf[Sort]) {
		return nil, p.newError(t.values[1], "sort: takes one order; remove the others")
	}
	return unwrapSingle(alternatives), nil
}

func isLeaf[T Expr](leaf Expr) bool {
	_, ok := leaf.(T)
	return ok
}
