package output

import (
	"fmt"
	"strings"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
)

// Bulk is the result of a write to several issues, or to those of a query.
type Bulk struct {
	Changed bool `json:"changed"`
	Dry     bool `json:"dry_run,omitempty"`
	// Commit is the board's new commit, which undo accepts.
	Commit string `json:"commit,omitempty"`
	// Undone is the commit that undo reverted.
	Undone       string    `json:"undone_commit,omitempty"`
	Count        int       `json:"count"`
	ChangedCount int       `json:"changed_count"`
	Issues       []bulkRow `json:"issues"`
	Truncated    bool      `json:"truncated,omitempty"`

	verb, heading, restoredQuery string
}

type bulkRow struct {
	UID     events.UID   `json:"uid"`
	ShortID string       `json:"short_id"`
	Title   string       `json:"title"`
	Status  issue.Status `json:"status"`
	// Changes summarizes each event. It is empty if the issue is unchanged.
	Changes []string `json:"changes"`
}

// NewBulk makes the result of the command verb. After a dry run, the issues are as they would be.
func NewBulk(verb string, result board.Result) *Bulk {
	r := &Bulk{verb: verb, Changed: result.Changed, Dry: result.IsDryRun, Commit: string(result.Commit), Count: len(result.Outcomes)}
	r.Issues = api.MapSlice(result.Outcomes, func(o storage.Outcome) bulkRow {
		if o.Changed() {
			r.ChangedCount++
		}
		return bulkRow{o.UID, o.ShortID, o.Title, o.Status, api.MapSlice(o.Events, func(e storage.Entry) string { return e.Payload.Summary() })}
	})
	return r
}

// NewUndo makes the result of undo.
func NewUndo(undone ops.UndoneCommit, result board.Result) *Bulk {
	r := NewBulk("undo", result)
	r.restoredQuery = undone.Query
	r.Undone, r.heading = string(undone.ID), fmt.Sprintf("undo %.12s (%s)", undone.ID, undone.Subject)
	return r
}

// Truncate keeps at most limit rows.
func (r *Bulk) Truncate(limit int) *Bulk {
	r.Issues = r.Issues[:min(len(r.Issues), limit)]
	r.Truncated = len(r.Issues) < r.Count
	return r
}

// maxBulkRows is the number of issues that the text formats list.
const maxBulkRows = 200

// Agent implements Result.
func (r *Bulk) Agent(t *Text) {
	t.OK(r.verb, Int("count", r.Count), Int("changed_count", r.ChangedCount), Bool("changed", r.Changed), Flag("dry_run", r.Dry), Opt("commit", r.Commit), Opt("undone_commit", r.Undone))
	for _, row := range r.Truncate(maxBulkRows).Issues {
		t.Row(KV("issue", row.ShortID), KV("status", string(row.Status)), Opt("changes", strings.Join(row.Changes, "; ")), KV("title", sanitize.Cut(row.Title, maxCellWidth)))
	}
	if r.Truncated {
		t.More(fmt.Sprintf("only the first %d issues are shown; --json has all", maxBulkRows))
	}
}

// Human implements Result.
func (r *Bulk) Human(t *Text) {
	if t.Quiet {
		return
	}
	if r.heading != "" {
		t.Linef("%s", r.heading)
	}
	t.Table("", 1, api.MapSlice(r.Truncate(maxBulkRows).Issues, func(row bulkRow) []Span {
		changes := Green.Of(truncateToWidth(strings.Join(row.Changes, "; "), maxCellWidth))
		if len(row.Changes) == 0 {
			changes = Faint.Of("unchanged")
		}
		return []Span{Cyan.Of(row.ShortID), Plain.Of(truncateToWidth(row.Title, maxCellWidth)), changes}
	}))
	if r.Truncated {
		t.Linef("and %d more", r.Count-len(r.Issues))
	}
	summary := fmt.Sprintf("%d of %s", r.ChangedCount, present.FormatCount(r.Count, "issue"))
	switch {
	case r.restoredQuery != "" && r.Dry:
		t.Linef("would revert the named query %s; this was a dry run", r.restoredQuery)
	case r.restoredQuery != "":
		t.Linef("reverted the named query %s; to redo the change: kata undo %.12s", r.restoredQuery, r.Commit)
	case r.Undone != "" && r.ChangedCount == 0:
		t.Notef("that change has been reverted already; to undo an earlier one, give its commit")
	case r.Count == 0:
		t.Notef("the query selects no issue, so nothing was changed")
	case r.Dry:
		t.Linef("would change %s; this was a dry run", summary)
	case r.Changed:
		t.Linef("changed %s; to revert that: kata undo %.12s", summary, r.Commit)
	}
}
