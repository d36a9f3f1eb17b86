package output

import (
	"fmt"
	"slices"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/doctor"
	"github.com/git-kata/kata/internal/present"
)

// maxFindings is how many findings text lists. JSON has them all.
const maxFindings = 50

// Diagnosis is the result of doctor.
type Diagnosis struct {
	OK       bool          `json:"ok"`
	Issues   int           `json:"issues"`
	Events   int           `json:"events"`
	Findings []findingJSON `json:"findings"`
}

type findingJSON struct {
	Check    doctor.Check `json:"check"`
	Severity string       `json:"severity"`
	Issue    string       `json:"issue,omitempty"`
	Message  string       `json:"message"`
	Fixable  bool         `json:"fixable"`
}

// The severities, the worst first.
const (
	fault   = "fault"
	fixed   = "fixed"
	warning = "warning"
)

// NewDiagnosis makes the result of doctor, with faults first.
func NewDiagnosis(d doctor.Diagnosis) *Diagnosis {
	findings := api.MapSlice(d.Findings, func(f doctor.Finding) findingJSON {
		out := findingJSON{f.Check, fault, f.Issue, f.Message, f.Fixable && !f.Fixed}
		if f.Fixed {
			out.Severity = fixed
		} else if f.Warning {
			out.Severity = warning
		}
		return out
	})
	order := []string{fault, fixed, warning}
	slices.SortStableFunc(findings, func(a, b findingJSON) int { return slices.Index(order, a.Severity) - slices.Index(order, b.Severity) })
	return &Diagnosis{d.CountErrors() == 0, d.Issues, d.Events, findings}
}

func (d *Diagnosis) visitRows(t *Text, visit func(findingJSON)) {
	for _, f := range d.Findings[:min(len(d.Findings), maxFindings)] {
		visit(f)
	}
	if omitted := len(d.Findings) - maxFindings; omitted > 0 {
		t.More(fmt.Sprintf("left out: %s; --json has them all", present.FormatCount(omitted, "finding")))
	}
}

// Agent implements Result.
func (d *Diagnosis) Agent(t *Text) {
	t.OK("doctor", Bool("ok", d.OK), Int("issues", d.Issues), Int("events", d.Events), Int("count", len(d.Findings)))
	d.visitRows(t, func(f findingJSON) {
		t.Row(KV("severity", f.Severity), KV("check", string(f.Check)), Opt("issue", f.Issue), KV("message", f.Message), Flag("fixable", f.Fixable))
	})
}

// Human implements Result.
func (d *Diagnosis) Human(t *Text) {
	styles := map[string]Style{fault: Red, fixed: Green, warning: Yellow}
	d.visitRows(t, func(f findingJSON) {
		var hint Span
		if f.Fixable {
			hint = Faint.Of("(--fix repairs this)")
		}
		t.Line(styles[f.Severity].Of(fmt.Sprintf("%-7s", f.Severity)), Faint.Of(string(f.Check)+":"), Cyan.Of(f.Issue), Plain.Of(f.Message), hint)
	})
	if d.OK {
		t.Line(Green.Of("No faults"), Plain.Of("in "+present.FormatCount(d.Issues, "issue")+" and "+present.FormatCount(d.Events, "event")+"."))
	}
}
