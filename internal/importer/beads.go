package importer

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// beadsIssue is a line of `bd export`, or of .beads/issues.jsonl.
type beadsIssue struct {
	Type            string                    `json:"_type"`
	ID              scalar                    `json:"id"`
	Title           scalar                    `json:"title"`
	Description     string                    `json:"description"`
	Design          string                    `json:"design"`
	Acceptance      string                    `json:"acceptance_criteria"`
	Notes           string                    `json:"notes"`
	Status          scalar                    `json:"status"`
	Priority        scalar                    `json:"priority"`
	Assignee        scalar                    `json:"assignee"`
	CreatedBy       scalar                    `json:"created_by"`
	CreatedAt       timestamp                 `json:"created_at"`
	UpdatedAt       timestamp                 `json:"updated_at"`
	ClosedAt        timestamp                 `json:"closed_at"`
	CloseReason     string                    `json:"close_reason"`
	DeletedAt       timestamp                 `json:"deleted_at"`
	DeletedBy       scalar                    `json:"deleted_by"`
	DueAt           timestamp                 `json:"due_at"`
	DeferUntil      timestamp                 `json:"defer_until"`
	DependencyCount int                       `json:"dependency_count"`
	CommentCount    int                       `json:"comment_count"`
	Labels          []string                  `json:"labels"`
	Dependencies    []beadsDependency         `json:"dependencies"`
	Comments        []beadsComment            `json:"comments"`
	Unknown         map[string]jsontext.Value `json:",embed"`
}

// beadsDependency is an edge as `bd export` writes it or, with the other two
// fields, as `bd show --json` does.
type beadsDependency struct {
	DependsOn      scalar    `json:"depends_on_id"`
	Type           scalar    `json:"type"`
	CreatedAt      timestamp `json:"created_at"`
	ID             scalar    `json:"id"`
	DependencyType scalar    `json:"dependency_type"`
	// Metadata is an object, or a string that holds one.
	Metadata jsontext.Value            `json:"metadata"`
	Unknown  map[string]jsontext.Value `json:",embed"`
}

// beadsComment omits the id, because beads renumbers comments in each clone.
type beadsComment struct {
	Author    scalar                    `json:"author"`
	Text      string                    `json:"text"`
	CreatedAt timestamp                 `json:"created_at"`
	Unknown   map[string]jsontext.Value `json:",embed"`
}

func parseBeads(o object) (parseResult, error) {
	in, err := decodeJSON[beadsIssue](o, o.text)
	var out parseResult
	switch _, header := in.Unknown["_schema"]; {
	case err != nil || header && in.ID == "":
		return out, err
	case in.Type != "" && in.Type != "issue":
		out.warnOmitted("record."+in.Type, &Record{Location: o.Location}, "skipped a %q record, which is not an issue", in.Type)
		return out, nil
	case in.ID == "":
		out.warnOmitted(omittedIssue, &Record{Location: o.Location}, "skipped a record that has no id")
		return out, nil
	}
	r := &Record{
		Location: o.Location, ID: string(in.ID), Title: string(in.Title),
		Body:   joinSections(in.Description, section{"Design", in.Design}, section{"Acceptance criteria", in.Acceptance}, section{"Notes", in.Notes}),
		Author: string(in.CreatedBy), Owner: string(in.Assignee), Labels: in.Labels,
		Created: in.CreatedAt.Time, Updated: in.UpdatedAt.Time,
	}
	for _, derived := range [...]string{"content_hash", "dependent_count", "dependents"} {
		delete(in.Unknown, derived)
	}
	r.setUnknownFields("beads.", in.Unknown)
	r.setMetadata(issue.DeadlineKey, toTimeValue(in.DueAt.Time))
	r.setMetadata(issue.ScheduledKey, toTimeValue(in.DeferUntil.Time))
	r.setPriority(in.Priority, "beads.priority", &out.diagnostics)
	in.setStatus(r)
	in.setLinks(r, &out.diagnostics)
	// A listing has the counts without the items.
	out.countOmitted(omittedComment, in.CommentCount-len(in.Comments))
	if in.DependencyCount > len(in.Dependencies) {
		r.Omits |= fieldLinks
		out.countOmitted(omittedLink, in.DependencyCount-len(in.Dependencies))
	}
	for _, c := range in.Comments {
		r.Comments = append(r.Comments, Comment{Attribution: Attribution{string(c.Author), c.CreatedAt.Time}, Body: c.Text})
		out.countUnknownFields("comment.", c.Unknown, "id", "issue_id")
	}
	out.record = r
	return out, nil
}

// setStatus maps beads' open set of statuses onto open, closed and deleted.
func (in *beadsIssue) setStatus(r *Record) {
	status := strings.ReplaceAll(in.Status.toKeyword(), "-", "_")
	class := classifyStatus(status)
	isCustom := status == "" || class == statusUnknown && status != "pinned" && status != "hooked"
	if status != "" && status != "open" && status != "closed" && status != "tombstone" {
		r.setMetadata(beadsStatusKey, events.Text(status))
	}
	if status == "tombstone" || in.DeletedAt.Time != 0 {
		r.Deleted = &Attribution{string(in.DeletedBy), in.DeletedAt.Time}
	}
	if class == statusClosed || isCustom && in.ClosedAt.Time != 0 {
		reason := cmp.Or(parseCloseReason(status), parseCloseReason(in.CloseReason), in.findLinkedReason(), events.Done)
		r.Closed = &Closure{Attribution: Attribution{At: in.ClosedAt.Time}, Reason: reason, Message: in.CloseReason}
		return
	}
	r.setMetadata("beads.close_reason", toTextValue(in.CloseReason))
	r.setMetadata("beads.closed_at", toTimeValue(in.ClosedAt.Time))
	if r.Deleted == nil {
		r.setMetadata(issue.NotReadyKey, toTextValue(in.describeNotReady(status)))
	}
}

// findLinkedReason returns the reason of `bd duplicate` or `bd supersede`, which add a dependency and no message.
func (in *beadsIssue) findLinkedReason() events.Reason {
	for _, d := range in.Dependencies {
		switch cmp.Or(d.Type, d.DependencyType).toKeyword() {
		case "duplicates":
			return events.Duplicate
		case "supersedes":
			return events.Superseded
		}
	}
	return ""
}

// setLinks maps dependencies to the three link types. A more specific dependency
// type is also stored as metadata, with its target ids.
func (in *beadsIssue) setLinks(r *Record, collected *diagnostics) {
	subtypes := map[string][]string{}
	for _, d := range in.Dependencies {
		link := Link{Type: Related, To: string(cmp.Or(d.DependsOn, d.ID)), At: d.CreatedAt.Time}
		kind := cmp.Or(d.Type, d.DependencyType).toKeyword()
		switch strings.ReplaceAll(kind, "-", "") {
		case "parentchild", "parent", "childof":
			link.Type = Parent
		case "blocks", "blockedby", "dependson", "":
			link.Type = BlockedBy
		case "related", "relatesto", "relatedto", "relates":
		case "conditionalblocks":
			link.Type, subtypes[kind] = BlockedBy, append(subtypes[kind], link.To)
		case "waitsfor":
			if link.Type = AllChildren; bytes.Contains(d.Metadata, []byte("any-children")) {
				link.Type = AnyChild
			}
			fallthrough
		default:
			subtypes[kind] = append(subtypes[kind], link.To)
		}
		r.Links = append(r.Links, link)
		if d.DependsOn != "" { // Otherwise the fields describe the other issue.
			collected.countUnknownFields("dependency.", d.Unknown, "issue_id")
		}
		if link.Type != AllChildren && link.Type != AnyChild && d.Metadata != nil {
			collected.countUnknownFields("dependency.", map[string]jsontext.Value{"metadata": d.Metadata})
		}
	}
	for kind, ids := range subtypes {
		slices.Sort(ids)
		r.setMetadata("beads."+kind, toListValue(slices.Compact(ids)))
	}
}
