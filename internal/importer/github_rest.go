package importer

import (
	"encoding/json/jsontext"
	"path"
	"slices"
	"strings"
)

// restIssue holds the fields of an issue of GitHub's REST API whose names or types differ from gh's own output.
type restIssue struct {
	Number      scalar                    `json:"number"`
	Title       scalar                    `json:"title"`
	Body        string                    `json:"body"`
	State       scalar                    `json:"state"`
	StateReason scalar                    `json:"state_reason"`
	APIURL      string                    `json:"url"`
	URL         string                    `json:"html_url"`
	ParentURL   string                    `json:"parent_issue_url"`
	User        githubUser                `json:"user"`
	ClosedBy    githubUser                `json:"closed_by"`
	Assignees   *[]githubUser             `json:"assignees"`
	Labels      *[]githubLabel            `json:"labels"`
	Comments    int                       `json:"comments"`
	CreatedAt   timestamp                 `json:"created_at"`
	UpdatedAt   timestamp                 `json:"updated_at"`
	ClosedAt    timestamp                 `json:"closed_at"`
	PullRequest *struct{}                 `json:"pull_request"`
	Reactions   restSummary               `json:"reactions"`
	Blockers    restSummary               `json:"issue_dependencies_summary"`
	Unknown     map[string]jsontext.Value `json:",embed"`
}

// restSummary counts items that only another endpoint lists.
type restSummary struct {
	Total    int `json:"total_count"`
	Blockers int `json:"total_blocked_by"`
	// OpenBlockers is a subset of Blockers.
	OpenBlockers int `json:"blocked_by"`
}

// isRESTIssue reports whether o has keys that only the REST API uses.
func isRESTIssue(o object) bool {
	keys, _ := decodeJSON[struct {
		NodeID    jsontext.Value `json:"node_id"`
		URL       jsontext.Value `json:"html_url"`
		CreatedAt jsontext.Value `json:"created_at"`
	}](o, o.text)
	return keys.NodeID != nil || keys.URL != nil || keys.CreatedAt != nil
}

// parseREST converts an element of `gh api repos/OWNER/REPO/issues`.
func parseREST(o object) (out parseResult, err error) {
	rest, err := decodeJSON[restIssue](o, o.text)
	if err != nil || rest.PullRequest != nil {
		out.countOmitted("pull request", 1)
		return out, err
	}
	in := githubIssue{
		Number: rest.Number, URL: rest.URL, Title: rest.Title, Body: &rest.Body, State: rest.State, StateReason: rest.StateReason,
		Author: rest.User, Assignees: rest.Assignees, Labels: rest.Labels, CreatedAt: rest.CreatedAt, UpdatedAt: rest.UpdatedAt, ClosedAt: rest.ClosedAt,
		Unknown: map[string]jsontext.Value{},
	}
	for name, value := range rest.Unknown {
		switch {
		case name == "type":
			in.Unknown["issueType"] = value
		case !strings.HasSuffix(name, "_url") && !slices.Contains([]string{"id", "node_id", "assignee", "sub_issues_summary"}, name):
			in.Unknown[name] = value
		}
	}
	if out, err = in.toResult(o); err != nil {
		return out, err
	}
	r := out.record
	if r.Closed != nil {
		r.Closed.Actor = rest.ClosedBy.Login
	}
	if rest.ParentURL != "" {
		in.URL = rest.APIURL
		r.Links = append(r.Links, Link{Type: Parent, To: in.getLinkedID(githubRef{Number: scalar(path.Base(rest.ParentURL)), URL: rest.ParentURL})})
	}
	out.countOmitted(omittedComment, rest.Comments)
	out.countOmitted("reaction", rest.Reactions.Total)
	if count := max(rest.Blockers.Blockers, rest.Blockers.OpenBlockers); count > 0 {
		out.countOmitted(omittedLink, count)
		out.warnAbout(r, "the REST API does not list its blockers; import gh issue list --json number,title,createdAt,blockedBy as well")
	}
	return out, nil
}
