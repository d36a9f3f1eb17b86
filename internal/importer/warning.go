package importer

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strconv"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/sanitize"
)

// Location is where a record starts. Path is set for a source that is a directory.
type Location struct {
	Path string
	Line int
}

func (l Location) String() string {
	if l.Path != "" {
		return l.Path
	}
	return "line " + strconv.Itoa(l.Line)
}

// newError returns a validation error at l.
func (l Location) newError(format string, args ...any) error {
	return failure.Validation.New("%s: "+format, append([]any{l}, args...)...).WithCode("import_unreadable")
}

// Warning reports input that was omitted or modified.
type Warning struct {
	Location
	ID      string
	Message string
}

// String formats the warning with its location and id.
func (w Warning) String() string {
	if w.ID == "" {
		return fmt.Sprintf("%s: %s", w.Location, w.Message)
	}
	return fmt.Sprintf("%s: %s: %s", w.Location, w.ID, w.Message)
}

// The kinds of Report.Omitted that all formats share. Others name a row type or a field of the source.
const (
	omittedIssue   = "issue"
	omittedLink    = "link"
	omittedComment = "comment"
	omittedEdit    = "edit"
	omittedValue   = "value"
)

// diagnostics collects warnings, and counts omitted input by kind.
type diagnostics struct {
	warnings []Warning
	omitted  map[string]int
}

// warnAbout adds a warning about input that was modified, and not lost.
func (d *diagnostics) warnAbout(r *Record, format string, args ...any) {
	d.warnings = append(d.warnings, Warning{Location: r.Location, ID: r.ID, Message: fmt.Sprintf(format, args...)})
}

// warnOmitted adds a warning about one omitted item, and counts it.
func (d *diagnostics) warnOmitted(kind string, r *Record, format string, args ...any) {
	d.countOmitted(kind, 1)
	d.warnAbout(r, format, args...)
}

func (d *diagnostics) countOmitted(kind string, count int) {
	if count <= 0 {
		return
	}
	if d.omitted == nil {
		d.omitted = map[string]int{}
	}
	d.omitted[sanitize.Cut(kind, 80)] += count
}

// countUnknownFields counts each field that has a value as prefix+name, except those in ignored, which are identifiers or derived.
func (d *diagnostics) countUnknownFields(prefix string, fields map[string]jsontext.Value, ignored ...string) {
	for name, text := range fields {
		if value := toValue(text); !isZeroValue(value) && value != `"{}"` && !slices.Contains(ignored, name) {
			d.countOmitted(prefix+name, 1)
		}
	}
}

func (d *diagnostics) addAll(other diagnostics) {
	d.warnings = append(d.warnings, other.warnings...)
	for kind, count := range other.omitted {
		d.countOmitted(kind, count)
	}
}
