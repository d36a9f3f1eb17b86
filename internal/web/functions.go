package web

import (
	"crypto/rand"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/forms"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// newTemplateFuncs are those that templates may call.
func (s *Server) newTemplateFuncs() template.FuncMap {
	return template.FuncMap{
		"base":          s.getBasePath,
		"issue":         s.issuePath,
		"markdown":      newMarkdown().renderHTML,
		"state":         present.NewStateBadge,
		"alert":         func(row view.Row) view.Alert { return view.GetRowAlert(row, s.board.Session().Now()) },
		"prompt":        forms.NewPrompt,
		"result":        func(name string) present.Badge { return present.TimelineEntry{Result: name}.ResultBadge() },
		"usage":         present.FormatUsage,
		"sum":           func(a, b int) int { return a + b },
		"notReady":      present.FormatNotReady,
		"foreignStatus": present.FormatForeignStatus,
		"attachment":    s.getAttachmentURL,
		"image":         isRasterImage,
		"hasOutput":     s.hasOutput,
		"check":         present.NewCheckBadge,
		"newKey":        rand.Text,
		"chip":          present.NewBadge[string],
		"ago": func(t events.Time) string {
			return strings.TrimPrefix(present.FormatAge(t, events.TimeOf(time.Now())), "on ")
		},
		"clock":    func(t events.Time) string { return t.UTC().Local().Format("Mon 2 Jan 2006, 15:04:05 MST") },
		"cut":      func(n int, s string) string { return sanitize.Cut(s, n) },
		"count":    present.FormatCount,
		"grouped":  formatThousands,
		"few":      func(n int, list []string) []string { return list[:min(n, len(list))] },
		"external": isExternalURL,
		"words":    func(list ...string) []string { return list },
	}
}

func (s *Server) issuePath(shortID string) string {
	return s.getBasePath() + "/issues/" + url.PathEscape(shortID)
}

// formatThousands writes a count with commas.
func formatThousands(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
