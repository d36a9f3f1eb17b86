package issue

import (
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
)

// CloseRule is the evidence that a reason takes.
type CloseRule struct {
	Reason events.Reason
	// Needs lists the types of which one must be given, and Once allows only one.
	Needs []events.EvidenceType
	Once  bool
	// Allows lists the types that may be added.
	Allows []events.EvidenceType
	// Example holds the flags of a close that passes.
	Example string
}

// CloseRules has a rule for every reason.
func CloseRules() []CloseRule {
	type types = []events.EvidenceType
	return []CloseRule{
		{
			Reason:  events.Done,
			Needs:   types{events.EvidenceCommit, events.EvidencePR, events.EvidenceTest, events.EvidenceReviewed, events.EvidenceExternal},
			Example: `--done -m "what changed, and how it was checked" --commit HEAD`,
		},
		{Reason: events.WontFix, Example: `--wontfix -m "why it will not be done"`},
		{
			Reason: events.Duplicate, Needs: types{events.EvidenceDuplicateOf}, Once: true,
			Example: `--duplicate-of REF -m "why they are the same"`,
		},
		{
			Reason: events.Superseded, Needs: types{events.EvidenceSupersededBy}, Once: true,
			Example: `--superseded-by REF -m "what takes its place"`,
		},
		{
			Reason: events.AuditNoChange, Needs: types{events.EvidenceAudit}, Once: true, Allows: types{events.EvidenceReviewed},
			Example: `--audit-no-change -m "what was looked at" --evidence "no-change-audit:why nothing must change"`,
		},
	}
}

// ParseReason returns the rule of the reason that s names.
func ParseReason(s string) (CloseRule, error) {
	rules := CloseRules()
	reasons := make([]events.Reason, len(rules))
	for i, rule := range rules {
		reasons[i] = rule.Reason
	}
	reason, err := failure.Choose("reason", s, reasons...)
	if err != nil {
		return CloseRule{}, err
	}
	return rules[slices.Index(reasons, reason)], nil
}

// ParseEvidence reads the type:value form.
func ParseEvidence(s string) (events.Evidence, error) {
	name, value, found := strings.Cut(s, ":")
	if !found {
		return events.Evidence{}, failure.Validation.New("evidence %q has no type; write it as type:value, such as test:%s", s, s)
	}
	var known []events.EvidenceType
	for _, rule := range CloseRules() {
		known = append(known, rule.Needs...)
	}
	t, err := failure.Choose("evidence type", name, known...)
	return events.Evidence{Type: t, Value: strings.TrimSpace(value)}, err
}

// ParseEvidenceList is ParseEvidence for a list, in which nothing may come twice.
func ParseEvidenceList(texts []string) (list []events.Evidence, err error) {
	seen := map[events.Evidence]bool{}
	for _, text := range texts {
		e, err := ParseEvidence(text)
		if err != nil {
			return nil, err
		}
		if seen[e] {
			return nil, failure.Usage.New("the evidence %s is given twice; keep one", e)
		}
		seen[e], list = true, append(list, e)
	}
	return list, nil
}

// Evidence parses user input: type:value, or a bare value of the rule's first required type.
func (r CloseRule) Evidence(input string) events.Evidence {
	if e, err := ParseEvidence(input); err == nil {
		return e
	}
	return events.Evidence{Type: append(r.Needs, events.EvidenceExternal)[0], Value: input}
}

// CheckClose rejects a close with a trivial message, or with evidence that does
// not match its reason. The error shows a valid command for ref.
func CheckClose(ref string, p *events.Closed) error {
	rule, err := ParseReason(string(p.Reason))
	if err != nil {
		return err
	}
	if err := CheckText("message", p.Message, MaxText); err != nil {
		return err
	}
	for _, e := range p.Evidence {
		if err := CheckNonBlank(string(e.Type)+" evidence", e.Value, MaxTitle); err != nil {
			return err
		}
	}
	problem := rule.describeEvidenceError(p.Evidence)
	if IsTrivialMessage(p.Message) {
		problem = strings.TrimSuffix("needs a message that says what happened, and "+problem, ", and ")
	}
	if problem == "" {
		return nil
	}
	return failure.Validation.New("closing as %s %s; for example: kata close %s %s", p.Reason, problem, ref, rule.Example).WithCode("validation")
}

func (r CloseRule) describeEvidenceError(evidence []events.Evidence) string {
	needed := 0
	for _, e := range evidence {
		if slices.Contains(r.Needs, e.Type) {
			needed++
		} else if !slices.Contains(r.Allows, e.Type) {
			return "takes no " + string(e.Type) + " evidence"
		}
	}
	switch {
	case r.Once && needed != 1:
		return "needs exactly one piece of " + string(r.Needs[0]) + " evidence"
	case len(r.Needs) > 0 && needed == 0:
		return "needs evidence (" + failure.List(r.Needs) + ")"
	default:
		return ""
	}
}

// IsTrivialMessage reports whether a close message carries no information.
func IsTrivialMessage(message string) bool {
	switch strings.TrimRight(strings.ToLower(normalizeText(message)), ".?! ") {
	case "", "done", "fixed", "complete", "completed", "ok", "okay", "yes", "no", "n/a", "na", "skip", "nope":
		return true
	default:
		return false
	}
}
