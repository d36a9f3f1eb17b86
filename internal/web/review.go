package web

import (
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/forms"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// maxListedFiles bounds the files of one page.
const maxListedFiles = 1000

type reviewPage struct {
	view.HandoffReview
	// URL selects this handoff, whatever is handed off later.
	URL string
	// DiffID identifies the diff's content. A page that already displays it does not get it again.
	DiffID       string
	SinceVerdict bool
	// Path is the one file or directory that is shown, if any.
	Path string
	// NoDiff is the reason why there is no diff.
	NoDiff     string
	Totals     string
	Listed     []reviewFile
	MoreListed int
}

type reviewFile struct {
	coderepo.FileDiff
	// URL shows this file alone.
	URL                   string
	Note                  string
	IsChangedSinceVerdict bool
	Rows                  template.HTML
}

func (s *Server) loadReview(r *http.Request) (screen, error) {
	p := reviewPage{SinceVerdict: r.FormValue("since") != "", Path: r.FormValue("path")}
	req := view.ReviewRequest{Ref: r.PathValue("ref"), Handoff: events.UID(r.FormValue("handoff")), SinceVerdict: p.SinceVerdict, DiffOptions: present.NewDiffOptions()}
	if p.Path != "" {
		req.DiffOptions = present.NewDiffOptions(p.Path)
	}
	p.DiffID = "diff-" + issue.Fingerprint(r.URL.RawQuery)
	req.SkipDiff = req.Handoff == "" || r.Header.Get("Kata-Displayed-Diff") == p.DiffID
	var err error
	if p.HandoffReview, err = view.Review(r.Context(), s.board, req); err != nil {
		return screen{}, err
	}
	if p.URL = s.issuePath(p.ShortID) + "/review?handoff=" + url.QueryEscape(string(p.Handoff.ID)); req.Handoff == "" {
		return screen{template: redirectTemplate, data: p.URL}, nil
	}
	fileURL := p.URL + "&since=" + url.QueryEscape(r.FormValue("since")) + "&path="
	changedPaths := map[string]bool{}
	for _, f := range p.SinceVerdictFiles {
		changedPaths[f.Path] = true
	}
	for _, f := range p.Files[:min(len(p.Files), maxListedFiles)] {
		p.Listed = append(p.Listed, reviewFile{f, fileURL + url.QueryEscape(f.Path), present.DescribeFile(f), changedPaths[f.Path], renderHunks(f)})
	}
	p.NoDiff, p.Totals, p.MoreListed = present.ExplainMissingDiff(p.HandoffReview), present.FormatDiffTotals(p.Files), len(p.Files)-len(p.Listed)
	return screen{"review", "Review: " + p.Title, p}, nil
}

// renderHunks writes HTML directly, since a template's reflection would dominate the time of a large diff.
func renderHunks(f coderepo.FileDiff) template.HTML {
	var out strings.Builder
	writeStrings := func(parts ...string) {
		for _, part := range parts {
			out.WriteString(part)
		}
	}
	classes := map[string]string{"+": " added", "-": " deleted"}
	for _, hunk := range present.HighlightFile(f) {
		writeStrings(`<div class="hunk">`, template.HTMLEscapeString(sanitize.Cut(hunk.Header, 200)), "</div>")
		for _, line := range hunk.Lines {
			writeStrings(`<div class="code`, classes[line.Marker()], `">`)
			for _, number := range [...]int{line.OldNumber, line.NewNumber} {
				if number == 0 {
					writeStrings("<i></i>")
				} else {
					writeStrings(`<i data-number="`, strconv.Itoa(number), `"></i>`)
				}
			}
			writeStrings("<code>")
			for _, token := range line.Tokens {
				if text := template.HTMLEscapeString(token.Text); token.Kind == present.PlainToken {
					writeStrings(text)
				} else {
					writeStrings(`<b class="`, string(token.Kind), `">`, text, "</b>")
				}
			}
			writeStrings("</code></div>")
		}
	}
	return template.HTML(out.String())
}

func (s *Server) submitVerdict(f submission) (actionResult, error) {
	verdict, err := forms.NewVerdict(f.ctx, s.board, f.ref, events.UID(f.values["handoff"]), f.values, forms.ParseLineComments(f.values))
	if err != nil {
		return actionResult{}, err
	}
	result, err := s.applyOperations(f, verdict.GetSummary(), verdict)
	result.location = s.getBasePath() + "/"
	return result, err
}
