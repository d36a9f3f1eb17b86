package query

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

// Filter is the input that flags, URL parameters and MCP arguments fill. All its conditions must hold.
type Filter struct {
	// Status is "" for both.
	Status                issue.Status
	Priority, MaxPriority *int
	NoPriority            bool
	// Owner and Unowned count an expired claim as none.
	Owner            string
	Unowned          bool
	Labels, NoLabels []string
	// Metadata holds "key" for presence and "key=value" for equality.
	Metadata []string
	// Parent and Under are refs. Parent selects the children, and Under all descendants.
	Parent, Under string
	// Prefix is the start of the short id.
	Prefix string
	// Ready selects the issues that can be worked on now. It overrides Status.
	Ready bool
	// Query is text in the query language. If Status is "", it excludes closed issues unless it asks for them.
	Query string
	// AnyStatus makes Query include closed issues.
	AnyStatus bool
}

// SetStatus parses a status option. If text is empty, fallback applies, except that open yields to a Query. Set Query first.
func (f *Filter) SetStatus(text string, fallback issue.Status) (err error) {
	if f.Status = fallback; text != "" {
		f.Status, err = ParseStatus(text)
	}
	f.AnyStatus = f.Status == ""
	if text == "" && f.hasQuery() {
		f.Status = ""
	}
	return err
}

func (f Filter) hasQuery() bool { return strings.TrimSpace(f.Query) != "" }

// Compile validates the filter and returns its syntax tree.
func (f Filter) Compile() (Expr, error) {
	if f.Owner != "" && f.Unowned {
		return nil, failure.Validation.New("--owner and --unowned exclude each other; keep one")
	}
	labels, labelErr := issue.ParseLabels(f.Labels)
	noLabels, noLabelErr := issue.ParseLabels(f.NoLabels)
	if err := cmp.Or(labelErr, noLabelErr, issue.CheckPriority(f.Priority), issue.CheckPriority(f.MaxPriority)); err != nil {
		return nil, err
	}
	all := And{}
	addIf := func(applies bool, expr Expr) {
		if applies {
			all = append(all, expr)
		}
	}
	for _, label := range labels {
		all = append(all, Term(issue.LabelTerm(label)))
	}
	for _, label := range noLabels {
		all = append(all, Not{Term(issue.LabelTerm(label))})
	}
	for _, condition := range f.Metadata {
		key, value, hasValue := strings.Cut(condition, "=")
		if strings.TrimSpace(key) == "" {
			return nil, failure.Validation.New("the metadata filter %q has no key; write key or key=value", condition)
		}
		if meant := issue.FindMisspelledKey(key); meant != "" {
			return nil, failure.Validation.New("the key %q looks like a misspelling of %s; use that, or select by the former with --query meta.KEY:VALUE", key, meant).WithCode("misspelled_key")
		}
		addIf(hasValue, Term(issue.MetaValueTerm(key, value)))
		addIf(!hasValue, Term(issue.MetaTerm(key)))
	}
	if f.MaxPriority != nil {
		all = append(all, priorityRange(0, *f.MaxPriority))
	}
	addIf(f.Priority != nil, Term(issue.PriorityTerm(f.Priority)))
	addIf(f.NoPriority, Term(issue.PriorityTerm(nil)))
	addIf(f.Status != "" && !f.Ready, Status(f.Status))
	addIf(f.Owner != "" || f.Unowned, Owner(f.Owner))
	addIf(f.Parent != "", Parent(f.Parent))
	addIf(f.Under != "", Under(f.Under))
	addIf(f.Prefix != "", IDPrefix(f.Prefix))
	addIf(f.Ready, Ready)
	if f.hasQuery() {
		parsed, err := Parse(f.Query)
		if err != nil {
			return nil, err
		}
		all = append(all, parsed)
		addIf(f.AnyStatus, Status(""))
	}
	return all, nil
}

// priorityRange matches the priorities from first to last, inclusive.
func priorityRange(first, last int) (priorities Or) {
	for priority := first; priority <= last; priority++ {
		priorities = append(priorities, Term(issue.PriorityTerm(&priority)))
	}
	return priorities
}

// ParsePriority parses 2 or P2. It returns nil for "none" and "-".
func ParsePriority(text string) (*int, error) {
	normalized := strings.ToLower(strings.TrimSpace(text))
	if normalized == "none" || normalized == "-" {
		return nil, nil
	}
	priority, err := strconv.Atoi(strings.TrimPrefix(normalized, "p"))
	if err != nil {
		return nil, failure.Validation.New("%q is not a priority; use 0 (highest) to 4, or none", text)
	}
	return &priority, issue.CheckPriority(&priority)
}

// ParseStatus parses open, closed or all. It returns "" for all.
func ParseStatus(text string) (issue.Status, error) {
	status, err := failure.Choose("status", text, issue.Open, issue.Closed, "all")
	if status == "all" {
		return "", nil
	}
	return status, err
}
