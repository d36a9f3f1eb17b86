package api

import (
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// Issue is the JSON form of an issue.
type Issue struct {
	UID          events.UID              `json:"uid"`
	ShortID      string                  `json:"short_id"`
	QualifiedID  string                  `json:"qualified_id"`
	Title        string                  `json:"title"`
	Body         string                  `json:"body"`
	Status       issue.Status            `json:"status"`
	ClosedReason events.Reason           `json:"closed_reason,omitempty"`
	Owner        string                  `json:"owner,omitempty"`
	Expires      events.Time             `json:"assignment_expires_on,omitempty"`
	Priority     *int                    `json:"priority,omitempty"`
	Author       string                  `json:"author"`
	Labels       []string                `json:"labels"`
	Metadata     map[string]events.Value `json:"metadata"`
	Revision     int                     `json:"revision"`
	CreatedAt    events.Time             `json:"created_at"`
	UpdatedAt    events.Time             `json:"updated_at"`
	ClosedAt     events.Time             `json:"closed_at,omitempty"`
	DeletedAt    events.Time             `json:"deleted_at,omitempty"`
	ScheduledOn  string                  `json:"scheduled_on_date,omitempty"`
	DeadlineOn   string                  `json:"deadline_on_date,omitempty"`
	Aliases      []string                `json:"aliases,omitempty"`
	CommentCount int                     `json:"comment_count"`
	Close        *closeJSON              `json:"close,omitempty"`
	Attachments  []Attachment            `json:"attachments,omitempty"`
	Conflicts    []Conflict              `json:"conflicts,omitempty"`
	Usage        *Usage                  `json:"usage,omitempty"`
	// Ready and NotReadyReason are set only by show.
	Ready          *bool  `json:"ready,omitempty"`
	NotReadyReason string `json:"not_ready_reason,omitempty"`
	Work
}

type closeJSON struct {
	Reason   events.Reason  `json:"reason"`
	Message  string         `json:"message"`
	Evidence []evidenceJSON `json:"evidence"`
	Actor    string         `json:"actor"`
	ClosedAt events.Time    `json:"closed_at"`
}

// Conflict is the JSON form of a value that lost a merge.
type Conflict struct {
	Field events.Field `json:"field"`
	Loser events.UID   `json:"losing_event_uid"`
	By    string       `json:"losing_actor"`
	Value string       `json:"losing_value"`
	// HiddenBy is the concurrent delete or close that hides the losing event, which wrote another field.
	HiddenBy events.UID `json:"hidden_by_event_uid,omitempty"`
}

// NewIssue makes the JSON form of an issue.
func NewIssue(it storage.Item) Issue {
	out := Issue{
		UID: it.UID, ShortID: it.ShortID, QualifiedID: it.QualifiedID(), Title: it.Title, Body: it.Body, Status: it.Status,
		Owner: it.Owner, Expires: it.Claim().Expires, Priority: it.Priority, Author: it.Author,
		Labels: NonNil(it.Labels), Metadata: NonNilMap(it.Metadata), Revision: it.Revision,
		CreatedAt: it.CreatedAt, UpdatedAt: it.UpdatedAt, DeletedAt: it.DeletedAt,
		ScheduledOn: formatDate(it.Issue, issue.ScheduledKey), DeadlineOn: formatDate(it.Issue, issue.DeadlineKey),
		Aliases: it.Aliases, CommentCount: it.Comments, Work: newWork(it), Usage: NewUsage(it.Usage),
		Attachments: MapSlice(it.Attachments, NewAttachment),
		Conflicts:   MapSlice(it.Conflicts, func(c events.Conflict) Conflict { return Conflict(c) }),
	}
	if c := it.Close; c != nil {
		out.ClosedReason, out.ClosedAt = c.Reason, c.At
		out.Close = &closeJSON{c.Reason, c.Message, newEvidence(c.Evidence), c.By, c.At}
	}
	return out
}

// NonNilMap replaces nil metadata with an empty map, which encodes as {}.
func NonNilMap(m map[string]events.Value) map[string]events.Value {
	if m == nil {
		return map[string]events.Value{}
	}
	return m
}

func formatDate(is *issue.Issue, key string) string {
	if t, ok := is.Date(key); ok {
		return t.Format(time.DateOnly)
	}
	return ""
}

type evidenceJSON struct {
	Type      events.EvidenceType `json:"type"`
	SHA       string              `json:"sha,omitempty"`
	Verified  *bool               `json:"verified,omitempty"`
	URL       string              `json:"url,omitempty"`
	Command   string              `json:"command,omitempty"`
	Paths     []string            `json:"paths,omitempty"`
	Account   string              `json:"account,omitempty"`
	Rationale string              `json:"rationale,omitempty"`
	IssueRef  string              `json:"issue_ref,omitempty"`
}

// newEvidence gathers all reviewed paths into one item, which comes last.
func newEvidence(list []events.Evidence) []evidenceJSON {
	out := []evidenceJSON{}
	var paths []string
	for _, e := range list {
		item := evidenceJSON{Type: e.Type}
		switch e.Type {
		case events.EvidenceReviewed:
			paths = append(paths, e.Value)
			continue
		case events.EvidenceCommit:
			item.SHA, item.Verified = e.Value, new(!e.Unverified)
		case events.EvidencePR:
			item.URL = e.Value
		case events.EvidenceTest:
			item.Command = e.Value
		case events.EvidenceAudit:
			item.Rationale = e.Value
		case events.EvidenceDuplicateOf, events.EvidenceSupersededBy:
			item.IssueRef = e.Value
		default:
			item.Account = e.Value
		}
		out = append(out, item)
	}
	if paths != nil {
		out = append(out, evidenceJSON{Type: events.EvidenceReviewed, Paths: paths})
	}
	return out
}

// Peer is the JSON form of the other end of a link.
type Peer struct {
	UID         events.UID   `json:"uid"`
	ShortID     string       `json:"short_id"`
	Project     string       `json:"project"`
	QualifiedID string       `json:"qualified_id"`
	Status      issue.Status `json:"status,omitempty"`
	Title       string       `json:"title,omitempty"`
	// Error is why a blocker in another project cannot be read.
	Error string `json:"error,omitempty"`
}

// NewPeer makes the JSON form of a linked issue of project.
func NewPeer(project string, p view.Peer) Peer {
	return Peer{UID: p.UID, ShortID: p.ShortID, Project: project, QualifiedID: project + "#" + p.ShortID, Status: p.Status}
}

// NewForeignPeer makes the JSON form of a blocker in another project.
func NewForeignPeer(p view.ForeignPeer) Peer {
	peer := NewPeer(p.Project, p.Peer)
	if peer.Title = p.Title; p.Err != nil {
		peer.Error = p.Err.Error()
	}
	return peer
}

// Row is the JSON form of an issue in a list.
type Row struct {
	Issue
	ProjectName string       `json:"project_name"`
	Parent      *Peer        `json:"parent,omitempty"`
	ChildCounts *childCounts `json:"child_counts,omitempty"`
	Blocks      []Peer       `json:"blocks,omitempty"`
	BlockedBy   []Peer       `json:"blocked_by,omitempty"`
	Related     []Peer       `json:"related,omitempty"`
	Blocked     bool         `json:"blocked,omitempty"`
}

type childCounts struct {
	Open  int `json:"open"`
	Total int `json:"total"`
}

// NewRow makes the JSON form of an issue in a list.
func NewRow(r view.Row) Row {
	peer := func(p view.Peer) Peer { return NewPeer(r.Project, p) }
	out := Row{
		Issue: NewIssue(r.Item), ProjectName: r.Project, Blocked: r.Blocked(),
		Blocks: MapSlice(r.Blocks, peer), BlockedBy: MapSlice(r.Blockers, peer), Related: MapSlice(r.RelatedPeers, peer),
	}
	for _, p := range r.ForeignBlockers {
		out.BlockedBy = append(out.BlockedBy, NewForeignPeer(p))
	}
	if r.ParentPeer != nil {
		out.Parent = new(peer(*r.ParentPeer))
	}
	if r.Children > 0 {
		out.ChildCounts = &childCounts{r.OpenChildren, r.Children}
	}
	return out
}

// Label is the JSON form of a label on an issue.
type Label struct {
	Label     string      `json:"label"`
	Author    string      `json:"author"`
	CreatedAt events.Time `json:"created_at"`
}

// NewLabel makes the JSON form of one of the labels of is.
func NewLabel(is *issue.Issue, label string) Label {
	stamp := is.Added(issue.LabelTerm(label))
	return Label{label, stamp.By, stamp.At}
}
