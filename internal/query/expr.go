// Package query holds the syntax tree that selects issues, and builds one from
// a Filter or from query text. Package storage evaluates it. This package does no I/O.
package query

import (
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// Expr is a predicate on issues. Only the types in this file implement it.
type Expr interface{ exprNode() }

// The operators.
type (
	// And matches when all operands do. An empty And matches every issue.
	And []Expr
	// Or matches when any operand does. An empty Or matches no issue.
	Or []Expr
	// Not matches when Operand does not.
	Not struct{ Operand Expr }
)

// The predicates that the index evaluates without decoding an issue.
type (
	// Term matches the issues that have an index term, such as issue.LabelTerm("bug").
	Term issue.Term
	// TermPrefix matches the issues that have a term that starts with it.
	TermPrefix issue.Term
	// Status matches open or closed issues, or with "" both.
	Status issue.Status
	// IDPrefix matches the issues whose short id starts with it.
	IDPrefix string
	// UID matches one issue.
	UID events.UID
	// TimeRange matches the issues whose Field is at least From and less than To.
	TimeRange struct {
		Field    TimeField
		From, To events.Time
	}
)

// The predicates that depend on comments, other issues or the clock.
type (
	// Text matches the issues that contain every word of Words, or with IsPhrase those words in sequence.
	Text struct {
		Words    string
		IsPhrase bool
	}
	// Owner matches the issues that an actor holds, or with "" the unowned ones. An expired claim counts as none.
	Owner string
	// ID matches the issue with this ref.
	ID string
	// Parent matches the children of the issue with this ref.
	Parent string
	// Under matches the descendants of the issue with this ref.
	Under string
	// BlockedBy matches the issues that the issue with this ref blocks.
	BlockedBy string
	// Blocks matches the blockers of the issue with this ref.
	Blocks string
	// Commit matches the issues that cite a commit, or that its message names. It is a full or abbreviated id.
	Commit string
	// State matches the issues in a derived state.
	State string
)

// The nodes that Expand replaces.
type (
	// Author matches the issues that an actor created.
	Author string
	// Time is a TimeRange as it was typed, so that a relative time follows the clock.
	Time struct {
		Field TimeField
		Range string
	}
	// Saved stands for the query that is stored on the board under this name.
	Saved string
	// Sort matches every issue, and sets the order of the result.
	Sort Order
	// OpenByDefault excludes closed issues from each alternative of the whole expression that does not ask for them.
	OpenByDefault struct{}
)

// The states.
const (
	// Ready matches the issues that can be started now; see workflow.Phases.GetReadiness.
	Ready State = "ready"
	// ReadyForOwner is Ready without regard to a claim. Expand substitutes it in a query that names an owner.
	ReadyForOwner State = "ready for its owner"
	// Blocked matches the open issues that wait for a blocker, their own or an ancestor's.
	Blocked State = "blocked"
	// Overdue matches the open issues whose deadline has passed.
	Overdue State = "overdue"
)

// Me is the Owner or Author that stands for the actor.
const Me = "@me"

func (And) exprNode()           {}
func (Or) exprNode()            {}
func (Not) exprNode()           {}
func (Term) exprNode()          {}
func (TermPrefix) exprNode()    {}
func (Status) exprNode()        {}
func (IDPrefix) exprNode()      {}
func (UID) exprNode()           {}
func (TimeRange) exprNode()     {}
func (Text) exprNode()          {}
func (Owner) exprNode()         {}
func (Author) exprNode()        {}
func (ID) exprNode()            {}
func (Parent) exprNode()        {}
func (Under) exprNode()         {}
func (BlockedBy) exprNode()     {}
func (Blocks) exprNode()        {}
func (Commit) exprNode()        {}
func (State) exprNode()         {}
func (Time) exprNode()          {}
func (Saved) exprNode()         {}
func (Sort) exprNode()          {}
func (OpenByDefault) exprNode() {}

// AnyTerm matches the issues that have at least one of terms.
func AnyTerm(terms ...issue.Term) Or {
	operands := make(Or, len(terms))
	for i, term := range terms {
		operands[i] = Term(term)
	}
	return operands
}

// Rewrite returns expr with each leaf replaced by the result of replace.
// negated reports whether the leaf is under an odd number of Not operators.
func Rewrite(expr Expr, replace func(leaf Expr, negated bool) Expr) Expr {
	rewriteAll := func(operands []Expr) []Expr {
		rewritten := make([]Expr, len(operands))
		for i, operand := range operands {
			rewritten[i] = Rewrite(operand, replace)
		}
		return rewritten
	}
	switch e := expr.(type) {
	case And:
		return And(rewriteAll(e))
	case Or:
		return Or(rewriteAll(e))
	case Not:
		return Not{Rewrite(e.Operand, func(leaf Expr, negated bool) Expr { return replace(leaf, !negated) })}
	}
	return replace(expr, false)
}

// Contains reports whether any leaf of expr satisfies test.
func Contains(expr Expr, test func(leaf Expr) bool) bool {
	containsMatch := func(operand Expr) bool { return Contains(operand, test) }
	switch e := expr.(type) {
	case And:
		return slices.ContainsFunc(e, containsMatch)
	case Or:
		return slices.ContainsFunc(e, containsMatch)
	case Not:
		return containsMatch(e.Operand)
	}
	return test(expr)
}

// Conjuncts returns the operands of expr and of the And operators nested in it, or expr alone if it is no And.
func Conjuncts(expr Expr) (conjuncts And) {
	operands, ok := expr.(And)
	if !ok {
		return And{expr}
	}
	for _, operand := range operands {
		conjuncts = append(conjuncts, Conjuncts(operand)...)
	}
	return conjuncts
}

// Evaluate reports whether an issue matches expr. It calls matchLeaf for each leaf that the issue alone cannot decide.
func Evaluate(expr Expr, is *issue.Issue, matchLeaf func(Expr) bool) bool {
	switch e := expr.(type) {
	case And:
		return !slices.ContainsFunc(e, func(operand Expr) bool { return !Evaluate(operand, is, matchLeaf) })
	case Or:
		return slices.ContainsFunc(e, func(operand Expr) bool { return Evaluate(operand, is, matchLeaf) })
	case Not:
		return !Evaluate(e.Operand, is, matchLeaf)
	case Status:
		return e == "" || is.Status == issue.Status(e)
	case UID:
		return is.UID == events.UID(e)
	case TimeRange:
		at := e.Field.GetValue(is)
		return at != 0 && e.From <= at && at < e.To
	case IDPrefix:
		return strings.HasPrefix(is.ShortID, string(e))
	}
	return matchLeaf(expr)
}
