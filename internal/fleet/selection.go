package fleet

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/plan"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
)

// Scope names the issues of a run or a merge: those beneath a root, or those that match a query.
type Scope struct {
	// Root is the ref of a plan's root or of an epic. For a run it may also be a plan file.
	Root  string
	Query string
}

// selection is a resolved Scope.
type selection struct {
	// root is empty for a query, and parsedQuery is nil for a root.
	root        events.UID
	parsedQuery query.Expr
	// key identifies the selection in file names and in queryKey.
	key string
	// arguments select it on kata-fleet's command line.
	arguments string
	// adoptsRoot means that the root is an ordinary issue without children, and is run itself.
	adoptsRoot bool
}

// boundQuery is a selection's query, expanded for one snapshot.
type boundQuery struct {
	// expr matches open and closed issues alike. It is nil for a root.
	expr query.Expr
	// assignees are the owners that the query names. An issue that is assigned to one of them is run.
	assignees []string
	// hasVolatileTerms means that a claim or a handoff can change whether an issue matches the query.
	hasVolatileTerms bool
}

// queryKey is the metadata key that keeps a task in a query with volatile terms.
const queryKey = "fleet.query"

func (s Scope) validateScope() error {
	switch hasQuery := strings.TrimSpace(s.Query) != ""; {
	case hasQuery && s.Root != "":
		return failure.Usage.New("give either %q or --query, not both; quote a query of several terms, and use under:REF for those beneath an issue", s.Root)
	case hasQuery:
		_, err := query.Parse(s.Query)
		return err
	case s.Root == "":
		return failure.Usage.New("no issues are selected; give a plan, an epic's ref, or --query, as in --query label:agent")
	}
	return nil
}

// isPlanFile reports whether Root names a file, existing or not.
func (s Scope) isPlanFile() bool {
	info, err := os.Stat(s.Root)
	return err == nil && !info.IsDir() || strings.ContainsAny(s.Root, `/\`)
}

// applyPlanFile applies the plan, and returns the scope of its root.
func (f *Fleet) applyPlanFile(ctx context.Context, path string, hasPlanner bool) (Scope, error) {
	p, err := plan.ReadFile(path)
	if err != nil {
		return Scope{}, err
	}
	applied, err := ops.Run(ctx, f.shared.WithDryRun(true), &ops.ApplyPlan{Plan: p})
	if err == nil && applied.Root.Work.Cycles == 0 && !hasPlanner {
		err = failure.Validation.New("%s has no tasks; add some, or give a --planner to write them", path)
	}
	if err == nil && applied.Changed {
		applied, err = ops.Run(ctx, f.shared, &ops.ApplyPlan{Plan: p})
	}
	if err != nil {
		return Scope{}, err
	}
	return Scope{Root: string(applied.Root.UID)}, nil
}

// resolveScope checks the scope's refs against the board.
func (f *Fleet) resolveScope(ctx context.Context, scope Scope) (selection, error) {
	return board.Read(ctx, f.local, func(s *storage.Snapshot) (selection, error) {
		if scope.Root == "" {
			text := strings.TrimSpace(scope.Query)
			parsed, err := query.Parse(text)
			if err == nil {
				_, err = s.Select(parsed)
			}
			return selection{parsedQuery: parsed, key: issue.Fingerprint(text)[:12], arguments: "--query " + sanitize.Quote(text)}, err
		}
		root, err := s.Resolve(scope.Root)
		if err != nil {
			return selection{}, err
		}
		return selection{root: root.UID, key: root.UID.Lower(), arguments: root.ShortID}, nil
	})
}

// resolveRunScope is resolveScope for a run, whose Root may be a plan file.
func (f *Fleet) resolveRunScope(ctx context.Context, scope Scope, hasPlanner bool) (sel selection, err error) {
	isFile := scope.isPlanFile()
	if isFile {
		scope, err = f.applyPlanFile(ctx, scope.Root, hasPlanner)
	}
	if err == nil {
		err = f.syncBoard(ctx)
	}
	if err != nil {
		return sel, err
	}
	if sel, err = f.resolveScope(ctx, scope); err != nil && scope.Root != "" && !isFile {
		err = fmt.Errorf("there is no file %q, and as a ref: %w", scope.Root, err)
	}
	return sel, err
}

// bindQuery expands the query. Running an issue changes its owner and its state, which must not
// take it out of the query, so a task that this query started only has to match the other terms.
func (sel selection) bindQuery(s *storage.Snapshot) (bound boundQuery, err error) {
	if sel.parsedQuery == nil {
		return bound, nil
	}
	anyStatus := query.Rewrite(sel.parsedQuery, func(leaf query.Expr, _ bool) query.Expr {
		if leaf == (query.OpenByDefault{}) {
			return query.And{}
		}
		return leaf
	})
	if bound.expr, _, err = query.Expand(anyStatus, s.GetQueryEnvironment()); err != nil {
		return bound, err
	}
	stable := query.Rewrite(bound.expr, func(leaf query.Expr, negated bool) query.Expr {
		if owner, ok := leaf.(query.Owner); ok && owner != "" && !negated {
			bound.assignees = append(bound.assignees, string(owner))
		}
		if !isVolatile(leaf) {
			return leaf
		}
		if bound.hasVolatileTerms = true; negated {
			return query.Or{}
		}
		return query.And{}
	})
	if bound.hasVolatileTerms {
		bound.expr = query.Or{bound.expr, query.And{query.Term(issue.TaskTerm), query.Term(issue.MetaValueTerm(queryKey, sel.key)), stable}}
	}
	return bound, nil
}

// isVolatile reports whether running an issue, or the time that this takes, can change a predicate's value.
func isVolatile(leaf query.Expr) bool {
	var term string
	switch e := leaf.(type) {
	case query.Owner, query.State, query.TimeRange:
		return true
	case query.Term:
		term = string(e)
	case query.TermPrefix:
		term = string(e)
	}
	return slices.ContainsFunc([]string{"is:", "owner:", "meta:work.", "value:work.", "meta:fleet.", "value:fleet."},
		func(prefix string) bool { return strings.HasPrefix(term, prefix) })
}
