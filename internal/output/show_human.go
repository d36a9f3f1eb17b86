package output

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/view"
)

// Human implements Result.
func (s *Show) Human(t *Text) {
	d := s.detail
	status := string(d.Status)
	if d.Deleted() {
		status = "deleted"
	}
	t.Line(Cyan.Of(d.ShortID+" "), Bold.Of(d.Title+" "), Plain.Of("["+status+"] "), Faint.Of("by "+d.Author))
	s.writeHumanAlerts(t)
	s.writeHumanFields(t)
	if d.Body != "" {
		t.Line()
		t.Block("", s.truncateText(d.Body))
	}
	if c := d.Close; c != nil {
		t.Heading(fmt.Sprintf("Closed as %s by %s, %s", c.Reason, c.By, present.FormatAge(c.At, t.now)))
		t.Block("  ", s.truncateText(c.Message))
		for _, e := range c.Evidence {
			if e.Unverified {
				e.Value += " (unverified)"
			}
			t.Line(Plain.Of(" "), Faint.Of(string(e.Type)), Plain.Of(e.Value))
		}
	}
	s.writeHumanSections(t)
	s.writeHumanCommits(t)
	s.writeTruncationHint(t)
}

func (s *Show) writeHumanAlerts(t *Text) {
	d := s.detail
	if d.Alarmed() && d.NeedsAttention() {
		t.Line(renderBadge(present.NewStateBadge(d.Row)).Style.Of("! "+d.Attention()), Plain.Of(s.truncateValue(d.AttentionMessage())))
	}
	for _, c := range d.Conflicts {
		writeHumanConflict(t, d.ShortID, Span{}, api.Conflict(c), s.truncateText(c.Value))
	}
	for _, w := range s.Warnings {
		t.Line(Yellow.Of("!"), Plain.Of(w))
	}
}

func (s *Show) writeHumanFields(t *Text) {
	d := s.detail
	holder := d.Owner
	if expires := d.Claim().Expires; d.Expired {
		holder += ", lease ran out " + present.FormatAge(expires, t.now)
	} else if expires != 0 {
		holder += ", lease ends " + present.FormatAge(expires, t.now)
	}
	var facts [][]Span
	for _, f := range [][2]string{
		{"phase", present.FormatProgress(d.Item)},
		{"not ready", s.truncateValue(present.FormatNotReady(d))},
		{"hold", d.Work.Hold},
		{"owner", holder},
		{"priority", present.FormatPriority(d.Priority)},
		{"labels", strings.Join(d.Labels, ", ")},
		{"also", strings.Join(d.Aliases, ", ")},
		{"usage", present.FormatUsage(d.Usage)},
		{"updated", fmt.Sprintf("%s, created %s, rev-%d", present.FormatAge(d.UpdatedAt, t.now), present.FormatAge(d.CreatedAt, t.now), d.Revision)},
	} {
		if f[1] != "" {
			facts = append(facts, []Span{Faint.Of(f[0]), Plain.Of(f[1])})
		}
	}
	t.Table("  ", 1, facts)
}

func (s *Show) writeHumanSections(t *Text) {
	d := s.detail
	s.writeHumanConversation(t)
	if len(s.Reports) > 0 {
		t.Heading("Reports")
	}
	for _, r := range s.Reports {
		writeHumanReport(t, r, s.truncateText(r.Text))
	}
	if len(s.Links) > 0 {
		t.Heading("Links")
		t.Table("  ", 3, append(api.MapSlice(d.Links, func(l view.Link) []Span {
			return []Span{Faint.Of(string(l.Relation)), Cyan.Of(l.Other.ShortID), Plain.Of(string(l.Other.Status)), Plain.Of(l.Other.Title)}
		}), api.MapSlice(d.ForeignBlockers, func(p view.ForeignPeer) []Span {
			return []Span{Faint.Of(string(view.BlockedBy)), Cyan.Of(p.Project + "#" + p.ShortID), Plain.Of(present.FormatForeignStatus(p)), Plain.Of(p.Title)}
		})...))
	}
	if len(d.Metadata) > 0 {
		t.Heading("Metadata")
	}
	for _, key := range s.getMetadataKeys() {
		t.Line(Plain.Of(" "), Faint.Of(key+" ="), Plain.Of(cmp.Or(s.truncateValue(d.Metadata[key].String()), `""`)))
	}
}
