package output

import (
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/replication"
)

// RemainingCopies describes where removed text may still exist.
type RemainingCopies struct {
	// Remotes lack the removal, and are not the default remote.
	Remotes []string
	// RunningAgentCount is the number of fleet logs that are deleted only when their agent has ended.
	RunningAgentCount int
	// GitHubURL is the issue's copy on GitHub, if it has one.
	GitHubURL string
}

func (c RemainingCopies) listNextSteps(subject string, isPublished bool) []string {
	steps := api.MapSlice(c.Remotes, replication.FormatPurgeAdvice)
	if c.GitHubURL != "" {
		remedy := "delete it there; kata github sync does not bring it back"
		if subject == "text" {
			remedy = "kata github sync replaces it there, and you must delete its revisions from the edit history"
		}
		steps = append(steps, "the "+subject+" remains at "+c.GitHubURL+": "+remedy)
	}
	if c.RunningAgentCount > 0 {
		steps = append(steps, "run kata-fleet stop: the briefs and logs of "+present.FormatCount(c.RunningAgentCount, "running agent")+
			" are deleted by the first kata command after they end")
	}
	if !isPublished {
		steps = append(steps, "run kata sync, which rewrites the remote's board; each other clone erases the "+subject+" when it syncs")
	}
	return append(steps, replication.PruneAdvice+", and do the same in every other",
		"if a secret was ever pushed, revoke it: a host may keep old commits in caches, forks and backups until you ask it to remove them")
}

// listCopySteps returns the step that repeats command on the copies that kata made of an issue, if there are any.
func listCopySteps(command string, refs []string) []string {
	if len(refs) == 0 {
		return nil
	}
	return []string{"a move or a recurrence left a copy of the issue at " + strings.Join(refs, ", ") + "; " + command + " each of those too"}
}

// nextSteps is what the user must still do after a purge or a redaction.
type nextSteps []string

func (steps nextSteps) writeAgent(t *Text) {
	for _, step := range steps {
		t.Named("Next", step)
	}
}

func (steps nextSteps) writeHuman(t *Text) {
	for _, step := range steps {
		t.Block("  - ", step)
	}
}

// Purge is the result of purge.
type Purge struct {
	Log purgeLogJSON `json:"purge_log"`
	// Released are the issues that the purge made ready.
	Released []failure.Candidate `json:"released"`
	// Copies has the issues into which a move or a recurrence copied the text.
	Copies []string  `json:"copies"`
	Next   nextSteps `json:"next_steps"`
}

type purgeLogJSON struct {
	Issue   events.UID  `json:"issue_uid"`
	Project string      `json:"project_name"`
	ShortID string      `json:"short_id"`
	Events  int         `json:"event_count"`
	Actor   string      `json:"actor"`
	Reason  string      `json:"reason,omitempty"`
	At      events.Time `json:"purged_at"`
}

// NewPurge makes the result of purge.
func NewPurge(p ops.Purged, copies RemainingCopies) *Purge {
	return &Purge{
		Log: purgeLogJSON{p.UID, p.Project, p.ShortID, p.Events, p.By, p.Reason, p.At},
		Released: api.MapSlice(p.Released, func(is *issue.Issue) failure.Candidate {
			return failure.Candidate{UID: string(is.UID), ShortID: is.ShortID, QualifiedID: p.Project + "#" + is.ShortID, Title: is.Title}
		}),
		Copies: append([]string{}, p.Copies...),
		Next:   append(listCopySteps("purge", p.Copies), copies.listNextSteps("issue", p.Published)...),
	}
}

// Agent implements Result.
func (p *Purge) Agent(t *Text) {
	t.OK("purge", Word(p.Log.ShortID), Int("events", p.Log.Events))
	for _, is := range p.Released {
		t.Named("Now ready", is.ShortID+" "+is.Title)
	}
	p.Next.writeAgent(t)
}

// Human implements Result.
func (p *Purge) Human(t *Text) {
	if !t.Quiet || len(p.Copies) > 0 {
		t.Line(Plain.Of("purged"), Cyan.Of(p.Log.ShortID), Plain.Of("and its "+present.FormatCount(p.Log.Events, "event")+" from the board's history. Next:"))
		p.Next.writeHuman(t)
	}
	for _, is := range p.Released {
		t.Line(Yellow.Of("now ready:"), Cyan.Of(is.ShortID), Plain.Of(is.Title))
	}
}

// Redact is the result of redact.
type Redact struct {
	Log redactLogJSON `json:"redact_log"`
	// AlsoIn has the other issues that contain the text.
	AlsoIn []string `json:"also_in"`
	// Copies has the copies that moves left in other projects.
	Copies []string  `json:"copies"`
	Next   nextSteps `json:"next_steps"`
}

type redactLogJSON struct {
	Issue   events.UID  `json:"issue_uid"`
	Project string      `json:"project_name"`
	ShortID string      `json:"short_id"`
	Events  int         `json:"event_count"`
	Actor   string      `json:"actor"`
	Reason  string      `json:"reason,omitempty"`
	At      events.Time `json:"redacted_at"`
}

// NewRedact makes the result of redact.
func NewRedact(r ops.Redacted, copies RemainingCopies) *Redact {
	next := append(listCopySteps("redact", r.Copies), copies.listNextSteps("text", r.Published)...)
	if len(r.AlsoIn) > 0 {
		next = slices.Insert(next, 0, "the text is also in "+strings.Join(r.AlsoIn, ", ")+"; redact it there too")
	}
	return &Redact{redactLogJSON{r.UID, r.Project, r.ShortID, r.FileCount, r.By, r.Reason, r.At}, append([]string{}, r.AlsoIn...), append([]string{}, r.Copies...), next}
}

// Agent implements Result.
func (r *Redact) Agent(t *Text) {
	t.OK("redact", Word(r.Log.ShortID), Int("events", r.Log.Events))
	r.Next.writeAgent(t)
}

// Human implements Result.
func (r *Redact) Human(t *Text) {
	if t.Quiet && len(r.AlsoIn)+len(r.Copies) == 0 {
		return
	}
	t.Line(Plain.Of("removed the text from "+present.FormatCount(r.Log.Events, "event")+" of"), Cyan.Of(r.Log.ShortID), Plain.Of("and from the board's history. Next:"))
	r.Next.writeHuman(t)
}
