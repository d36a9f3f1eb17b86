package output

import (
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// Diff is the result of diff.
type Diff struct {
	Issue        api.Issue         `json:"issue"`
	Handoff      api.Report        `json:"handoff"`
	Base         string            `json:"base"`
	Commit       string            `json:"commit"`
	Files        []api.FileDiff    `json:"files"`
	SinceVerdict *sinceVerdictJSON `json:"since_verdict,omitempty"`

	review view.HandoffReview
	// isStat means that no lines were asked for.
	isStat bool
}

type sinceVerdictJSON struct {
	Commit  string         `json:"commit"`
	Verdict api.Report     `json:"verdict"`
	Files   []api.FileDiff `json:"files"`
}

// NewDiff makes the result of diff. It fails if the review that req returned has no diff.
func NewDiff(r view.HandoffReview, req view.ReviewRequest) (Result, error) {
	if cause := present.ExplainMissingDiff(r); cause != "" {
		return nil, failure.NotFound.New("%s: %s", r.ShortID, cause).WithCode("commit_not_found")
	}
	if len(req.Paths) > 0 && len(r.Files) == 0 {
		return nil, failure.NotFound.New("the change has no file at %q; kata diff %s --stat lists its files", req.Paths, r.ShortID)
	}
	d := &Diff{api.NewIssue(r.Item), api.NewReport(r.Handoff), r.Base, r.Handoff.Commit, api.MapSlice(r.Files, api.NewFileDiff), nil, r, req.OnlyCounts}
	if r.PreviousVerdict != nil && !req.SinceVerdict {
		d.SinceVerdict = &sinceVerdictJSON{r.PreviousCommit, api.NewReport(*r.PreviousVerdict), api.MapSlice(r.SinceVerdictFiles, api.NewFileDiff)}
	}
	return d, nil
}

// Agent implements Result.
func (d *Diff) Agent(t *Text) {
	t.OK("diff", Word(d.Issue.ShortID), Opt("base", d.Base), KV("commit", d.Commit), Int("count", len(d.Files)))
	for _, f := range d.Files {
		t.Row(KV("path", f.Path), KV("status", string(f.Status)), Int("additions", f.Additions), Int("deletions", f.Deletions),
			Opt("old_path", f.OldPath), Flag("binary", f.Binary), Flag("patch_omitted", f.Omitted))
		if f.Patch != "" {
			t.Fence(f.Patch)
		}
	}
	if since := d.SinceVerdict; since != nil {
		t.Fields("Since-Verdict:", KV("commit", since.Commit), Int("count", len(since.Files)))
		for _, f := range since.Files {
			t.Row(KV("path", f.Path), Int("additions", f.Additions), Int("deletions", f.Deletions))
		}
	}
	d.writeTruncationHint(t)
}

// Human implements Result.
func (d *Diff) Human(t *Text) {
	r := d.review
	t.Line(Cyan.Of(r.ShortID), Bold.Of(r.Title))
	t.Line(Faint.Of(fmt.Sprintf("%.12s..%.12s by %s:", d.Base, d.Commit, r.Handoff.Actor)), Plain.Of(present.FormatDiffTotals(r.Files)))
	writeFileTable(t, r.Files)
	if since := d.SinceVerdict; since != nil {
		t.Heading(fmt.Sprintf("Since the verdict of %s on %.12s: %s", since.Verdict.Actor, since.Commit, present.FormatDiffTotals(r.SinceVerdictFiles)))
		writeFileTable(t, r.SinceVerdictFiles)
		t.Notef("kata diff %s --since-verdict shows only what changed since the verdict", r.ShortID)
	}
	for _, f := range d.Files {
		if f.Patch != "" {
			t.Heading(f.Path)
		}
		for line := range strings.Lines(f.Patch) {
			style := map[byte]Style{'+': Green, '-': PlainRed, '@': Cyan}[line[0]]
			t.writeSpan(style.Of(sanitize.Block(strings.TrimRight(line, "\r\n"))))
			t.writeStrings("\n")
		}
	}
	d.writeTruncationHint(t)
}

func writeFileTable(t *Text, files []coderepo.FileDiff) {
	t.Table("  ", 0, api.MapSlice(files, func(f coderepo.FileDiff) []Span {
		return []Span{Plain.Of(f.Path), Green.Of(fmt.Sprint("+", f.AddedCount)), PlainRed.Of(fmt.Sprint("-", f.DeletedCount)), Faint.Of(present.DescribeFile(f))}
	}))
}

func (d *Diff) writeTruncationHint(t *Text) {
	omitted := slices.DeleteFunc(slices.Clone(d.Files), func(f api.FileDiff) bool { return !f.Omitted })
	if len(omitted) > 0 && !d.isStat {
		t.More(fmt.Sprintf("left out for their size: %s, such as %q; name a path, or add --full", present.FormatCount(len(omitted), "file"), omitted[0].Path))
	}
}
