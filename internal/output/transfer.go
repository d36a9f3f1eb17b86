package output

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/exporter"
	"github.com/git-kata/kata/internal/importer"
	"github.com/git-kata/kata/internal/present"
)

// maxWarnings is how many of an import's warnings its text shows.
const maxWarnings = 20

// Import is the result of import.
type Import struct {
	Format    importer.Format `json:"source_format"`
	Created   int             `json:"created"`
	Updated   int             `json:"updated"`
	Unchanged int             `json:"unchanged"`
	Comments  int             `json:"comments"`
	Warnings  []string        `json:"warnings"`
	// Omitted counts the input that was not imported, by kind.
	Omitted map[string]int `json:"omitted,omitempty"`
	Changed bool           `json:"changed"`
	Dry     bool           `json:"dry,omitempty"`
}

// NewImport makes the result of import.
func NewImport(i importer.Result) *Import {
	return &Import{
		Format: i.Format, Created: i.Created, Updated: i.Updated, Unchanged: i.Unchanged, Comments: i.Comments,
		Warnings: api.MapSlice(i.Warnings, importer.Warning.String), Omitted: i.Omitted, Changed: i.Changed, Dry: i.Dry,
	}
}

// Agent implements Result.
func (i *Import) Agent(t *Text) {
	t.OK("import", KV("source_format", string(i.Format)), Int("created", i.Created), Int("updated", i.Updated), Int("unchanged", i.Unchanged),
		Int("comments", i.Comments), Int("warnings", len(i.Warnings)), Bool("changed", i.Changed), Flag("dry", i.Dry))
	for _, kind := range slices.Sorted(maps.Keys(i.Omitted)) {
		t.Row(KV("omitted", kind), Int("count", i.Omitted[kind]))
	}
	i.visitWarnings(t, func(w string) { t.Row(KV("warning", w)) })
}

// Human implements Result.
func (i *Import) Human(t *Text) {
	i.visitWarnings(t, func(w string) { t.Line(Yellow.Of("warning:"), Plain.Of(w)) })
	if len(i.Omitted) > 0 {
		counts := api.MapSlice(slices.Sorted(maps.Keys(i.Omitted)), func(kind string) string { return strconv.Itoa(i.Omitted[kind]) + " " + kind })
		t.Line(Yellow.Of("omitted:"), Plain.Of(strings.Join(counts, ", ")))
	}
	if t.Quiet {
		return
	}
	verb := "imported"
	if i.Dry {
		verb = "would import"
	}
	t.Linef("%s from %s: %d created, %d updated, %d unchanged, %s added", verb, i.Format, i.Created, i.Updated, i.Unchanged, present.FormatCount(i.Comments, "comment"))
}

func (i *Import) visitWarnings(t *Text, show func(string)) {
	for _, w := range i.Warnings[:min(len(i.Warnings), maxWarnings)] {
		show(w)
	}
	if omitted := len(i.Warnings) - maxWarnings; omitted > 0 {
		t.More(present.FormatCount(omitted, "more warning") + "; repeat with --json for all of them")
	}
}

// Export is the result of an export to a file.
type Export struct {
	Output string `json:"output"`
	Issues int    `json:"issues"`
	Events int    `json:"events"`
}

// NewExport makes the result of an export to a file.
func NewExport(path string, e exporter.Summary) *Export {
	return &Export{Output: path, Issues: e.Issues, Events: e.Events}
}

// Agent implements Result.
func (e *Export) Agent(t *Text) {
	t.OK("export", KV("output", e.Output), Int("issues", e.Issues), Int("events", e.Events))
}

// Human implements Result.
func (e *Export) Human(t *Text) {
	if !t.Quiet && e.Events == 0 {
		t.Linef("exported %s to %s", present.FormatCount(e.Issues, "issue"), e.Output)
	} else if !t.Quiet {
		t.Linef("exported %s and %s to %s", present.FormatCount(e.Issues, "issue"), present.FormatCount(e.Events, "event"), e.Output)
	}
}

// JSONLines returns a writer for whole lines of JSON, which is safe on a terminal.
func (p *Printer) JSONLines() io.Writer { return jsonLines{p} }

type jsonLines struct{ *Printer }

func (w jsonLines) Write(data []byte) (int, error) { return len(data), w.writeJSON(w.Out, data) }

// Progress shows how far a long job is, on one line of a terminal that it clears at the end.
func (p *Printer) Progress(what string, done, total int) {
	switch {
	case p.Quiet:
	case done < total:
		_, _ = fmt.Fprintf(p.Err, "\r%s %d of %d\x1b[K", what, done, total)
	default:
		_, _ = fmt.Fprint(p.Err, "\r\x1b[K")
	}
}
