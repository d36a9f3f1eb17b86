package output

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
	"github.com/git-kata/kata/internal/workflow"
)

// GetBudget is how much of an issue a format shows by default. Text is read into
// an agent's context, and JSON by a program, which gets all of any but the longest threads.
func GetBudget(f Format) view.Budget {
	if f == JSON {
		return view.Budget{Comments: 20, Whole: 200, Bytes: 256 << 10, Links: 200}
	}
	return view.Budget{Comments: 20, Bytes: 8 << 10, Links: 30}
}

// Show is the result of show.
type Show struct {
	Issue              api.Issue      `json:"issue"`
	Comments           []api.Comment  `json:"comments"`
	CommentsTruncated  bool           `json:"comments_truncated,omitempty"`
	Links              []api.Link     `json:"links"`
	LinksTruncated     bool           `json:"links_truncated,omitempty"`
	Backlinks          []api.Backlink `json:"backlinks,omitempty"`
	BacklinksTruncated bool           `json:"backlinks_truncated,omitempty"`
	Labels             []api.Label    `json:"labels"`
	Parent             *api.Peer      `json:"parent,omitempty"`
	Children           []api.Row      `json:"children,omitempty"`
	Reports            []api.Report   `json:"reports,omitempty"`
	ReportsTruncated   bool           `json:"reports_truncated,omitempty"`
	Commits            []commitJSON   `json:"commits,omitzero"`
	Warnings           []string       `json:"warnings,omitempty"`

	detail  view.Detail
	command string
	budget  view.Budget
	// truncated records that text was shortened while it was printed.
	truncated bool
}

// NewShow makes the result of a command that shows an issue, read within this budget.
func NewShow(command string, d view.Detail, budget view.Budget) *Show {
	s := &Show{
		Issue: api.NewIssue(d.Item), Comments: api.MapSlice(d.Thread, api.NewComment), CommentsTruncated: d.CommentsLeft > 0,
		Backlinks: api.MapSlice(d.Backlinks, func(b view.Backlink) api.Backlink { return api.NewBacklink(d.Project, b) }), BacklinksTruncated: d.BacklinksLeft > 0,
		Links: []api.Link{}, LinksTruncated: d.LinksLeft > 0,
		Labels:   api.MapSlice(d.Labels, func(label string) api.Label { return api.NewLabel(d.Issue, label) }),
		Children: api.MapSlice(d.ChildRows, api.NewRow), Warnings: present.ListWarnings(d), Reports: api.MapSlice(d.Reports, api.NewReport),
		ReportsTruncated: d.ReportsLeft > 0, detail: d, command: command, budget: budget, Commits: newCommits(d.Commits),
	}
	end := func(is *issue.Issue) api.Peer {
		p := api.NewPeer(d.Project, view.Peer{UID: is.UID, ShortID: is.ShortID, Status: is.Status})
		p.Title = is.Title
		return p
	}
	for _, l := range d.Links {
		link := api.Link{From: end(d.Issue), To: end(l.Other), Type: l.Relation, Author: l.By, CreatedAt: l.At}
		switch l.Relation {
		case view.Parent:
			s.Parent = new(link.To)
		case view.Child:
			link.From, link.To, link.Type = link.To, link.From, view.Parent
		case view.BlockedBy:
			link.From, link.To, link.Type = link.To, link.From, view.Blocks
		}
		s.Links = append(s.Links, link)
	}
	for _, p := range d.ForeignBlockers {
		stamp := d.Added(issue.MetaTerm(issue.ForeignBlockerKey(p.Project, p.ShortID)))
		s.Links = append(s.Links, api.Link{From: api.NewForeignPeer(p), To: end(d.Issue), Type: view.Blocks, Author: stamp.By, CreatedAt: stamp.At})
	}
	s.Issue.Ready, s.Issue.NotReadyReason = new(d.Readiness.Phase == workflow.Ready), d.Readiness.Reason
	return s
}

// truncateText cuts a text to the budget.
func (s *Show) truncateText(text string) string {
	short := sanitize.Cut(text, s.budget.Bytes)
	s.truncated = s.truncated || len(short) != len(text)
	return short
}

// getMetadataKeys are the metadata keys that fit the budget, in order.
func (s *Show) getMetadataKeys() []string {
	keys := slices.Sorted(maps.Keys(s.detail.Metadata))
	s.truncated = s.truncated || len(keys) > s.budget.Links
	return keys[:min(len(keys), s.budget.Links)]
}

// truncateValue cuts a metadata value to its share of the budget.
func (s *Show) truncateValue(text string) string {
	short := sanitize.Cut(text, s.budget.Bytes/16)
	s.truncated = s.truncated || len(short) != len(text)
	return short
}

func (s *Show) writeTruncationHint(t *Text) {
	var omitted []string
	if s.CommentsTruncated {
		omitted = append(omitted, present.FormatCount(s.detail.CommentsLeft, "earlier comment"))
	}
	if s.BacklinksTruncated {
		omitted = append(omitted, present.FormatCount(s.detail.BacklinksLeft, "backlink"))
	}
	if n := s.detail.ReportsLeft; n > 0 {
		omitted = append(omitted, present.FormatCount(n, "earlier report"))
	}
	if s.LinksTruncated {
		omitted = append(omitted, present.FormatCount(s.detail.LinksLeft, "link"))
	}
	if s.truncated {
		omitted = append(omitted, "some long text")
	}
	if omitted != nil {
		t.More(fmt.Sprintf("left out: %s; kata show %s --full has it all", strings.Join(omitted, ", "), s.detail.ShortID))
	}
}

// Agent implements Result.
func (s *Show) Agent(t *Text) {
	d := s.detail
	t.OK(s.command, Word(d.ShortID))
	writeAgentIssue(t, d.Item)
	t.Named("Owner", d.Owner)
	t.Named("Labels", s.truncateValue(strings.Join(d.Labels, ",")))
	t.Named("Priority", formatOptional(d.Priority))
	t.Named("Usage", present.FormatUsage(d.Usage))
	section := func(name string, n int) {
		if n > 0 {
			t.Fields(name + ":")
		}
	}
	section("Metadata", len(d.Metadata))
	for _, key := range s.getMetadataKeys() {
		t.Row(KV("key", key), KV("value", s.truncateValue(string(d.Metadata[key]))))
	}
	t.Fields("Body:")
	t.Fence(s.truncateText(d.Body))
	s.writeAgentConversation(t)
	section("Links", len(s.Links))
	for _, p := range d.ForeignBlockers {
		t.Row(KV("type", string(view.BlockedBy)), KV("issue", p.Project+"#"+p.ShortID), KV("status", present.FormatForeignStatus(p)))
	}
	for _, l := range d.Links {
		t.Row(KV("type", string(l.Relation)), KV("issue", l.Other.ShortID), KV("status", string(l.Other.Status)))
	}
	if d.Close != nil {
		writeAgentClose(t, d.Close)
		t.Fields("Message:")
		t.Fence(s.truncateText(d.Close.Message))
	}
	section("Conflicts", len(d.Conflicts))
	for _, c := range d.Conflicts {
		t.Row(KV("field", string(c.Field)), KV("losing_actor", c.By))
		t.Fence(s.truncateText(c.Value))
	}
	t.Named("Phase", present.FormatProgress(d.Item))
	t.Named("Not-Ready", s.truncateValue(present.FormatNotReady(d)))
	section("Reports", len(s.Reports))
	for _, r := range s.Reports {
		writeAgentReport(t, r, s.truncateText(r.Text))
	}
	s.writeAgentCommits(t)
	for _, w := range s.Warnings {
		t.Linef("Warning: %s", w)
	}
	s.writeTruncationHint(t)
}

func writeAgentIssue(t *Text, it storage.Item) {
	t.Fields("Issue:", Word(it.ShortID), Word(it.Title))
	if it.Deleted() {
		t.Named("Status", "deleted")
	} else {
		t.Named("Status", string(it.Status))
	}
}

func writeAgentClose(t *Text, c *issue.Close) {
	t.Named("Reason", string(c.Reason))
	for _, e := range c.Evidence {
		t.Named("Evidence", e.String())
	}
}

type commitJSON struct {
	SHA         string      `json:"sha"`
	Subject     string      `json:"subject"`
	Author      string      `json:"author"`
	CommittedAt events.Time `json:"committed_at"`
}

// newCommits returns nil for nil, which means that no commits were requested.
func newCommits(messages []coderepo.Message) []commitJSON {
	if messages == nil {
		return nil
	}
	return api.MapSlice(messages, func(m coderepo.Message) commitJSON { return commitJSON{m.Commit, m.Subject, m.Author, m.At} })
}

func (s *Show) writeAgentCommits(t *Text) {
	if s.Commits != nil {
		t.Fields("Commits:")
	}
	for _, c := range s.Commits {
		t.Row(KV("commit", c.SHA), KV("author", c.Author), KV("subject", s.truncateValue(c.Subject)))
	}
}

func (s *Show) writeHumanCommits(t *Text) {
	if s.Commits == nil {
		return
	}
	if t.Heading("Commits"); len(s.Commits) == 0 {
		t.Linef("  no commit names %s", s.detail.ShortID)
	}
	t.Table("  ", 1, api.MapSlice(s.Commits, func(c commitJSON) []Span {
		return []Span{Cyan.Of(c.SHA[:12]), Plain.Of(c.Subject), Faint.Of(c.Author + ", " + present.FormatAge(c.CommittedAt, t.now))}
	}))
}
