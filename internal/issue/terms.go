package issue

import (
	"strings"

	"github.com/git-kata/kata/internal/events"
)

// Term is an index key by which issues are looked up.
type Term string

// Terms of issues that may need a person's attention.
const (
	AlarmedTerm    Term = "is:alarmed"
	ConflictedTerm Term = "is:conflicted"
	LeasedTerm     Term = "is:leased"
)

// Terms of issues that may not be ready: those with any owner, and those with any blocker.
const (
	OwnedTerm     Term = "is:owned"
	DependentTerm Term = "is:dependent"
)

// LabelTerm finds the issues with a label.
func LabelTerm(label string) Term { return Term("label:" + label) }

// OwnerTerm finds the issues with an owner, expired or not.
func OwnerTerm(owner string) Term { return Term("owner:" + owner) }

// PriorityTerm finds the issues with a priority, or with none for nil.
func PriorityTerm(p *int) Term {
	if p == nil {
		return "priority:"
	}
	return "priority:" + Term(rune('0'+*p))
}

// MetaTerm finds the issues that have a metadata key.
func MetaTerm(key string) Term { return Term("meta:" + key) }

// MetaValueTerm finds the issues where a key holds this string, or other JSON that is spelled so.
func MetaValueTerm(key, value string) Term { return Term("value:" + key + "\x00" + value) }

// ParentTerm finds an issue's children.
func ParentTerm(uid events.UID) Term { return "parent:" + Term(uid) }

// BlockedByTerm finds the issues that an issue blocks.
func BlockedByTerm(uid events.UID) Term { return "blocked_by:" + Term(uid) }

// RelatedTerm finds the related issues that store their link to this one.
func RelatedTerm(uid events.UID) Term { return "related:" + Term(uid) }

// AliasTerm finds an imported issue by its old id, in any case.
func AliasTerm(alias string) Term { return Term("alias:" + strings.ToLower(alias)) }

// KeyTerm finds the issues created with an idempotency key.
func KeyTerm(key string) Term { return Term("key:" + key) }

// TitleTerm finds the issues under a parent that have a title, case and spacing aside.
func TitleTerm(parent events.UID, title string) Term {
	return Term("title:" + string(parent) + ":" + strings.ToLower(normalizeText(title)))
}

// Terms returns all index keys of the issue.
func (is *Issue) Terms() []Term {
	terms := append(make([]Term, 0, 10), PriorityTerm(is.Priority))
	add := func(applies bool, t Term) {
		if applies {
			terms = append(terms, t)
		}
	}
	if is.IsOpen() {
		terms = append(terms, TitleTerm(is.Parent, is.Title))
	}
	add(is.Owner != "", OwnerTerm(is.Owner))
	add(is.Owner != "", OwnedTerm)
	add(len(is.BlockedBy) > 0, DependentTerm)
	add(is.Parent != "", ParentTerm(is.Parent))
	add(is.Key.Key != "", KeyTerm(is.Key.Key))
	add(is.Alarmed(), AlarmedTerm)
	add(len(is.Conflicts) > 0, ConflictedTerm)
	add(is.Claim().Expires != 0, LeasedTerm)
	is.addWorkTerms(add)
	is.addConversationTerms(add)
	for key, value := range is.Metadata {
		terms = append(terms, MetaTerm(key), MetaValueTerm(key, value.String()))
	}
	terms = appendTerms(terms, is.Labels, LabelTerm)
	terms = appendTerms(terms, is.Aliases, AliasTerm)
	terms = appendTerms(terms, is.BlockedBy, BlockedByTerm)
	return is.appendQueryTerms(appendTerms(terms, is.Related, RelatedTerm))
}

func appendTerms[T ~string](terms []Term, values []T, term func(T) Term) []Term {
	for _, v := range values {
		terms = append(terms, term(v))
	}
	return terms
}
