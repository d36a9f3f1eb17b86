package query

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

// Key describes one key of the query language.
type Key struct {
	Name, Description, Example string
	// Values are the fixed values, for completion.
	Values []string
	// Source identifies the values that come from the board.
	Source  ValueSource
	aliases []string
	parse   func(value string) (Expr, error)
}

// ValueSource is a kind of value that completion reads from the board.
type ValueSource int

// The sources.
const (
	NoSource ValueSource = iota
	LabelSource
	OwnerSource
	AuthorSource
	RefSource
	SavedSource
	MetadataKeySource
	MetadataValueSource
)

const metaPrefix = "meta."

// ListKeys returns every key, in the order of the documentation.
func ListKeys() []Key {
	times := []string{">-1d", ">-7d", "<-30d"}
	fields := slices.Sorted(maps.Keys(listPresenceTests()))
	return []Key{
		{Name: "label", Description: "has the label", Example: "label:bug,docs", Source: LabelSource, aliases: []string{"labels"}, parse: parseLabel},
		{Name: "is", Description: "is in the state", Example: "is:ready", Values: slices.Sorted(maps.Keys(listStates())), aliases: []string{"state", "status"}, parse: parseState},
		{Name: "priority", Description: "has the priority; 0 is highest", Example: "priority:<=1", Values: []string{"0", "1", "2", "3", "4", "<=1", "none"}, aliases: []string{"p"}, parse: parsePriorities},
		{Name: "owner", Description: "is held by the actor", Example: "owner:@me", Values: []string{Me}, Source: OwnerSource, aliases: []string{"assignee"}, parse: parseActor[Owner]},
		{Name: "author", Description: "was created by the actor", Example: "author:@me", Values: []string{Me}, Source: AuthorSource, parse: parseActor[Author]},
		{Name: "parent", Description: "is a child of the issue", Example: "parent:k3x9m2", Source: RefSource, parse: parseName[Parent]},
		{Name: "under", Description: "is a descendant of the issue", Example: "under:k3x9m2", Source: RefSource, parse: parseName[Under]},
		{Name: "blocked-by", Description: "has the issue as a blocker", Example: "blocked-by:k3x9m2", Source: RefSource, parse: parseName[BlockedBy]},
		{Name: "blocks", Description: "is a blocker of the issue", Example: "blocks:k3x9m2", Source: RefSource, aliases: []string{"blocking"}, parse: parseName[Blocks]},
		{Name: "id", Description: "is the issue", Example: "id:k3x9m2", Source: RefSource, parse: parseName[ID]},
		{Name: "no", Description: "lacks the field", Example: "no:owner", Values: fields, parse: parseAbsence},
		{Name: "has", Description: "has the field", Example: "has:parent", Values: fields, parse: parsePresence},
		{Name: "created", Description: "was created in the range", Example: "created:>-7d", Values: times, parse: CreatedAt.parseRange},
		{Name: "updated", Description: "last changed in the range", Example: "updated:>2020-01-01", Values: times, parse: UpdatedAt.parseRange},
		{Name: "closed", Description: "was closed in the range", Example: "closed:>-1d", Values: times, parse: ClosedAt.parseRange},
		{Name: "reason", Description: "was closed for the reason", Example: "reason:wontfix", Values: []string{"done", "wontfix", "duplicate", "superseded"}, parse: parseReason},
		{Name: metaPrefix, Description: "has the metadata value", Example: "meta.work.attention:stuck", Source: MetadataValueSource},
		{Name: "commit", Description: "cites the commit, or is named by it", Example: "commit:ab846e2", parse: parseCommit},
		{Name: "query", Description: "matches the named query", Example: "query:triage", Source: SavedSource, parse: parseSaved},
		{Name: "sort", Description: "sets the order", Example: "sort:priority", Values: OrderNames(), parse: parseSort},
	}
}

// cutMetadataKey returns the KEY of meta.KEY.
func cutMetadataKey(text string) (string, bool) {
	if len(text) > len(metaPrefix) && strings.EqualFold(text[:len(metaPrefix)], metaPrefix) {
		return text[len(metaPrefix):], true
	}
	return "", false
}

func findKey(text string) (Key, error) {
	name := strings.ToLower(text)
	_, isMetadata := cutMetadataKey(text)
	var names []string
	for _, key := range ListKeys() {
		if key.Name == metaPrefix {
			if isMetadata {
				return key, nil
			}
			key.Name += "KEY"
		} else if key.Name == name || slices.Contains(key.aliases, name) {
			return key, nil
		}
		names = append(names, key.Name)
	}
	suggestion := failure.Suggest(name, names)
	if first, rest, hasDot := strings.Cut(text, "."); hasDot || name == "meta" {
		if failure.Suggest(first, []string{"meta", "metadata"}) == "" {
			rest = text
		}
		suggestion = " (did you mean " + metaPrefix + cmp.Or(rest, "KEY") + "?)"
	}
	return Key{}, fmt.Errorf("unknown key %q%s; use %s, or put the text in double quotes", text, suggestion, strings.Join(names, ", "))
}

func (k Key) parseValue(keyText string, value span) (Expr, error) {
	metadataKey, isMetadata := cutMetadataKey(keyText)
	switch isWildcard := value.text == "*" && !value.isQuoted; {
	case isMetadata && isWildcard:
		return Term(issue.MetaTerm(metadataKey)), nil
	case isMetadata:
		return Term(issue.MetaValueTerm(metadataKey, value.text)), nil
	case isWildcard && listPresenceTests()[k.Name] != nil:
		return parsePresence(k.Name)
	}
	return k.parse(strings.TrimSpace(value.text))
}

func parseName[T interface {
	~string
	Expr
}](value string) (Expr, error) {
	return T(value), nil
}

// parseActor accepts the @ that GitHub allows before a name.
func parseActor[T interface {
	Owner | Author
	Expr
}](value string) (Expr, error) {
	if strings.EqualFold(value, Me) {
		return T(Me), nil
	}
	return T(cmp.Or(strings.TrimPrefix(value, "@"), value)), nil
}

// parseLabel accepts a trailing *, which matches any suffix.
func parseLabel(value string) (Expr, error) {
	prefix, isPrefix := strings.CutSuffix(value, "*")
	label, err := issue.ParseLabel(prefix)
	if isPrefix {
		return TermPrefix(issue.LabelTerm(label)), err
	}
	return Term(issue.LabelTerm(label)), err
}

func listStates() map[string]Expr {
	hasAttention := func(value string) Expr { return Term(issue.MetaValueTerm(issue.AttentionKey, value)) }
	return map[string]Expr{
		"open": Status(issue.Open), "closed": Status(issue.Closed), "all": Status(""),
		"ready": Ready, "blocked": Blocked, "overdue": Overdue,
		issue.Stuck: hasAttention(issue.Stuck), issue.NeedsHuman: hasAttention(issue.NeedsHuman),
		"held": Term(issue.HeldTerm), "conflicted": Term(issue.ConflictedTerm), "task": Term(issue.TaskTerm), "plan": Term(issue.PlanTerm),
	}
}

func parseState(value string) (Expr, error) {
	if strings.EqualFold(value, "issue") { // GitHub starts every query with is:issue.
		return And{}, nil
	}
	return chooseExpr("state", value, listStates())
}

func listPresenceTests() map[string]Expr {
	return map[string]Expr{
		"owner": Not{Owner("")}, "assignee": Not{Owner("")}, "label": TermPrefix(issue.LabelTerm("")),
		"priority": Not{Term(issue.PriorityTerm(nil))}, "parent": Term(issue.ChildTerm), "blocker": Term(issue.DependentTerm),
		"deadline": Term(issue.MetaTerm(issue.DeadlineKey)), "schedule": Term(issue.MetaTerm(issue.ScheduledKey)),
	}
}

func parsePresence(value string) (Expr, error) {
	if key, ok := cutMetadataKey(value); ok {
		return Term(issue.MetaTerm(key)), nil
	}
	return chooseExpr("field", value, listPresenceTests())
}

func parseAbsence(value string) (Expr, error) {
	presence, err := parsePresence(value)
	if negated, ok := presence.(Not); ok {
		return negated.Operand, err
	}
	return Not{presence}, err
}

func chooseExpr(what, value string, choices map[string]Expr) (Expr, error) {
	name, err := failure.Choose(what, value, slices.Sorted(maps.Keys(choices))...)
	return choices[name], err
}

func parsePriorities(value string) (Expr, error) {
	if priority, err := ParsePriority(value); err == nil {
		return Term(issue.PriorityTerm(priority)), nil
	}
	from, to, err := parseRange(value, 0, issue.LowestPriority+1, func(text string) (start, end int, err error) {
		priority, err := ParsePriority(text)
		if err != nil || priority == nil {
			return 0, 0, cmp.Or(err, errors.New("none cannot be compared; use no:priority or has:priority"))
		}
		return *priority, *priority + 1, nil
	})
	return priorityRange(from, to-1), err
}

var errEmptyRange = errors.New("the range is empty; put the lower end first")

// parseRange parses V, <V, <=V, >V, >=V or V..V, where * is an open end, as the half-open range [from, to).
// parseValue returns the half-open range that one value covers.
func parseRange[T cmp.Ordered](text string, minimum, maximum T, parseValue func(string) (start, end T, err error)) (from, to T, err error) {
	if first, last, isRange := strings.Cut(text, ".."); isRange {
		var lastErr error
		if from, to = minimum, maximum; first != "*" {
			from, _, err = parseValue(first)
		}
		if last != "*" {
			_, to, lastErr = parseValue(last)
		}
		if err = cmp.Or(err, lastErr); err == nil && from >= to {
			err = fmt.Errorf("%q: %w", text, errEmptyRange)
		}
		return from, to, err
	}
	value := strings.TrimLeft(text, "<>=")
	start, end, err := parseValue(value)
	switch operator := text[:len(text)-len(value)]; operator {
	case "<":
		return minimum, start, err
	case "<=":
		return minimum, end, err
	case ">":
		return end, maximum, err
	case ">=":
		return start, maximum, err
	case "", "=":
		return start, end, err
	default:
		return from, to, fmt.Errorf("unknown comparison %q; use <, <=, > or >=", operator)
	}
}

func parseReason(value string) (Expr, error) {
	githubNames := map[string]string{"completed": "done", "not planned": "wontfix", "not-planned": "wontfix"}
	rule, err := issue.ParseReason(cmp.Or(githubNames[strings.ToLower(value)], value))
	return And{Status(issue.Closed), Term(issue.ReasonTerm(rule.Reason))}, err
}

func parseCommit(value string) (Expr, error) {
	id := strings.ToLower(value)
	if len(id) < 4 || len(id) > 64 || strings.Trim(id, "0123456789abcdef") != "" {
		return nil, fmt.Errorf("%q is not a commit id; give 4 or more of its hexadecimal digits, as git rev-parse prints them", value)
	}
	return Commit(id), nil
}

// ParseSavedName returns the name of a named query as it is stored.
func ParseSavedName(text string) (string, error) {
	const maxNameLength = 64
	name := strings.ToLower(strings.TrimSpace(text))
	if name == "" || len(name) > maxNameLength || name[0] == '-' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		return "", failure.Validation.New("%q is not a query name; use 1 to %d of a-z, 0-9, _ and -, and do not start with -", text, maxNameLength)
	}
	return name, nil
}

func parseSaved(value string) (Expr, error) {
	name, err := ParseSavedName(value)
	return Saved(name), err
}

func parseSort(value string) (Expr, error) {
	order, err := ParseOrder(value)
	return Sort(order), err
}
