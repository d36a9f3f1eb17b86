package brief

import (
	"fmt"
	"strings"

	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/sanitize"
)

// A brief quotes the last maxExcerptBytes of the issue's first maxExcerpts text attachments.
const (
	maxExcerpts     = 3
	maxExcerptBytes = 2000
)

// writeAttachments lists the attachments of the issue and of its ancestors.
func (w *writer) writeAttachments() {
	var items []string
	for _, is := range append([]*issue.Issue{w.Issue}, w.phases.ListAncestors(w.Issue)...) {
		for _, a := range is.Attachments {
			items = append(items, fmt.Sprintf("%s, from %s: `kata attachment %s %s --output FILE`", a.Describe(), a.By, is.ShortID, sanitize.Quote(a.Name)))
		}
	}
	if len(items) == 0 {
		return
	}
	w.Section("Attachments")
	w.List("Save one outside the repository to read it", items[:min(len(items), maxRelatedIssues)])
	excerptCount := 0
	for _, a := range w.Issue.Attachments {
		if !a.IsText() || excerptCount == maxExcerpts || w.ReadAttachment == nil {
			continue
		}
		excerptCount++
		// The command above reports a file that cannot be read.
		content, _ := w.ReadAttachment(w.Issue.UID, a.File)
		intro := a.Name
		if len(content) > maxExcerptBytes {
			intro, content = "The end of "+a.Name, content[len(content)-maxExcerptBytes:]
		}
		w.Quote(intro, strings.ToValidUTF8(string(content), ""), w.Issue)
	}
}
