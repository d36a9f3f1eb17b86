package output

import (
	"fmt"
	"time"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/replication"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
	"github.com/git-kata/kata/internal/workflow"
)

// Overview is the result of status without a ref.
type Overview struct {
	Project       string         `json:"project"`
	Open          int            `json:"open"`
	Closed        int            `json:"closed"`
	Attention     []alertJSON    `json:"attention"`
	MoreAttention int            `json:"attention_truncated,omitempty"`
	Sync          *syncStateJSON `json:"sync,omitempty"`

	alerts []view.Alert
}

type syncStateJSON struct {
	Remote        string      `json:"remote"`
	FetchedAt     events.Time `json:"fetched_at,omitzero"`
	Published     bool        `json:"published"`
	Unpushed      int         `json:"unpushed"`
	Waiting       int         `json:"waiting"`
	UnpushedPurge bool        `json:"unpushed_purge,omitempty"`
	Auto          bool        `json:"auto"`
	Failure       string      `json:"last_failure,omitempty"`
}

type alertJSON struct {
	Ref       string         `json:"ref"`
	Kind      view.AlertKind `json:"kind"`
	Title     string         `json:"title"`
	Owner     string         `json:"owner,omitempty"`
	Message   string         `json:"message,omitempty"`
	UpdatedAt events.Time    `json:"updated_at"`
}

func newAlertJSON(a view.Alert) alertJSON {
	return alertJSON{a.ShortID, a.Kind, a.Title, a.Owner, a.Message, a.UpdatedAt}
}

// NewOverview makes the result of status without a ref.
func NewOverview(o view.Summary, state replication.State) *Overview {
	var sync *syncStateJSON
	if state.Remote != "" {
		sync = new(syncStateJSON(state))
	}
	return &Overview{
		Sync:    sync,
		Project: o.Project, Open: o.Open, Closed: o.Closed, MoreAttention: o.MoreAlerts, alerts: o.Alerts,
		Attention: api.MapSlice(o.Alerts, newAlertJSON),
	}
}

// Agent implements Result.
func (o *Overview) Agent(t *Text) {
	t.OK("status", KV("project", o.Project), Int("open", o.Open), Int("closed", o.Closed), Int("attention", len(o.Attention)+o.MoreAttention))
	if s := o.Sync; s != nil {
		t.Fields("Sync:", KV("remote", s.Remote), Int("unpushed", s.Unpushed), Int("waiting", s.Waiting), Bool("published", s.Published),
			Flag("unpushed_purge", s.UnpushedPurge), Opt("last_failure", s.Failure))
	}
	for _, a := range o.Attention {
		t.Row(KV("issue", a.Ref), KV("kind", string(a.Kind)), Opt("owner", a.Owner),
			KV("title", sanitize.Cut(a.Title, maxCellWidth)), Opt("message", sanitize.Cut(a.Message, 2*maxCellWidth)))
	}
	o.writeTruncationHint(t)
}

// Human implements Result.
func (o *Overview) Human(t *Text) {
	t.Line(Bold.Of(o.Project+":"), Plain.Of(fmt.Sprintf("%d open, %d closed", o.Open, o.Closed)))
	if o.Sync != nil {
		o.Sync.writeHuman(t)
	}
	if len(o.alerts) == 0 {
		t.Line(Green.Of("Nothing needs attention."))
		return
	}
	t.Heading(fmt.Sprintf("Needs attention (%d)", len(o.alerts)+o.MoreAttention))
	t.Table("  ", 2, api.MapSlice(o.alerts, func(a view.Alert) []Span {
		style := renderBadge(present.NewBadge(a.Kind)).Style
		return []Span{Cyan.Of(a.ShortID), style.Of(string(a.Kind)), Plain.Of(a.Title), Faint.Of(formatOwner(a.Owner)), style.Of(a.Message)}
	}))
	o.writeTruncationHint(t)
}

func (s *syncStateJSON) writeHuman(t *Text) {
	switch {
	case !s.Published:
		t.Line(Yellow.Of("The board is not known to be on "+s.Remote+"."), Plain.Of("kata sync publishes it."))
	case s.UnpushedPurge:
		t.Line(Red.Of(s.Remote+" still has an issue that was purged here."), Plain.Of("kata sync removes it."))
	case s.Unpushed > 0:
		t.Line(Yellow.Of(present.FormatCount(s.Unpushed, "event")+" not yet pushed to "+s.Remote+"."), Plain.Of("Run kata sync."))
	default:
		t.Line(Faint.Of("Everything is pushed to " + s.Remote + "."))
	}
	if s.FetchedAt != 0 {
		t.Line(Faint.Of("Last fetched " + s.FetchedAt.UTC().Local().Format(time.DateTime) + "."))
	}
	if s.Waiting > 0 {
		t.Line(Yellow.Of(present.FormatCount(s.Waiting, "event") + " fetched and not yet merged."))
	}
	if s.Failure != "" {
		t.Line(Red.Of("The last push in the background failed:"), Plain.Of(s.Failure))
	}
}

func (o *Overview) writeTruncationHint(t *Text) {
	if o.MoreAttention > 0 {
		t.More(fmt.Sprintf("%d more need attention; add --limit 0 for all", o.MoreAttention))
	}
}

// IssueStatus is the result of status with a ref.
type IssueStatus struct {
	Issue       string              `json:"issue"`
	Project     string              `json:"project"`
	IssueStatus issue.Status        `json:"issue_status"`
	Revision    int                 `json:"revision"`
	Actor       string              `json:"actor"`
	ActorSource storage.ActorSource `json:"actor_source"`
	Owner       string              `json:"owner,omitempty"`
	Expires     events.Time         `json:"assignment_expires_on,omitempty"`
	Hold        string              `json:"hold"`
	Mine        bool                `json:"held_by_actor"`
	Phase       workflow.Phase      `json:"phase,omitempty"`
}

// NewIssueStatus makes the result of status with a ref.
func NewIssueStatus(h view.Ownership) *IssueStatus {
	s := &IssueStatus{h.ShortID, h.Project, h.Status, h.Revision, h.Actor.Name, h.Actor.Source, h.Owner, h.Claim().Expires, "assigned", h.Mine, h.Phase}
	switch {
	case h.Status == issue.Closed:
		s.Hold = "closed"
	case h.Owner == "":
		s.Hold = "unassigned"
	case h.Expired:
		s.Hold = "expired"
	}
	return s
}

// Agent implements Result.
func (s *IssueStatus) Agent(t *Text) {
	var expires Pair
	if s.Expires != 0 {
		expires = KV("assignment_expires_on", s.Expires.String())
	}
	t.Fields("OK status", KV("issue", s.Issue), KV("project", s.Project), KV("issue_status", string(s.IssueStatus)), Int("revision", s.Revision),
		KV("actor", s.Actor), KV("actor_source", string(s.ActorSource)), Opt("owner", s.Owner), expires, KV("hold", s.Hold),
		Bool("held_by_actor", s.Mine), Opt("phase", string(s.Phase)))
}

// Human implements Result.
func (s *IssueStatus) Human(t *Text) {
	hold := "held by " + s.Owner
	switch {
	case s.Owner == "":
		hold = "unassigned"
	case s.Hold == "expired":
		hold = "the lease of " + s.Owner + " ran out " + present.FormatAge(s.Expires, t.now)
	case s.Mine:
		hold += " (you)"
	}
	if s.Hold == "assigned" && s.Expires != 0 {
		hold += ", lease ends " + present.FormatAge(s.Expires, t.now)
	}
	t.Line(Cyan.Of(s.Issue), Faint.Of("["+string(s.IssueStatus)+"]"), Plain.Of(string(s.Phase)), Plain.Of(hold), Faint.Of(formatRevision(s.Revision)))
}
