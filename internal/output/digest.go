package output

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// Digest is the result of digest.
type Digest struct {
	Since      events.Time    `json:"since"`
	Until      events.Time    `json:"until"`
	EventCount int            `json:"event_count"`
	Totals     map[string]int `json:"totals"`
	Actors     []*actorDigest `json:"actors"`
	usageSum
	digestOutcomes

	// limit is the maximum issue count of text output; 0 is unlimited.
	limit int
}

type actorDigest struct {
	Actor  string         `json:"actor"`
	Totals map[string]int `json:"totals"`
	Issues []*issueDigest `json:"issues"`
	usageSum
}

type issueDigest struct {
	Project string     `json:"project_name"`
	UID     events.UID `json:"issue_uid"`
	ShortID string     `json:"issue_short_id"`
	Title   string     `json:"title"`
	Actions []string   `json:"actions"`
	usageSum

	comments int
	listed   map[string]bool
}

// usageSum is the sum of the usage events in one part of a digest.
type usageSum struct {
	Usage *api.Usage `json:"usage,omitempty"`
	total events.Usage
}

func (s *usageSum) addUsage(u events.Usage) {
	s.total = s.total.Add(u)
	s.Usage = api.NewUsage(s.total)
}

func newTotals() map[string]int {
	totals := map[string]int{}
	for kind := range strings.FieldsSeq("created closed reopened commented edited assigned unassigned priority_set priority_cleared labeled unlabeled linked unlinked unblocked deleted restored other") {
		totals[kind] = 0
	}
	return totals
}

// NewDigest sums a period's activity up by actor and issue.
func NewDigest(p view.Period, activities []*view.Activity, alerts []view.Alert, limit int) *Digest {
	d := &Digest{Since: p.Since, Until: p.Until, EventCount: len(activities), Totals: newTotals(), Actors: []*actorDigest{}, limit: limit}
	d.digestOutcomes = newDigestOutcomes(activities, alerts)
	actors, issues := map[string]*actorDigest{}, map[[2]string]*issueDigest{}
	for _, a := range activities {
		actor := actors[a.Actor]
		if actor == nil {
			actor = &actorDigest{Actor: a.Actor, Totals: newTotals()}
			actors[a.Actor], d.Actors = actor, append(d.Actors, actor)
		}
		key := [2]string{a.Actor, string(a.Issue)}
		if issues[key] == nil {
			issues[key] = &issueDigest{Project: a.Project, UID: a.Issue, ShortID: a.ShortID, Title: a.Title, listed: map[string]bool{}}
			actor.Issues = append(actor.Issues, issues[key])
		}
		if p, ok := a.Payload.(*events.UsageRecorded); ok {
			d.addUsage(p.Usage)
			actor.addUsage(p.Usage)
			issues[key].addUsage(p.Usage)
		}
		kind, token := classifyEvent(a.Event)
		issues[key].addAction(token, a.Unblocks)
		for _, totals := range []map[string]int{d.Totals, actor.Totals} {
			totals[kind]++
			totals["unblocked"] += len(a.Unblocks)
		}
	}
	slices.SortFunc(d.Actors, func(a, b *actorDigest) int { return cmp.Compare(a.Actor, b.Actor) })
	return d
}

// classifyEvent returns the key of the total that e increments, and its token in an issue's actions.
func classifyEvent(e events.Event) (kind, token string) {
	switch p := e.Payload.(type) {
	case *events.Closed:
		return "closed", "closed:" + string(p.Reason)
	case *events.Labeled:
		return "labeled", "labeled:" + p.Label
	case *events.Unlabeled:
		return "unlabeled", "unlabeled:" + p.Label
	case *events.Updated, *events.CommentEdited:
		return "edited", "edited"
	case *events.Deleted:
		return "deleted", "deleted"
	case *events.LinksChanged:
		if p.ParentSet == "" && len(p.BlockedByAdded)+len(p.RelatedAdded) == 0 {
			return "unlinked", "unlinked"
		}
		return "linked", "linked"
	case *events.Created, *events.Reopened, *events.Commented, *events.Assigned, *events.Unassigned,
		*events.PrioritySet, *events.PriorityCleared, *events.Restored:
		return e.Type.ShortName(), e.Type.ShortName()
	}
	return "other", e.Type.ShortName()
}

func (i *issueDigest) addAction(token string, unblocks []string) {
	if token == "commented" {
		i.Actions = slices.DeleteFunc(i.Actions, func(a string) bool { return strings.HasPrefix(a, "commented:") })
		i.comments++
		token += ":" + strconv.Itoa(i.comments)
	}
	if !i.listed[token] {
		i.listed[token], i.Actions = true, append(i.Actions, token)
	}
	for _, ref := range unblocks {
		i.Actions = append(i.Actions, "unblocks "+ref)
	}
}

// visitRows calls visit for each actor with its share of limit, then reports the omitted count.
func (d *Digest) visitRows(t *Text, visit func(*actorDigest, []*issueDigest)) {
	omitted := 0
	for _, a := range d.Actors {
		shown := len(a.Issues)
		if d.limit > 0 {
			shown = min(shown, max(d.limit/len(d.Actors), 1))
		}
		omitted += len(a.Issues) - shown
		visit(a, a.Issues[len(a.Issues)-shown:])
	}
	if omitted > 0 {
		t.More(fmt.Sprintf("left out: %s; shorten the period, or add --limit 0 for all", present.FormatCount(omitted, "earlier issue")))
	}
}

// Agent implements Result.
func (d *Digest) Agent(t *Text) {
	t.OK("digest", Int("count", len(d.Actors)), Int("events", d.EventCount), KV("since", d.Since.String()), KV("until", d.Until.String()), Opt("usage", present.FormatUsage(d.total)))
	d.visitRows(t, func(a *actorDigest, issues []*issueDigest) {
		for _, i := range issues {
			t.Row(KV("actor", a.Actor), KV("issue", i.ShortID), KV("actions", sanitize.Cut(strings.Join(i.Actions, ","), maxListWidth)), KV("project", i.Project))
		}
	})
	d.writeOutcomes(t, d.limit)
}

// Human implements Result.
func (d *Digest) Human(t *Text) {
	t.Linef("%s since %s: %d created, %d closed, %s", present.FormatCount(d.EventCount, "event"), d.Since.UTC().Local().Format("2006-01-02 15:04"),
		d.Totals["created"], d.Totals["closed"], present.FormatCount(d.Totals["commented"], "comment"))
	if d.Usage != nil {
		t.Linef("Usage: %s", present.FormatUsage(d.total))
	}
	d.writeOutcomes(t, d.limit)
	d.visitRows(t, func(a *actorDigest, issues []*issueDigest) {
		t.Heading(a.Actor)
		t.Table("  ", 1, api.MapSlice(issues, func(i *issueDigest) []Span {
			return []Span{Cyan.Of(i.ShortID), Plain.Of(i.Title), Faint.Of(strings.Join(i.Actions, ", "))}
		}))
	})
}

// digestOutcomes is the part of a Digest that reports what merged, what failed and what waits.
type digestOutcomes struct {
	Merged []outcomeJSON `json:"merged"`
	Failed []outcomeJSON `json:"failed"`
	// Waiting is the present state, whatever the period.
	Waiting []outcomeJSON `json:"waiting"`
}

type outcomeJSON struct {
	Project   string         `json:"project_name"`
	ShortID   string         `json:"issue_short_id"`
	Title     string         `json:"title"`
	Time      events.Time    `json:"time"`
	Kind      view.AlertKind `json:"kind,omitempty"`
	Message   string         `json:"message"`
	Commit    string         `json:"commit,omitempty"`
	Recovered bool           `json:"recovered,omitempty"`
}

func newDigestOutcomes(activities []*view.Activity, alerts []view.Alert) digestOutcomes {
	outcomes := view.SummarizeOutcomes(activities)
	newOutcome := func(o view.Outcome) outcomeJSON {
		return outcomeJSON{o.Project, o.ShortID, o.Title, o.At, "", o.Summary, o.Commit, o.IsRecovered}
	}
	return digestOutcomes{api.MapSlice(outcomes.Merged, newOutcome), api.MapSlice(outcomes.Failed, newOutcome), api.MapSlice(alerts, func(a view.Alert) outcomeJSON {
		return outcomeJSON{Project: a.Project, ShortID: a.ShortID, Title: a.Title, Time: a.UpdatedAt, Kind: a.Kind, Message: a.Message}
	})}
}

// writeOutcomes writes each list that is not empty, with at most limit rows; 0 is unlimited.
func (d digestOutcomes) writeOutcomes(t *Text, limit int) {
	for _, section := range []struct {
		name string
		rows []outcomeJSON
	}{{"Merged", d.Merged}, {"Failed", d.Failed}, {"Waiting", d.Waiting}} {
		rows := section.rows
		if limit > 0 && len(rows) > limit {
			if rows = rows[len(rows)-limit:]; section.name == "Waiting" {
				rows = section.rows[:limit]
			}
		}
		switch {
		case len(rows) == 0:
		case t.Format == Agent:
			t.Fields(section.name+":", Int("count", len(section.rows)))
			for _, r := range rows {
				t.Row(KV("issue", r.ShortID), Opt("kind", string(r.Kind)), Opt("commit", r.Commit), Opt("message", r.Message), Flag("recovered", r.Recovered), KV("project", r.Project))
			}
		default:
			t.Heading(fmt.Sprintf("%s (%d)", section.name, len(section.rows)))
			t.Table("  ", 2, api.MapSlice(rows, func(r outcomeJSON) []Span {
				note := Yellow.Of(fmt.Sprintf("%.10s", r.Commit))
				if r.Kind != "" {
					note = renderBadge(present.NewBadge(r.Kind))
				} else if r.Recovered {
					note = Green.Of("done since")
				}
				return []Span{Cyan.Of(r.ShortID), note, Plain.Of(r.Title), Faint.Of(r.Message)}
			}))
		}
		if omitted := len(section.rows) - len(rows); omitted > 0 {
			t.More(fmt.Sprintf("left out of %s: %d more; add --limit 0 for all", section.name, omitted))
		}
	}
}
