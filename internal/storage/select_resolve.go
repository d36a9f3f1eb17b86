package storage

import (
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/workflow"
)

// resolveLeaf replaces a leaf that names an issue or a commit with leaves that the index evaluates.
func (s *Snapshot) resolveLeaf(leaf query.Expr) (query.Expr, error) {
	switch e := leaf.(type) {
	case query.ID:
		return s.resolveLink(string(e), func(is *issue.Issue) (query.Expr, error) { return query.UID(is.UID), nil })
	case query.Parent:
		return s.resolveLink(string(e), func(is *issue.Issue) (query.Expr, error) { return query.Term(issue.ParentTerm(is.UID)), nil })
	case query.Under:
		return s.resolveLink(string(e), s.resolveDescendants)
	case query.Blocks:
		return s.resolveLink(string(e), func(is *issue.Issue) (query.Expr, error) { return matchUIDs(is.BlockedBy), nil })
	case query.BlockedBy:
		if project, id := SplitRef(string(e)); project != "" && !strings.EqualFold(project, s.Manifest.Project) {
			return query.Term(issue.MetaTerm(issue.ForeignBlockerKey(project, id))), nil
		}
		return s.resolveLink(string(e), func(is *issue.Issue) (query.Expr, error) { return query.Term(issue.BlockedByTerm(is.UID)), nil })
	case query.Commit:
		return s.resolveCommit(string(e))
	case query.Text:
		identified, err := s.MatchIdentifier(e.Words)
		return query.Or{e, identified}, err
	}
	return leaf, nil
}

func (s *Snapshot) resolveLink(ref string, buildExpr func(*issue.Issue) (query.Expr, error)) (query.Expr, error) {
	is, err := s.Resolve(ref)
	if err != nil {
		return nil, err
	}
	return buildExpr(is)
}

func matchUIDs(uids []events.UID) (alternatives query.Or) {
	for _, uid := range uids {
		alternatives = append(alternatives, query.UID(uid))
	}
	return alternatives
}

// MatchIdentifier returns an expression for the issues that text identifies: by short id, uid, imported id or source ticket.
func (s *Snapshot) MatchIdentifier(text string) (query.Expr, error) {
	text = strings.TrimSpace(text)
	alternatives := query.AnyTerm(issue.AliasTerm(text), issue.ExternalIDTerm(text))
	project, id := SplitRef(text)
	if project != "" && !strings.EqualFold(project, s.Manifest.Project) || strings.ContainsAny(id, "/.") {
		return alternatives, nil
	}
	found, err := s.Tree.FindByShortID(strings.ToLower(id))
	for _, is := range found {
		alternatives = append(alternatives, query.UID(is.UID))
	}
	if IsUnreadable(err) {
		err = nil // The index reports unreadable issues.
	}
	return append(alternatives, query.Term(issue.AliasTerm(id))), err
}

func (s *Snapshot) resolveCommit(id string) (_ query.Expr, err error) {
	alternatives := query.Or{query.TermPrefix(issue.CommitTerm(id))}
	// Evidence that the closing clone could not verify may be abbreviated.
	for length := 4; length < len(id); length++ {
		alternatives = append(alternatives, query.Term(issue.CommitTerm(id[:length])))
	}
	var named []*issue.Issue
	if s.FindCommitIssues != nil {
		named, err = s.FindCommitIssues(s, id)
	}
	for _, is := range named {
		alternatives = append(alternatives, query.UID(is.UID))
	}
	return alternatives, err
}

// resolveDescendants matches the ParentTerm of root and of each descendant. It decodes no indexed issue.
func (s *Snapshot) resolveDescendants(root *issue.Issue) (query.Expr, error) {
	ix, err := s.LoadIndex()
	if err != nil {
		return nil, err
	}
	parents := []events.UID{root.UID}
	if len(s.modified.issues) == 0 {
		parents, err = ix.ListParentsBeneath(root.UID)
	} else {
		parents, err = EvaluateRules(s, func(phases *workflow.Phases) ([]events.UID, error) {
			for _, is := range phases.ListDescendants(root) {
				parents = append(parents, is.UID)
			}
			return parents, nil
		})
	}
	alternatives := make(query.Or, len(parents))
	for i, uid := range parents {
		alternatives[i] = query.Term(issue.ParentTerm(uid))
	}
	// In a cycle of parents, the root would be its own descendant.
	return query.And{alternatives, query.Not{Operand: query.UID(root.UID)}}, err
}
