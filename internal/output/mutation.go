package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
)

// Mutation is the result of a write to one issue.
type Mutation struct {
	Issue api.Issue `json:"issue"`
	// Event and Changed describe the write itself. Events also includes an accompanying comment.
	Event         *api.Event       `json:"event"`
	Events        []api.Event      `json:"events"`
	OriginalEvent *api.Event       `json:"original_event,omitempty"`
	Changed       bool             `json:"changed"`
	Reused        bool             `json:"reused,omitempty"`
	Comment       *api.Comment     `json:"comment,omitempty"`
	Label         *api.Label       `json:"label,omitempty"`
	Changes       *api.LinkChanges `json:"changes,omitempty"`
	PreviousOwner string           `json:"previous_owner,omitempty"`
	Attempt       events.UID       `json:"attempt,omitempty"`
	AttemptNumber int              `json:"attempt_number,omitempty"`
	Dry           bool             `json:"dry_run,omitempty"`

	item storage.Item
	// verb is the command, and outcome describes its effect in human text.
	verb, outcome string
	// alwaysPrintChanged puts changed= in the agent header even when it is true.
	alwaysPrintChanged bool
	// extras are the lines that agent text adds.
	extras func(*Text)
}

// NewMutation makes the result of the command verb. did is a few words for people, such as "reopened".
func NewMutation(verb, outcome string, o storage.Outcome) *Mutation {
	m := &Mutation{Issue: api.NewIssue(o.Item), Events: api.MapSlice(o.Events, api.NewEvent), Changed: len(o.MainEvents()) > 0, item: o.Item, verb: verb, outcome: outcome}
	if m.Changed {
		m.Event = &m.Events[0]
	}
	if o.Original != nil {
		m.OriginalEvent, m.Reused = new(api.NewEvent(*o.Original)), true
	}
	return m
}

// Agent implements Result.
func (m *Mutation) Agent(t *Text) {
	var changed Pair
	if m.alwaysPrintChanged || !m.Changed {
		changed = Bool("changed", m.Changed)
	}
	t.OK(m.verb, Word(m.item.ShortID), Flag("reused", m.Reused), changed, Flag("dry_run", m.Dry))
	writeAgentIssue(t, m.item)
	if m.extras != nil {
		m.extras(t)
	}
	t.Named("Phase", string(m.item.Phase))
}

// Human implements Result.
func (m *Mutation) Human(t *Text) {
	if t.Quiet {
		if m.verb == "create" {
			t.Line(Plain.Of(m.item.ShortID))
		}
		return
	}
	outcome := Green.Of(m.outcome)
	switch {
	case m.Reused:
		outcome = Faint.Of("done before, with this idempotency key")
	case !m.Changed && len(m.Events) > 0:
		outcome = Faint.Of("unchanged, but for the comment")
	case !m.Changed && !m.Dry:
		outcome = Faint.Of("unchanged")
	}
	t.Line(Cyan.Of(m.item.ShortID), Plain.Of(truncateToWidth(m.item.Title, maxCellWidth)), Faint.Of("["+cmp.Or(string(m.item.Phase), string(m.item.Status))+"]"), outcome)
}

// NewCreate makes the result of create.
func NewCreate(o storage.Outcome) *Mutation {
	return NewMutation("create", formatAddedLinks(api.NewLinkChanges(o)), o)
}

// NewComment makes the result of comment, and of comment edit.
func NewComment(c ops.Commented, edited bool) *Mutation {
	action := "appended"
	if edited {
		action = "edited"
	}
	comment := api.NewComment(c.Comment)
	m := NewMutation("comment", "comment "+comment.Handle+" "+action, c.Outcome)
	m.Comment, m.extras = &comment, func(t *Text) { t.Named("Comment", action) }
	return m
}

// NewClose makes the result of close.
func NewClose(o storage.Outcome) *Mutation {
	m := NewMutation("close", "", o)
	if c := o.Close; c != nil {
		m.outcome, m.extras = "as "+string(c.Reason), func(t *Text) { writeAgentClose(t, c) }
	}
	return m
}

// MarkDryRun removes the events of a write that was not committed. The issue stays as it would be.
func (m *Mutation) MarkDryRun() {
	if m.outcome += ", if this were not a dry run"; !m.Changed {
		m.outcome = "unchanged"
	}
	m.Dry, m.Changed, m.Event, m.Events = true, false, nil, []api.Event{}
}

// NewEdit makes the result of edit.
func NewEdit(o storage.Outcome) *Mutation {
	var parts []string
	for _, e := range o.Events {
		switch p := e.Payload.(type) {
		case *events.Updated:
			if p.Title != nil {
				parts = append(parts, "title")
			}
			if p.Body != nil {
				parts = append(parts, "body")
			}
		case *events.Assigned, *events.Unassigned:
			parts = append(parts, "owner")
		case *events.PrioritySet, *events.PriorityCleared:
			parts = append(parts, "priority")
		case *events.Labeled, *events.Unlabeled:
			parts = append(parts, "labels")
		case *events.MetadataUpdated:
			parts = append(parts, "metadata")
		case *events.LinksChanged:
			parts = append(parts, "links")
		}
	}
	changes := strings.Join(slices.Compact(parts), ", ")
	m := NewMutation("edit", "edited "+changes, o)
	m.alwaysPrintChanged, m.Changes = true, api.NewLinkChanges(o)
	if m.Changed {
		m.Event = &m.Events[len(o.MainEvents())-1]
		m.extras = func(t *Text) { t.Linef("Changes: %s", changes) }
	}
	return m
}

// NewLabel makes the result of adding or removing labels.
func NewLabel(o storage.Outcome, labels []string, added bool) *Mutation {
	action, names := "removed", strings.ToLower(strings.Join(labels, ","))
	if added {
		action = "added"
	}
	m := NewMutation("label", action+" "+names, o)
	m.alwaysPrintChanged, m.extras = true, func(t *Text) {
		t.Named("Label", names)
		t.Named("Action", action)
	}
	if added && len(labels) == 1 {
		m.Label = new(api.NewLabel(o.Issue, names))
	}
	return m
}

// NewAssign makes the result of assign, and of unassign.
func NewAssign(o storage.Outcome) *Mutation {
	m := NewMutation("assign", "assigned to "+o.Owner, o)
	m.alwaysPrintChanged, m.extras = true, func(t *Text) { t.Named("Owner", o.Owner) }
	if o.Owner == "" {
		m.verb, m.outcome, m.extras = "unassign", "unassigned", func(t *Text) { t.Named("Owner-Cleared", "true") }
	}
	return m
}

// NewClaim makes the result of claim.
func NewClaim(c ops.Claimed) *Mutation {
	m := NewMutation("claim", "claimed by "+c.Owner, c.Outcome)
	if m.PreviousOwner = c.PreviousOwner; c.PreviousOwner != "" {
		m.outcome += ", from " + c.PreviousOwner
	}
	m.extras = func(t *Text) {
		t.Named("Owner", c.Owner)
		t.Named("Previous-Owner", c.PreviousOwner)
	}
	m.addAttempt()
	return m
}

// NewDelete makes the result of delete.
func NewDelete(o storage.Outcome) *Mutation {
	m := NewMutation("delete", "deleted; undo with kata restore "+o.ShortID, o)
	m.extras = func(t *Text) {
		t.Named("Deleted", "true")
		t.Linef("Undo: kata restore %s --agent", sanitize.Quote(o.QualifiedID()))
	}
	return m
}

// formatAddedLinks lists the links that were added.
func formatAddedLinks(c *api.LinkChanges) string {
	if c == nil {
		return ""
	}
	var parts []string
	addPart := func(words string, peers []api.Peer) {
		if len(peers) > 0 {
			parts = append(parts, words+" "+strings.Join(api.MapSlice(peers, func(p api.Peer) string { return p.ShortID }), ", "))
		}
	}
	if c.ParentSet != nil {
		addPart("under", []api.Peer{*c.ParentSet})
	}
	addPart("blocks", c.BlocksAdded)
	addPart("blocked by", c.BlockedByAdded)
	addPart("related to", c.RelatedAdded)
	return strings.Join(parts, "; ")
}

// NewConflictResolution makes the result of conflict.
func NewConflictResolution(o storage.Outcome) *Mutation {
	return NewMutation("conflict", "resolved", o)
}

// writeHumanConflict writes a value that lost a merge on the issue ref, and the command that resolves it.
func writeHumanConflict(t *Text, ref string, prefix Span, c api.Conflict, value string) {
	t.Line(Yellow.Of("! conflict:"), prefix, Plain.Of(fmt.Sprintf("this %s from %s lost a merge; settle it with: kata conflict %s %s --keep (or --take)",
		events.Conflict(c).DescribeLoser(), c.By, ref, sanitize.Quote(string(c.Field)))))
	t.Block("    ", cmp.Or(value, "(none)"))
}
