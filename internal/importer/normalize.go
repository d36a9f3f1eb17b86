package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/sanitize"
)

// normalizeRecords makes the records valid, with a warning for each change.
func (f *File) normalizeRecords() error {
	f.removeDuplicates()
	labels := map[string]string{}
	undated := false
	for _, r := range f.Records {
		if r.Created == 0 && !undated && !f.Format.usesImportTime() {
			undated = true
			f.warnAbout(r, "this issue, and any other without a creation time, is dated 1970")
		}
		r.Owner = strings.TrimSpace(r.Owner)
		f.normalizeTitle(r)
		f.normalizeLabels(r, labels)
		f.normalizeMetadata(r)
		f.normalizeComments(r)
		if err := r.checkLimits(); err != nil {
			return r.newError("%s: %w", r.ID, err)
		}
	}
	return nil
}

// removeDuplicates keeps the newest record of each issue; a line-based git merge of two
// exports leaves several. Records with the same id and different creation times are distinct.
func (f *File) removeDuplicates() {
	type identity struct {
		id   string
		born events.Time
	}
	position := make(map[identity]int, len(f.Records))
	kept := f.Records[:0]
	find := func(r *Record) (int, bool) {
		for _, rounding := range [...]events.Time{0, -1, 1} {
			if i, found := position[identity{foldID(r.ID), r.Created/second + rounding}]; found && withinOneSecond(kept[i].Created, r.Created) {
				return i, true
			}
		}
		return 0, false
	}
	for _, r := range f.Records {
		i, repeated := find(r)
		switch {
		case !repeated:
			position[identity{foldID(r.ID), r.Created / second}] = len(kept)
			kept = append(kept, r)
			continue
		case r.getVersionTime() >= kept[i].getVersionTime():
			r, kept[i] = kept[i], r
		}
		f.warnOmitted(omittedIssue, r, "skipped for %s, which has the same id and is no older", kept[i].Location)
	}
	f.Records = kept
}

func foldID(id string) string { return strings.ToLower(id) }

// getUpdateTime returns the time of the last update or comment; not all trackers count a comment as
// an update. Unlike getVersionTime, it does not decrease when a link is removed or an issue reopened.
func (r *Record) getUpdateTime() events.Time {
	last := r.Updated
	for _, c := range r.Comments {
		last = max(last, c.At, c.Edited)
	}
	return last
}

// getVersionTime returns the latest timestamp in the record.
func (r *Record) getVersionTime() events.Time {
	last := max(r.Created, r.getUpdateTime())
	if r.Closed != nil {
		last = max(last, r.Closed.At)
	}
	if r.Deleted != nil {
		last = max(last, r.Deleted.At)
	}
	for _, l := range r.Links {
		last = max(last, l.At)
	}
	return last
}

// normalizeTitle joins the title's lines. An oversized title is truncated and prepended to the body.
func (f *File) normalizeTitle(r *Record) {
	lines := strings.FieldsFunc(r.Title, func(c rune) bool { return c == '\n' || c == '\r' || c == 0 })
	title := strings.TrimSpace(strings.Join(lines, " "))
	switch {
	case title == "":
		title = r.ID
		f.warnAbout(r, "has no title, so its id is used as the title")
	case len(title) > issue.MaxTitle:
		title, r.Body = sanitize.Cut(title, 200), r.Title+"\n\n"+r.Body
		f.warnAbout(r, "the title is too long, so it is truncated and prepended to the body in full")
	}
	r.Title = title
}

// normalizeLabels makes labels valid. known caches conversions, so that each is reported once.
func (f *File) normalizeLabels(r *Record, known map[string]string) {
	var valid, invalid []string
	for _, name := range r.Labels {
		label, found := known[name]
		if !found {
			label = issue.NormalizeLabel(name)
			known[name] = label
		}
		if label == "" {
			invalid = append(invalid, name)
		} else {
			valid = append(valid, label)
		}
		switch {
		case found || label == strings.ToLower(name):
		case label == "":
			f.warnAbout(r, "the label %q has no valid form; each issue keeps it in the metadata %slabels", name, f.getMetadataPrefix())
		default:
			f.warnAbout(r, "the label %q becomes %q on every issue", name, label)
		}
	}
	if r.Labels = toSortedSet(valid); r.Omits&FieldLabels == 0 {
		r.setMetadata(f.getMetadataPrefix()+"labels", "")
	}
	if invalid != nil {
		r.setMetadata(f.getMetadataPrefix()+"labels", toListValue(toSortedSet(invalid)))
	}
}

// getMetadataPrefix returns the key prefix for source-specific fields.
func (f *File) getMetadataPrefix() string { return f.Format.getDefaultActor() + "." }

// getDefaultActor returns the actor of changes that the file does not attribute.
func (f Format) getDefaultActor() string { return strings.TrimPrefix(string(f), "kenn-io/") }

func (f *File) normalizeMetadata(r *Record) {
	for _, key := range slices.Sorted(maps.Keys(r.Metadata)) {
		if err := issue.CheckMetadata(key, r.Metadata[key]); err != nil {
			f.warnOmitted(omittedValue, r, "skipped some metadata: %s", sanitize.Cut(err.Error(), 200))
			delete(r.Metadata, key)
		}
	}
}

func (f *File) normalizeComments(r *Record) {
	r.Comments = slices.DeleteFunc(r.Comments, func(c Comment) bool {
		blank := strings.TrimSpace(c.Body) == ""
		if blank {
			f.warnOmitted(omittedComment, r, "skipped a comment that has no text")
		}
		return blank
	})
	slices.SortStableFunc(r.Comments, func(a, b Comment) int { return cmp.Compare(a.At, b.At) })
}

// checkLimits rejects a record that could only be stored truncated.
func (r *Record) checkLimits() error {
	err := cmp.Or(
		issue.CheckText("id", r.ID, issue.MaxName),
		issue.CheckText("body", r.Body, issue.MaxText),
		issue.CheckText("author", r.Author, issue.MaxName),
		issue.CheckText("owner", r.Owner, issue.MaxName),
	)
	if len(r.Metadata) > issue.MaxKeys {
		_, err = new(issue.Issue).SetMetadata(r.Metadata)
	}
	if len(r.Labels) > issue.MaxLabels {
		_, err = issue.ParseLabels(r.Labels)
	}
	if len(r.Links) > issue.MaxLinks {
		err = fmt.Errorf("%d links are over the limit of %d; remove some", len(r.Links), issue.MaxLinks)
	}
	if r.Closed != nil {
		err = cmp.Or(err, issue.CheckText("close message", r.Closed.Message, issue.MaxText))
	}
	for _, c := range r.Comments {
		err = cmp.Or(err, issue.CheckText("comment", c.Body, issue.MaxText), issue.CheckText("author", c.Actor, issue.MaxName))
	}
	return err
}

func toSortedSet[T cmp.Ordered](list []T) []T {
	slices.Sort(list)
	return slices.Compact(list)
}
