package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

// upstreamDump collects the rows of a kenn-io/kata export.
type upstreamDump struct {
	file     *File
	projects map[scalar]string
	// issues are by project id; byID and projectOf are by the number that other rows use.
	projectOf          map[scalar]scalar
	issues             map[scalar][]*Record
	byID               map[scalar]*Record
	parts, recurrences []upstreamRow
	// latestOccurrence has the last open issue of each recurrence.
	latestOccurrence map[scalar]*Record
	// lastKind is the kind of the last row, and closeEvents has the issues whose final close event was found.
	lastKind    string
	closeEvents map[*Record]bool
}

func (f *File) readUpstream(s *scanner, first object, project string) error {
	d := upstreamDump{file: f, projects: map[scalar]string{}, issues: map[scalar][]*Record{}, byID: map[scalar]*Record{}, projectOf: map[scalar]scalar{}, closeEvents: map[*Record]bool{}, latestOccurrence: map[scalar]*Record{}}
	if err := decodeAll(s, first, parseUpstream, d.addRow); err != nil {
		return err
	}
	chosen, err := d.selectProject(project)
	if err != nil {
		return err
	}
	f.Records = d.issues[chosen]
	for _, row := range d.parts {
		if project, found := d.projectOf[row.part.IssueID]; !found || project == chosen {
			d.attachRow(row, chosen)
		}
	}
	for _, row := range d.recurrences {
		d.attachRecurrence(row)
	}
	f.countOmitted("issue of another project", len(d.byID)-len(f.Records))
	incomplete := d.findIncompleteFields()
	for _, r := range f.Records {
		if r.Omits |= incomplete; !d.closeEvents[r] {
			r.Omits |= FieldCloseMessage
		}
	}
	return nil
}

// findIncompleteFields returns the fields whose rows may be missing. The export has no trailer, but its
// kinds come in a fixed order, so the rows of one kind are complete only if a later kind follows.
func (d *upstreamDump) findIncompleteFields() Fields {
	switch d.lastKind {
	case "event", "purge_log", "project_purge_log", "sqlite_sequence":
		return 0
	case "link":
		return fieldLinks
	}
	return fieldLinks | FieldLabels | FieldMetadata
}

func (d *upstreamDump) addRow(row upstreamRow) error {
	switch d.lastKind = row.kind; {
	case row.kind == "meta" || row.kind == "sqlite_sequence":
	case row.kind == "project":
		d.projects[row.project.ID] = row.project.Name
	case row.kind == "recurrence":
		d.recurrences = append(d.recurrences, row)
	case row.part != nil:
		d.parts = append(d.parts, row)
	case row.issue != nil:
		r, err := row.issue.toRecord(row.Location)
		if err != nil {
			return err
		}
		r.setPriority(row.issue.Priority, "kata.priority", &d.file.diagnostics)
		d.file.countUnknownFields("issue.", row.issue.Unknown, "revision", "content_revision", "project_uid", "recurrence_uid", "occurrence_key")
		if row.issue.RecurrenceID != "" && r.Closed == nil && r.Deleted == nil {
			d.latestOccurrence[row.issue.RecurrenceID] = r
		}
		d.byID[row.issue.ID], d.projectOf[row.issue.ID] = r, row.issue.ProjectID
		d.issues[row.issue.ProjectID] = append(d.issues[row.issue.ProjectID], r)
	case row.kind == "event":
		d.file.countOmitted("event", 1)
	default:
		d.file.countOmitted("row."+row.kind, 1)
	}
	return nil
}

func (in *upstreamIssue) toRecord(location Location) (*Record, error) {
	uid, ok := events.ParseUID(in.UID)
	if !ok {
		return nil, location.newError("the issue's uid %q is not a ULID; export again with a current kenn-io/kata", in.UID)
	}
	r := &Record{
		Location: location, ID: cmp.Or(in.ShortID, uid.Short()), UID: uid, Title: in.Title, Body: in.Body,
		Author: in.Author, Owner: in.Owner, Created: in.CreatedAt.Time, Updated: in.UpdatedAt.Time,
	}
	for key, value := range in.Metadata {
		r.setMetadata(key, toValue(value))
	}
	if in.Status.toKeyword() == "closed" {
		r.Closed = &Closure{Attribution: Attribution{At: in.ClosedAt.Time}, Reason: cmp.Or(events.Reason(in.ClosedReason.toKeyword()), events.Done)}
	}
	if r.Closed == nil && strings.TrimSpace(in.Owner) != "" {
		r.ClaimExpires = in.ClaimExpires.Time
	}
	if in.DeletedAt.Time != 0 {
		r.Deleted = &Attribution{At: in.DeletedAt.Time}
	}
	return r, nil
}

// selectProject picks the project to import: the one named, or the only one with issues.
func (d *upstreamDump) selectProject(name string) (scalar, error) {
	var names []string
	for _, id := range slices.Sorted(maps.Keys(d.projects)) {
		if name != "" && strings.EqualFold(name, d.projects[id]) {
			return id, nil
		}
		if len(d.issues[id]) > 0 {
			names = append(names, d.projects[id])
		}
	}
	switch {
	case name != "":
		return "", failure.NotFound.New("the export has no project %q; it has %q", name, names).WithCode("project_not_found")
	case len(d.issues) > 1:
		return "", failure.Validation.New("the export holds the projects %q, and a board is one project; choose with --from-project NAME", names)
	}
	for id := range d.issues {
		return id, nil
	}
	return "", nil
}

// attachRow adds a comment, label, link or event to its issue.
func (d *upstreamDump) attachRow(row upstreamRow, project scalar) {
	p := row.part
	r := d.byID[p.IssueID]
	switch {
	case row.kind == "link":
		d.attachLink(row, project)
	case r == nil && row.kind != "event":
		d.file.warnOmitted("row."+row.kind, &Record{Location: row.Location}, "skipped a row (%s) of issue %s, which is not in the file", row.kind, p.IssueID)
	case r == nil:
		d.file.countOmitted("event", 1)
	case row.kind == "issue_label":
		r.Labels = append(r.Labels, p.Label)
	case row.kind == "comment":
		r.Comments = append(r.Comments, Comment{
			Attribution: Attribution{p.Author, p.CreatedAt.Time}, ID: p.UID, Teammate: p.Teammate, Body: p.Body, Edited: p.EditedAt.Time,
			ReplyTo: p.ReplyTo, ReplyKind: events.ReplyKind(p.ReplyKind),
		})
		if p.ReplyTo != "" {
			r.setMetadata("kata.reply."+events.UID(p.UID).Short(), events.Text(cmp.Or(p.ReplyKind, "reply")+" c:"+events.UID(p.ReplyTo).Short()))
		}
	case p.Type == "issue.closed" && r.Closed != nil && (p.CreatedAt.Time == 0 || p.CreatedAt.Time > r.Closed.At-second):
		d.applyCloseEvent(r, row)
	case p.Type == "issue.soft_deleted" && r.Deleted != nil:
		r.Deleted.Actor = p.Actor
	default:
		d.file.countOmitted("event", 1)
	}
}

// attachRecurrence stores a rule on its open occurrence, which continues the series.
func (d *upstreamDump) attachRecurrence(row upstreamRow) {
	r := d.latestOccurrence[row.series.ID]
	if r == nil || row.series.DeletedAt.Time != 0 {
		d.file.warnOmitted("recurrence", &Record{Location: row.Location}, "skipped a recurrence that is deleted or has no open issue")
		return
	}
	r.setMetadata(issue.RecurrenceKey, events.Text(issue.AnchorRule(row.series.Rule, row.series.Start)))
	r.setMetadata(issue.TimezoneKey, cmp.Or(r.Metadata[issue.TimezoneKey], toTextValue(row.series.Timezone)))
}

// applyCloseEvent takes the message and evidence from an event. The last close counts.
func (d *upstreamDump) applyCloseEvent(r *Record, row upstreamRow) {
	d.closeEvents[r] = true
	r.Closed.Actor, r.Closed.Message, r.Closed.Evidence = row.part.Actor, row.closing.Message, nil
	for _, e := range row.closing.Evidence {
		if value := cmp.Or(e.SHA, e.URL, e.Command, e.Account, e.Rationale, e.IssueRef); value != "" {
			e.Paths = []string{value}
		}
		if len(e.Paths) == 0 {
			d.file.warnOmitted("evidence", &Record{Location: row.Location, ID: r.ID}, "skipped %q evidence, which has no text to keep", e.Type)
		}
		for _, value := range e.Paths {
			r.Closed.Evidence = append(r.Closed.Evidence, events.Evidence{Type: e.Type, Value: value})
		}
	}
}

// attachLink adds a link to the issue that stores it, if that is in the project.
func (d *upstreamDump) attachLink(row upstreamRow, project scalar) {
	p := row.part
	ownerID, other := p.FromID, p.ToID
	link := Link{Type: Related, To: p.ToUID, At: p.CreatedAt.Time}
	switch p.Type {
	case "parent":
		link.Type = Parent
	case "blocks":
		link.Type, link.To, ownerID, other = BlockedBy, p.FromUID, other, ownerID
	}
	if r := d.byID[ownerID]; r != nil && d.projectOf[ownerID] == project {
		r.Links = append(r.Links, link)
	} else if r := d.byID[other]; r != nil && d.projectOf[other] == project {
		d.file.warnOmitted(omittedLink, &Record{Location: row.Location, ID: r.ID}, "skipped a %q link with an issue outside the project", p.Type)
	} else if d.byID[ownerID] == nil && d.byID[other] == nil {
		d.file.countOmitted(omittedLink, 1)
	}
}
