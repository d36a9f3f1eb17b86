package output

import (
	"github.com/git-kata/kata/internal/ops"
)

// ClosedFromCommits is the result of close --from-commits.
type ClosedFromCommits struct {
	Changed bool          `json:"changed"`
	Dry     bool          `json:"dry_run,omitempty"`
	Closed  []closingJSON `json:"closed"`
	Skipped []closingJSON `json:"skipped"`
}

type closingJSON struct {
	Ref     string `json:"ref"`
	ShortID string `json:"short_id,omitempty"`
	Commit  string `json:"commit"`
	Reason  string `json:"reason,omitempty"`
}

// NewClosedFromCommits makes the result of close --from-commits.
func NewClosedFromCommits(done ops.ClosedFromCommits) *ClosedFromCommits {
	r := &ClosedFromCommits{Dry: done.Dry, Closed: []closingJSON{}, Skipped: []closingJSON{}}
	for _, c := range done.Closings {
		row := closingJSON{Ref: c.Ref, ShortID: c.ShortID, Commit: c.Commit}
		if c.Closed {
			r.Closed, r.Changed = append(r.Closed, row), !done.Dry
			continue
		}
		if row.Reason = "it has been closed before"; c.Err != nil {
			row.Reason = c.Err.Error()
		}
		r.Skipped = append(r.Skipped, row)
	}
	return r
}

// Agent implements Result.
func (r *ClosedFromCommits) Agent(t *Text) {
	t.OK("close", Int("closed", len(r.Closed)), Int("skipped", len(r.Skipped)), Bool("changed", r.Changed))
	for _, c := range r.Closed {
		t.Row(KV("issue", c.ShortID), KV("commit", c.Commit))
	}
	for _, c := range r.Skipped {
		t.Row(KV("skipped", c.Ref), KV("commit", c.Commit), KV("reason", c.Reason))
	}
}

// Human implements Result.
func (r *ClosedFromCommits) Human(t *Text) {
	verb := "closed by"
	if r.Dry {
		verb = "would be closed by"
	}
	for _, c := range r.Closed {
		t.Line(Cyan.Of(c.ShortID), Plain.Of(verb), Faint.Of(c.Commit[:12]))
	}
	for _, c := range r.Skipped {
		t.Notef("skipped %s, named by %.12s: %s", c.Ref, c.Commit, c.Reason)
	}
	if len(r.Closed)+len(r.Skipped) == 0 {
		t.Notef("no commit in that range names an issue after Fixes, Closes or Resolves")
	}
}
