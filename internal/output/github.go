package output

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/replication"
)

// GitHubLink is the result of github link and github unlink.
type GitHubLink struct {
	Repository string `json:"repository"`
	APIURL     string `json:"api_url"`
	Linked     bool   `json:"linked"`
	CanWrite   bool   `json:"can_write"`
}

// Agent implements Result.
func (l *GitHubLink) Agent(t *Text) {
	t.OK("github", KV("repository", l.Repository), KV("linked", strconv.FormatBool(l.Linked)), KV("can_write", strconv.FormatBool(l.CanWrite)))
}

// Human implements Result.
func (l *GitHubLink) Human(t *Text) {
	switch {
	case t.Quiet:
	case !l.Linked:
		t.Linef("unlinked from %s; its issues stay on the board", l.Repository)
	case l.CanWrite:
		t.Linef("linked to %s; preview with kata github sync --dry", l.Repository)
	default:
		t.Linef("linked to %s; the token has no write access, so kata github sync only pulls", l.Repository)
	}
}

// GitHubSync is the result of github sync and github publish.
type GitHubSync struct {
	Repository string `json:"repository"`
	DryRun     bool   `json:"dry_run"`
	// Pulled and Pushed count issues.
	Pulled     int                `json:"pulled"`
	Pushed     int                `json:"pushed"`
	Conflicts  []syncConflictJSON `json:"conflicts"`
	Changes    []GitHubChange     `json:"changes"`
	Unapproved []string           `json:"unapproved"`
	Requests   int                `json:"requests"`
}

// GitHubChange is what a sync wrote to one side of one issue.
type GitHubChange struct {
	// Direction is pulled or pushed.
	Direction string     `json:"direction"`
	Issue     events.UID `json:"issue_uid"`
	ShortID   string     `json:"short_id"`
	Number    int        `json:"number,omitempty"`
	URL       string     `json:"url,omitempty"`
	// Fields has "issue" if the issue was created.
	Fields []events.Field `json:"fields"`
}

// SetConflicts sets Conflicts.
func (s *GitHubSync) SetConflicts(conflicts []replication.Conflict) {
	s.Conflicts = NewSync(replication.SyncResult{MergeReport: replication.MergeReport{Conflicts: conflicts}}).Conflicts
}

// maxListedChanges limits text output, except that of a dry run's pushes.
const maxListedChanges = 20

// listChanges returns the changes to print, each with a summary of its fields.
func (s *GitHubSync) listChanges(t *Text, writeChange func(c GitHubChange, summary string)) {
	listedCount := 0
	for _, c := range s.Changes {
		if listedCount >= maxListedChanges && (!s.DryRun || c.Direction != "pushed") {
			continue
		}
		var kinds []string
		for _, field := range c.Fields {
			if kind, _ := field.Split(); !slices.Contains(kinds, string(kind)) {
				kinds = append(kinds, string(kind))
			}
		}
		listedCount++
		writeChange(c, strings.Replace(strings.Join(kinds, ", "), "issue", "new issue", 1))
	}
	if omittedCount := len(s.Changes) - listedCount; omittedCount > 0 {
		t.More(fmt.Sprintf("%d more; --json has all", omittedCount))
	}
	if len(s.Unapproved) > 0 {
		t.Notef("%s by people without write access, and not ready until approved; list them with kata list --meta %s",
			present.FormatCount(len(s.Unapproved), "issue"), issue.UnapprovedKey)
	}
}

// Agent implements Result.
func (s *GitHubSync) Agent(t *Text) {
	t.OK("github", KV("repository", s.Repository), Int("pulled", s.Pulled), Int("pushed", s.Pushed), Int("conflicts", len(s.Conflicts)), KV("dry_run", strconv.FormatBool(s.DryRun)))
	s.listChanges(t, func(c GitHubChange, summary string) {
		t.Row(KV("issue", c.ShortID), KV("direction", c.Direction), Opt("url", c.URL), KV("fields", summary))
	})
	(&Sync{Conflicts: s.Conflicts}).writeAgentDetails(t)
}

// Human implements Result.
func (s *GitHubSync) Human(t *Text) {
	if !t.Quiet {
		s.listChanges(t, func(c GitHubChange, summary string) {
			t.Line(Plain.Of(c.Direction), Cyan.Of(c.ShortID), Plain.Of(summary), Faint.Of(c.URL))
		})
		switch counts := fmt.Sprintf("%s pulled, %d pushed", present.FormatCount(s.Pulled, "issue"), s.Pushed); {
		case len(s.Changes) == 0:
			t.Linef("nothing new to exchange with %s", s.Repository)
		case s.DryRun:
			t.Linef("dry run, so nothing was written: %s", counts)
		default:
			t.Linef("synced with %s: %s", s.Repository, counts)
		}
	}
	(&Sync{Conflicts: s.Conflicts}).writeHumanDetails(t)
}

// PrintProgressBar shows a step's progress on one line of a terminal. A total of 0 is unknown.
func (p *Printer) PrintProgressBar(step string, done, total int) {
	const width = 20
	if total == 0 {
		p.PrintTransferProgress(fmt.Sprintf("%s: %d", step, done))
	} else if filled := done * width / total; done < 100 || done%50 == 0 {
		p.PrintTransferProgress(fmt.Sprintf("%s [%s%s] %d of %d", step, strings.Repeat("#", filled), strings.Repeat("-", width-filled), done, total))
	}
}
