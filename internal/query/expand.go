package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

// Environment is what a query's meaning depends on, apart from the issues.
type Environment struct {
	Actor string
	Now   time.Time
	// GetSaved returns the text of a named query.
	GetSaved func(name string) (string, error)
}

// maxSavedExpansions bounds the size of an expression whose named queries use each other.
const maxSavedExpansions = 64

// Expand returns expr with every Saved, Author, Time, Sort and OpenByDefault node replaced, and Me resolved.
// order is that of the last Sort node outside a named query, else of one inside, else nil.
func Expand(expr Expr, env Environment) (expanded Expr, order *Order, err error) {
	x := expander{Environment: env}
	expanded = x.expandLeaves(expr, nil)
	if x.isOpenByDefault {
		allowed := Or{Status(issue.Open)}
		if requests := findClosedRequests(expanded, false); requests != nil {
			allowed = append(allowed, requests)
		}
		expanded = And{expanded, unwrapSingle(allowed)}
	}
	namesOwner := func(e Expr) bool { return isLeaf[Owner](e) && e != Expr(Owner("")) }
	if slices.ContainsFunc(Conjuncts(expanded), namesOwner) {
		expanded = Rewrite(expanded, func(leaf Expr, _ bool) Expr {
			if leaf == Ready {
				return ReadyForOwner
			}
			return leaf
		})
	}
	return expanded, x.order, x.err
}

type expander struct {
	Environment
	isOpenByDefault bool
	order           *Order
	orderDepth      int
	expansionCount  int
	err             error
}

// expandLeaves expands expr, which is nested in the named queries of path.
func (x *expander) expandLeaves(expr Expr, path []string) Expr {
	resolveMe := func(name string) string {
		if name == Me {
			return x.Actor
		}
		return name
	}
	return Rewrite(expr, func(leaf Expr, _ bool) Expr {
		switch e := leaf.(type) {
		case Owner:
			return Owner(resolveMe(string(e)))
		case Author:
			return Term(issue.AuthorTerm(resolveMe(string(e))))
		case Time:
			resolved, err := e.resolveRange(x.Now)
			if err != nil && x.err == nil {
				x.err = failure.Validation.New("%w", err).WithCode("invalid_query")
			}
			return resolved
		case Saved:
			parsed, err := x.parseSaved(string(e), path)
			if x.err = cmp.Or(x.err, err); x.err != nil {
				return Or{}
			}
			return x.expandLeaves(parsed, append(slices.Clip(path), string(e)))
		case Sort:
			if x.order == nil || len(path) <= x.orderDepth {
				x.order, x.orderDepth = new(Order(e)), len(path)
			}
			return And{}
		case OpenByDefault:
			x.isOpenByDefault = true
			return And{}
		}
		return leaf
	})
}

func (x *expander) parseSaved(name string, path []string) (Expr, error) {
	if slices.Contains(path, name) {
		return nil, failure.Validation.New("the named query %q uses itself (%s); change one of them with kata query save", name, strings.Join(append(path, name), " -> "))
	}
	if x.expansionCount++; x.expansionCount > maxSavedExpansions {
		return nil, failure.Validation.New("the query uses named queries more than %d times; simplify it", maxSavedExpansions)
	}
	text, err := x.GetSaved(name)
	if err != nil {
		return nil, err
	}
	parsed, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("the named query %q: %w", name, err)
	}
	return parsed, nil
}

// findClosedRequests returns a condition under which a closed issue that matches expr, or with
// negated does not match it, was asked for. It returns nil if expr never asks for closed issues.
func findClosedRequests(expr Expr, negated bool) Expr {
	var operands []Expr
	isAlternative := negated
	switch e := expr.(type) {
	case Not:
		return findClosedRequests(e.Operand, !negated)
	case And:
		operands = e
	case Or:
		operands, isAlternative = e, !negated
	default:
		if asksForClosed(expr, negated) {
			return And{}
		}
	}
	var requests Or
	for _, operand := range operands {
		request := findClosedRequests(operand, negated)
		switch {
		case request == nil:
		case !isAlternative:
			requests = append(requests, request)
		case negated:
			requests = append(requests, And{Not{operand}, request})
		default:
			requests = append(requests, And{operand, request})
		}
	}
	if requests == nil {
		return nil
	}
	return unwrapSingle(requests)
}

func asksForClosed(leaf Expr, negated bool) bool {
	switch e := leaf.(type) {
	case Status:
		return e == "" || (e == Status(issue.Open)) == negated
	case TimeRange:
		return e.Field == ClosedAt && !negated
	case ID, Commit:
		return !negated
	}
	return false
}
