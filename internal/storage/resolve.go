package storage

import (
	"cmp"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
)

// SplitRef separates the project of a name#ref from the rest. project is "" if the ref names none.
func SplitRef(ref string) (project, id string) {
	ref = strings.TrimSpace(ref)
	i := strings.LastIndexByte(ref, '#')
	return ref[:max(i, 0)], ref[i+1:]
}

// Resolve returns the issue that a ref names, which must not be deleted.
func (s *Snapshot) Resolve(ref string) (*issue.Issue, error) {
	is, err := s.ResolveAny(ref)
	if err == nil && is.Deleted() {
		return nil, NewDeletedError(is)
	}
	return is, err
}

// ResolveAny returns the issue that a short id, a uid or an imported id names, deleted or not.
func (s *Snapshot) ResolveAny(ref string) (*issue.Issue, error) {
	project, id := SplitRef(ref)
	if project != "" && !strings.EqualFold(project, s.Manifest.Project) {
		return nil, failure.NotFound.New("%q belongs to project %q, and this board is %q; one command stays within one board", ref, project, s.Manifest.Project).
			WithCode("project_not_found")
	}
	if id == "" {
		return nil, failure.Validation.New("the issue's ref is empty; give a short id from kata list")
	}
	if is := s.loaded[events.UID(id)]; is != nil {
		return is, nil
	}
	found, err := s.findByID(id)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, failure.NotFound.New("no issue %q in %s; look with kata list or kata search, or fetch with kata sync", ref, s.Manifest.Project).
			WithCode("issue_not_found")
	case len(found) > 1:
		return nil, failure.Conflict.New("%q names %d issues; use one of: %s", ref, len(found), DescribeIssues(found)).
			WithCode("ambiguous_ref").WithDetails(failure.Details{Candidates: s.NewCandidates(found)})
	}
	is := cmp.Or(s.loaded[found[0].UID], found[0])
	s.loaded[is.UID] = is
	return is, nil
}

// findByID searches the tree, then the issues that a transaction has created, then imported ids.
func (s *Snapshot) findByID(id string) ([]*issue.Issue, error) {
	found, err := s.Tree.FindByShortID(strings.ToLower(id))
	if err != nil || len(found) > 0 {
		return found, err
	}
	for uid, is := range s.modified.issues {
		if strings.EqualFold(id, is.ShortID) || strings.EqualFold(id, string(uid)) {
			return []*issue.Issue{is}, nil
		}
	}
	return s.FindAll(index.Query{Terms: []issue.Term{issue.AliasTerm(id)}, Deleted: true})
}

// NewDeletedError is the error for a ref that names a deleted issue.
func NewDeletedError(is *issue.Issue) error {
	if ref := is.Text(issue.MovedToKey); ref != "" {
		return failure.NotFound.New("%s has moved to %s; use that ref", is.ShortID, FormatHeadline(ref, issue.MaxName)).WithCode("issue_moved")
	}
	return failure.NotFound.New("%s is deleted; read it with kata show %[1]s --include-deleted, or bring it back with kata restore %[1]s", is.ShortID).
		WithCode("issue_not_found")
}

// MaxListedIssues is the maximum number of issues that an error or a warning lists.
const MaxListedIssues = 10

// NewCandidate describes an issue for an error's details.
func (s *Snapshot) NewCandidate(is *issue.Issue) failure.Candidate {
	return failure.Candidate{UID: string(is.UID), ShortID: is.ShortID, QualifiedID: s.Manifest.Project + "#" + is.ShortID, Title: is.Title}
}

// NewCandidates is NewCandidate for up to MaxListedIssues issues.
func (s *Snapshot) NewCandidates(list []*issue.Issue) (candidates []failure.Candidate) {
	for _, is := range list[:min(len(list), MaxListedIssues)] {
		candidates = append(candidates, s.NewCandidate(is))
	}
	return candidates
}

// DescribeIssues lists up to MaxListedIssues issues for an error's message.
func DescribeIssues(list []*issue.Issue) string {
	var parts []string
	for _, is := range list[:min(len(list), MaxListedIssues)] {
		parts = append(parts, is.ShortID+" ("+FormatHeadline(is.Title, 40)+")")
	}
	if len(list) > MaxListedIssues {
		parts = append(parts, "…")
	}
	return strings.Join(parts, ", ")
}
