package issue

import (
	"path"
	"strings"

	"github.com/git-kata/kata/internal/events"
)

// ChildTerm finds the issues that have a parent.
const ChildTerm Term = "is:child"

// AuthorTerm finds the issues that an actor created.
func AuthorTerm(author string) Term { return Term("author:" + author) }

// ReasonTerm finds the issues that are closed for a reason.
func ReasonTerm(reason events.Reason) Term { return "reason:" + Term(reason) }

// CommitTerm finds the issues that cite a commit as evidence of their close, or in their latest handoff.
func CommitTerm(id string) Term { return Term("commit:" + strings.ToLower(id)) }

// ExternalIDTerm finds the issues that came from a ticket in another tracker, by its id or URL in any case.
func ExternalIDTerm(id string) Term { return Term("external:" + strings.ToLower(id)) }

// appendQueryTerms appends the terms that only the query language and search use.
func (is *Issue) appendQueryTerms(terms []Term) []Term {
	terms = append(terms, AuthorTerm(is.Author))
	if is.Parent != "" {
		terms = append(terms, ChildTerm)
	}
	if is.Close != nil {
		terms = append(terms, ReasonTerm(is.Close.Reason))
		for _, evidence := range is.Close.Evidence {
			if evidence.Type == events.EvidenceCommit {
				terms = append(terms, CommitTerm(evidence.Value))
			}
		}
	}
	if handoff := is.Work.Handoff; handoff != nil && handoff.Commit != "" {
		terms = append(terms, CommitTerm(handoff.Commit))
	}
	for key := range is.Metadata {
		if strings.HasPrefix(key, foreignBlockerPrefix) {
			terms = append(terms, DependentTerm, ForeignDependentTerm)
		}
		if !strings.HasSuffix(key, "external_ref") && !strings.HasSuffix(key, "external_id") && !strings.HasSuffix(key, ".url") {
			continue
		}
		// The last segment of a ticket's URL is usually its id.
		id := is.Metadata[key].String()
		if terms = append(terms, ExternalIDTerm(id)); strings.Trim(path.Base(id), "0123456789") != "" {
			terms = append(terms, ExternalIDTerm(path.Base(id)))
		}
	}
	return terms
}
