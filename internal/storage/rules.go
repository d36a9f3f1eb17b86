package storage

import (
	"cmp"
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/workflow"
)

// EvaluateRules calls evaluate with the workflow rules over s. An error in reading an issue takes precedence over its result.
func EvaluateRules[T any](s *Snapshot, evaluate func(*workflow.Phases) (T, error)) (T, error) {
	source := s.getRuleSource()
	result, err := evaluate(source.phases)
	return result, cmp.Or(source.err, err)
}

// LookupIssue returns an issue as the workflow rules see it: nil if it is missing, unreadable or deleted.
// Call it inside EvaluateRules, which reports any error.
func (s *Snapshot) LookupIssue(uid events.UID) *issue.Issue { return s.getRuleSource().Get(uid) }

// LookupIssues is LookupIssue for the issues that have a term, oldest first.
func (s *Snapshot) LookupIssues(term issue.Term) []*issue.Issue {
	return s.getRuleSource().Issues(term)
}

// ruleSource adapts a snapshot, with a transaction's changes so far, to workflow.Source.
type ruleSource struct {
	snapshot *Snapshot
	phases   *workflow.Phases
	byUID    map[events.UID]*issue.Issue
	byTerm   map[issue.Term][]*issue.Issue
	outlines map[events.UID]issue.Outline
	err      error
}

func (s *Snapshot) getRuleSource() *ruleSource {
	if s.source == nil {
		s.source = &ruleSource{snapshot: s, byUID: map[events.UID]*issue.Issue{}, byTerm: map[issue.Term][]*issue.Issue{}, outlines: map[events.UID]issue.Outline{}}
		s.source.phases = workflow.NewPhases(s.source, s.At)
	}
	return s.source
}

// maxTreeReads is the number of issues that cost less to read from the tree than the index costs to open.
const maxTreeReads = 8

// Get implements workflow.Source.
func (r *ruleSource) Get(uid events.UID) *issue.Issue {
	is, ok := r.byUID[uid]
	if !ok && uid != "" {
		readIssue := r.snapshot.PeekIssue
		if r.snapshot.index == nil && len(r.byUID) < maxTreeReads {
			readIssue = r.snapshot.GetIssue
		}
		var err error
		if is, err = readIssue(uid); !IsUnreadable(err) {
			r.err = cmp.Or(r.err, err)
		}
		r.byUID[uid] = is
	}
	if is == nil || is.Deleted() {
		return nil
	}
	return is
}

// Issues implements workflow.Source.
func (r *ruleSource) Issues(term issue.Term) []*issue.Issue {
	list, ok := r.byTerm[term]
	if ok {
		return list
	}
	ix, err := r.snapshot.LoadIndex()
	if err == nil {
		list, err = ix.Issues(term)
	}
	r.err = cmp.Or(r.err, err)
	list = r.snapshot.modified.mergeResults(list, index.Query{Terms: []issue.Term{term}, Order: query.ByOldest})
	for i, is := range list {
		list[i] = cmp.Or(r.snapshot.loaded[is.UID], is)
		r.byUID[is.UID] = list[i]
	}
	r.byTerm[term] = list
	return list
}

// GetOutline implements workflow.OutlineSource.
func (r *ruleSource) GetOutline(uid events.UID) issue.Outline {
	outline, ok := r.outlines[uid]
	if ok {
		return outline
	}
	if ix := r.snapshot.index; ix != nil && r.snapshot.loaded[uid] == nil {
		var err error
		outline, err = ix.GetOutline(uid)
		r.err = cmp.Or(r.err, err)
	} else if is := r.Get(uid); is != nil {
		outline = is.GetOutline()
	}
	r.outlines[uid] = outline
	return outline
}

// FindOpenChild implements workflow.OutlineSource.
func (r *ruleSource) FindOpenChild(uid events.UID) *issue.Issue {
	ix, err := r.snapshot.LoadIndex()
	var child events.UID
	if err == nil {
		child, err = ix.FindOpenChild(uid)
	}
	r.err = cmp.Or(r.err, err)
	term, modified := issue.ParentTerm(uid), &r.snapshot.modified
	if modified.issues[child] == nil && modified.findMatches(index.Query{Terms: []issue.Term{term}}) == nil {
		return r.Get(child)
	}
	children := r.Issues(term)
	if i := slices.IndexFunc(children, (*issue.Issue).IsOpen); i >= 0 {
		return children[i]
	}
	return nil
}

// GetForeignIssue implements workflow.OutlineSource.
func (r *ruleSource) GetForeignIssue(blocker issue.ForeignBlocker) (*issue.Issue, error) {
	return r.snapshot.GetForeignIssue(blocker)
}
