package storage

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/words"
	"github.com/git-kata/kata/internal/workflow"
)

// Selection is a query.Expr bound to a snapshot. It includes a transaction's changes, and never a deleted issue.
//
// The index evaluates a superset of the matches without decoding any issue.
// Only the conjuncts that it cannot decide are then tested on each candidate.
type Selection struct {
	snapshot *Snapshot
	// expr has its refs resolved, and residual is those of its conjuncts that the index cannot decide.
	expr, residual query.And
	order          *query.Order
}

// SelectFilter is Select for a filter, with any further conditions.
func (s *Snapshot) SelectFilter(filter query.Filter, conditions ...query.Expr) (*Selection, error) {
	expr, err := filter.Compile()
	if err != nil {
		return nil, err
	}
	return s.Select(append(query.And{expr}, conditions...))
}

// Select expands the named queries in expr, resolves its refs, and binds it to the snapshot.
func (s *Snapshot) Select(expr query.Expr) (*Selection, error) {
	expanded, order, err := query.Expand(expr, s.GetQueryEnvironment())
	resolved := query.Rewrite(expanded, func(leaf query.Expr, _ bool) query.Expr {
		if err == nil {
			leaf, err = s.resolveLeaf(leaf)
		}
		return leaf
	})
	if err != nil {
		return nil, err
	}
	return (&Selection{snapshot: s, order: order}).Narrow(resolved), nil
}

// Narrow returns the selection with further conditions, which must need neither query.Expand nor a ref resolved.
func (sel *Selection) Narrow(conditions ...query.Expr) *Selection {
	all := query.Conjuncts(append(query.And{sel.expr}, conditions...))
	residual := slices.DeleteFunc(slices.Clone(all), func(e query.Expr) bool { return !query.Contains(e, needsIssue) })
	return &Selection{sel.snapshot, all, residual, sel.order}
}

// GetOrder returns the order that the query's sort: term gives, or else fallback.
func (sel *Selection) GetOrder(fallback query.Order) query.Order {
	return *cmp.Or(sel.order, &fallback)
}

// HasOrder reports whether the query has a sort: term.
func (sel *Selection) HasOrder() bool { return sel.order != nil }

// needsIssue reports whether the index alone cannot decide a leaf.
func needsIssue(leaf query.Expr) bool {
	switch e := leaf.(type) {
	case query.Owner, query.State:
		return true
	case query.Text:
		return !index.IsExact(e)
	}
	return false
}

// approximate returns an expression that the index can evaluate, and that matches a superset or else a subset of expr.
func approximate(expr query.Expr, superset bool) query.Expr {
	return query.Rewrite(expr, func(leaf query.Expr, negated bool) query.Expr {
		if !needsIssue(leaf) {
			return leaf
		}
		upper, lower := getBounds(leaf)
		if superset != negated {
			return upper
		}
		return lower
	})
}

// getBounds returns a superset and a subset of a leaf that needs the issue.
func getBounds(leaf query.Expr) (upper, lower query.Expr) {
	isOpen, isLeased := query.Status(issue.Open), query.Term(issue.LeasedTerm)
	switch leaf {
	case query.Owner(""):
		lower = query.Not{Operand: query.Term(issue.OwnedTerm)}
		return query.Or{lower, isLeased}, lower
	case query.Ready, query.ReadyForOwner:
		return query.And{isOpen, query.Not{Operand: query.Term(issue.DeliveredTerm)}}, query.Or{}
	case query.Blocked:
		return query.And{isOpen, query.AnyTerm(issue.DependentTerm, issue.ChildTerm)}, query.Or{}
	case query.Overdue:
		return query.And{isOpen, query.Term(issue.MetaTerm(issue.DeadlineKey))}, query.Or{}
	}
	if owner, ok := leaf.(query.Owner); ok {
		upper = query.Term(issue.OwnerTerm(string(owner)))
		return upper, query.And{upper, query.Not{Operand: isLeased}}
	}
	return leaf, query.Or{}
}

// LoadIndex returns the index that can evaluate IndexQuery.
func (sel *Selection) LoadIndex() (*index.Index, error) {
	if query.Contains(sel.expr, func(leaf query.Expr) bool { _, isText := leaf.(query.Text); return isText }) {
		return sel.snapshot.LoadSearchIndex()
	}
	return sel.snapshot.LoadIndex()
}

// IndexQuery selects a superset of the matches. MatchesCandidate decides each of them.
func (sel *Selection) IndexQuery(order query.Order) index.Query {
	return index.Query{Where: approximate(sel.expr, true), Order: order}
}

// Scan yields the matches in order, and decodes each only on demand. Call GetIssue before mutating one.
func (sel *Selection) Scan(order query.Order) iter.Seq2[*issue.Issue, error] {
	return func(yield func(*issue.Issue, error) bool) {
		if err := sel.visitMatches(sel.IndexQuery(order), func(is *issue.Issue) bool { return yield(is, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

func (sel *Selection) visitMatches(candidates index.Query, visit func(*issue.Issue) bool) error {
	s, order := sel.snapshot, candidates.Order
	ix, err := sel.LoadIndex()
	if err != nil {
		return err
	}
	var modified []*issue.Issue
	for _, is := range s.modified.issues {
		if matches, err := sel.Matches(is); err != nil {
			return err
		} else if matches {
			modified = append(modified, is)
		}
	}
	slices.SortFunc(modified, order.Compare)
	visitModifiedBefore := func(limit *issue.Issue) bool {
		for ; len(modified) > 0 && (limit == nil || order.Compare(modified[0], limit) < 0); modified = modified[1:] {
			if !visit(modified[0]) {
				return false
			}
		}
		return true
	}
	rules := s.getRuleSource()
	// The index knows nothing of a transaction's changes, which can close an issue's last child.
	if len(s.modified.issues) == 0 && candidates.MayBeReady == nil && slices.ContainsFunc(sel.residual, isReadyLeaf) {
		candidates.MayBeReady = rules.phases.MayBeReady
	}
	for is, err := range ix.Scan(candidates) {
		matches := false
		if err == nil && s.modified.issues[is.UID] == nil {
			matches, err = sel.MatchesCandidate(is)
		}
		if err != nil || matches && (!visitModifiedBefore(is) || !visit(is)) {
			return err
		}
	}
	if rules.err == nil {
		visitModifiedBefore(nil)
	}
	return rules.err
}

func isReadyLeaf(e query.Expr) bool { return e == query.Ready || e == query.ReadyForOwner }

// Count returns the number of matches. It decodes only the issues that the index cannot decide.
func (sel *Selection) Count() (count int, err error) {
	candidates, surelyReady := sel.IndexQuery(query.ByOldest), map[events.UID]bool{}
	ix, err := sel.LoadIndex()
	if err == nil && len(sel.snapshot.modified.issues) == 0 {
		certain := approximate(sel.expr, false)
		if count, err = ix.Count(index.Query{Where: certain}); len(sel.residual) == 0 {
			return count, err
		}
		candidates.Where = query.And{candidates.Where, query.Not{Operand: certain}}
		if phases := sel.snapshot.getRuleSource().phases; len(sel.residual) == 1 && isReadyLeaf(sel.residual[0]) {
			candidates.MayBeReady = func(outline issue.Outline) bool {
				mayBeReady := phases.MayBeReady(outline)
				if mayBeReady && phases.IsSurelyReady(outline) {
					surelyReady[outline.UID] = true
				}
				return mayBeReady && !surelyReady[outline.UID]
			}
		}
	}
	if err != nil {
		return 0, err
	}
	err = sel.visitMatches(candidates, func(*issue.Issue) bool { count++; return true })
	return count + len(surelyReady), err
}

// NextChange returns the earliest time at which a lease or a schedule can change the selection without a commit, or 0.
func (sel *Selection) NextChange() (events.Time, error) {
	timed := query.AnyTerm(issue.LeasedTerm, issue.MetaTerm(issue.ScheduledKey))
	list, err := sel.snapshot.FindAll(index.Query{Status: issue.Open, Where: timed})
	next, ruleErr := EvaluateRules(sel.snapshot, func(phases *workflow.Phases) (events.Time, error) { return phases.NextChange(list...), nil })
	return next, cmp.Or(err, ruleErr)
}

// Matches reports whether an issue is in the selection.
func (sel *Selection) Matches(is *issue.Issue) (bool, error) {
	if is.Deleted() {
		return false, nil
	}
	return sel.snapshot.evaluateExpr(sel.expr, is)
}

// MatchesCandidate is Matches for an issue that IndexQuery selected.
func (sel *Selection) MatchesCandidate(is *issue.Issue) (bool, error) {
	if len(sel.residual) == 0 {
		return true, nil
	}
	return sel.snapshot.evaluateExpr(sel.residual, is)
}

func (s *Snapshot) evaluateExpr(expr query.Expr, is *issue.Issue) (bool, error) {
	listTerms := sync.OnceValue(is.Terms)
	return EvaluateRules(s, func(phases *workflow.Phases) (matches bool, err error) {
		matches = query.Evaluate(expr, is, func(leaf query.Expr) bool {
			switch e := leaf.(type) {
			case query.Term:
				return slices.Contains(listTerms(), issue.Term(e))
			case query.TermPrefix:
				return slices.ContainsFunc(listTerms(), func(term issue.Term) bool { return strings.HasPrefix(string(term), string(e)) })
			case query.Owner:
				return is.Holder(s.At) == string(e)
			case query.Text:
				found, readErr := s.containsText(is, e)
				err = cmp.Or(err, readErr)
				return found
			}
			switch leaf {
			case query.Ready:
				return phases.GetReadiness(is).Phase == workflow.Ready
			case query.ReadyForOwner:
				return phases.GetReadinessForOwner(is).Phase == workflow.Ready
			case query.Blocked:
				return phases.IsBlocked(is)
			case query.Overdue:
				return is.IsOpen() && is.Overdue(s.At)
			}
			panic(fmt.Sprintf("the query node %#v was not resolved", leaf))
		})
		return matches, err
	})
}

// containsText reads the issue's comments only if its title and body do not match.
func (s *Snapshot) containsText(is *issue.Issue, text query.Text) (bool, error) {
	texts := []string{is.Title, is.Body}
	matchesTexts := func() bool {
		if text.IsPhrase {
			return words.ContainsPhrase(texts, text.Words)
		}
		return words.ContainsAll(texts, words.Parse(text.Words))
	}
	if found := matchesTexts(); found || is.Comments == 0 {
		return found, nil
	}
	comments, err := s.Tree.Comments(is.UID, is.Comments)
	for _, comment := range comments {
		texts = append(texts, comment.Body)
	}
	return matchesTexts(), err
}
