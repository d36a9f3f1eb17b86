package importer

import (
	"cmp"
	"encoding/json/jsontext"
	"strings"

	"github.com/git-kata/kata/internal/events"
)

// githubIssue is an element of `gh issue list --json`. A nil field was not requested.
type githubIssue struct {
	Number      scalar                    `json:"number"`
	URL         string                    `json:"url"`
	Title       scalar                    `json:"title"`
	Body        *string                   `json:"body"`
	State       scalar                    `json:"state"`
	StateReason scalar                    `json:"stateReason"`
	Closed      *bool                     `json:"closed"`
	Author      githubUser                `json:"author"`
	Assignees   *[]githubUser             `json:"assignees"`
	Labels      *[]githubLabel            `json:"labels"`
	Comments    []githubComment           `json:"comments"`
	CreatedAt   timestamp                 `json:"createdAt"`
	UpdatedAt   timestamp                 `json:"updatedAt"`
	ClosedAt    timestamp                 `json:"closedAt"`
	Parent      jsontext.Value            `json:"parent"`
	BlockedBy   *githubRefs               `json:"blockedBy"`
	Unknown     map[string]jsontext.Value `json:",embed"`
}

type githubUser struct {
	Login string `json:"login"`
}

type githubLabel struct {
	Name string `json:"name"`
}

type githubComment struct {
	ID        scalar                    `json:"id"`
	Author    githubUser                `json:"author"`
	Body      string                    `json:"body"`
	CreatedAt timestamp                 `json:"createdAt"`
	Unknown   map[string]jsontext.Value `json:",embed"`
}

type githubRefs struct {
	Nodes      []githubRef `json:"nodes"`
	TotalCount int         `json:"totalCount"`
}

type githubRef struct {
	Number scalar `json:"number"`
	URL    string `json:"url"`
}

// githubNamed is a milestone or an issue type, of which only the name is kept.
type githubNamed struct {
	Title string `json:"title"`
	Name  string `json:"name"`
}

func parseGitHub(o object) (parseResult, error) {
	if isRESTIssue(o) {
		return parseREST(o)
	}
	in, err := decodeJSON[githubIssue](o, o.text)
	if err != nil {
		return parseResult{}, err
	}
	return in.toResult(o)
}

func (in *githubIssue) toResult(o object) (parseResult, error) {
	if in.Number == "" || in.Title == "" {
		return parseResult{}, o.newError("a GitHub issue needs its number and title; export with:\n  %s", GitHubExport)
	}
	r := &Record{
		Location: o.Location, ID: "gh-" + string(in.Number), Title: string(in.Title), Author: in.Author.Login,
		Created: in.CreatedAt.Time, Updated: in.UpdatedAt.Time, Omits: in.getOmittedFields(),
	}
	out := parseResult{record: r}
	if in.Body != nil {
		r.Body = *in.Body
	}
	if state := in.State.toKeyword(); state == "closed" || state == "merged" || in.Closed != nil && *in.Closed {
		r.Closed = &Closure{Attribution: Attribution{At: in.ClosedAt.Time}, Reason: cmp.Or(parseCloseReason(string(in.StateReason)), events.Done)}
	}
	for _, c := range in.Comments {
		r.Comments = append(r.Comments, Comment{Attribution: Attribution{c.Author.Login, c.CreatedAt.Time}, ID: string(c.ID), Body: c.Body})
		out.countUnknownFields("comment.", c.Unknown, "url", "viewerDidAuthor", "authorAssociation", "includesCreatedEdit")
	}
	in.setPeopleAndLabels(r)
	in.setMetadata(o, r)
	if len(r.Comments) == githubCommentLimit {
		out.warnAbout(r, "gh's list stops at %d comments; for any more, import the output of gh issue view %s --json with the same fields", githubCommentLimit, in.Number)
	}
	if in.BlockedBy != nil && in.BlockedBy.TotalCount > len(in.BlockedBy.Nodes) {
		r.Omits |= FieldBlockers
		out.countOmitted(omittedLink, in.BlockedBy.TotalCount-len(in.BlockedBy.Nodes))
	}
	return out, in.setLinks(o, r)
}

// githubCommentLimit is the maximum number of comments per issue that `gh issue list` returns.
const githubCommentLimit = 100

// githubURLKey is the metadata key of an issue's URL.
const githubURLKey = "github.url"

// GitHubExport is the command that exports every field that the importer reads.
const GitHubExport = "gh issue list --state all --limit 100000 --json " +
	"number,url,title,body,state,stateReason,author,assignees,labels,milestone,comments,createdAt,updatedAt,closedAt"

func (in *githubIssue) getOmittedFields() Fields {
	omits := FieldMetadata
	for field, absent := range map[Fields]bool{
		FieldBody: in.Body == nil, FieldOwner: in.Assignees == nil, FieldLabels: in.Labels == nil,
		FieldStatus: in.State == "" && in.Closed == nil, FieldReason: in.StateReason == "",
		FieldParent: in.Parent == nil, FieldBlockers: in.BlockedBy == nil,
	} {
		if absent {
			omits |= field
		}
	}
	return omits
}

// setPeopleAndLabels makes the first assignee the owner, and lists several as metadata.
func (in *githubIssue) setPeopleAndLabels(r *Record) {
	if in.Assignees != nil {
		var logins []string
		for _, user := range *in.Assignees {
			logins = append(logins, user.Login)
		}
		r.setAssignees(GitHub, logins)
	}
	if in.Labels != nil {
		for _, label := range *in.Labels {
			r.Labels = append(r.Labels, label.Name)
		}
	}
}

func (in *githubIssue) setMetadata(o object, r *Record) {
	// These fields mirror links that the other issue declares.
	for _, mirror := range [...]string{"blocking", "subIssues", "subIssuesSummary"} {
		delete(in.Unknown, mirror)
	}
	for _, name := range [...]string{"milestone", "issueType"} {
		if value := in.Unknown[name]; value.Kind() == '{' {
			if named, err := decodeJSON[githubNamed](o, value); err == nil {
				in.Unknown[name] = jsontext.Value(events.Text(cmp.Or(named.Title, named.Name)))
			}
		}
	}
	r.setUnknownFields("github.", in.Unknown)
	if in.URL != "" {
		r.setMetadata(githubURLKey, events.Text(in.URL))
	}
}

func (in *githubIssue) setLinks(o object, r *Record) error {
	if in.BlockedBy != nil {
		for _, blocker := range in.BlockedBy.Nodes {
			r.Links = append(r.Links, Link{Type: BlockedBy, To: in.getLinkedID(blocker)})
		}
	}
	if in.Parent.Kind() != '{' {
		return nil
	}
	parent, err := decodeJSON[githubRef](o, in.Parent)
	r.Links = append(r.Links, Link{Type: Parent, To: in.getLinkedID(parent)})
	return err
}

// getLinkedID returns the id of a linked issue. An issue in another repository is identified
// by URL, so that it does not match the issue with the same number in this one.
func (in *githubIssue) getLinkedID(ref githubRef) string {
	local, _, _ := strings.Cut(in.URL, "/issues/")
	there, _, _ := strings.Cut(ref.URL, "/issues/")
	if local != "" && there != "" && local != there {
		return ref.URL
	}
	return "gh-" + string(ref.Number)
}
