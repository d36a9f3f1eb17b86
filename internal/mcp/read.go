package mcp

import (
	"cmp"
	"context"

	"github.com/git-kata/kata/internal/brief"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/view"
)

// defaultLimit is lower than the CLI's, because every row consumes model context.
const defaultLimit = 10

func listReadTools() []tool {
	return []tool{
		newTool[list]("list", readOnly, "List issues, the latest updated first. With ready, list those that can be worked on now, best first."),
		newTool[search]("search", readOnly, "Find the issues, open or closed, that have every word in their title, body or comments."),
		newTool[show]("show", readOnly, "Read an issue, with its latest comments, links, children and reports."),
		newTool[briefRequest]("brief", readOnly, "Get all that you need to work on an issue: the goals above it, the handoffs it depends on, earlier attempts and answers."),
		newTool[diff]("diff", readOnly, "Read the change that was handed off on an issue, to review it."),
		newTool[inbox]("inbox", readOnly, "List the questions, requests, mentions and replies that wait for you."),
	}
}

type list struct {
	Query    string   `json:"query,omitempty" jsonschema:"as on GitHub: words label:a,b priority:<=1 owner:@me under:REF is:blocked no:owner updated:>-7d meta.KEY:V query:NAME, with -, OR and ()"`
	Ready    bool     `json:"ready,omitempty" jsonschema:"only those that can be started"`
	Status   string   `json:"status,omitempty" jsonschema:"open (the default), closed or all"`
	Owner    string   `json:"owner,omitempty"`
	Unowned  bool     `json:"unowned,omitempty"`
	Labels   []string `json:"labels,omitempty" jsonschema:"all must be present"`
	Metadata []string `json:"meta,omitempty" jsonschema:"each a key or key=value, such as work.attention=stuck"`
	Parent   string   `json:"parent,omitempty" jsonschema:"only the children of this issue"`
	Limit    *int     `json:"limit,omitempty" jsonschema:"10 by default"`
}

func (r list) runTool(ctx context.Context, c *call) (_ output.Result, err error) {
	req := view.ListRequest{
		Filter: query.Filter{Query: r.Query, Ready: r.Ready, Owner: r.Owner, Unowned: r.Unowned, Labels: r.Labels, Metadata: r.Metadata, Parent: r.Parent},
		Order:  query.ByUpdated, Limit: *cmp.Or(r.Limit, new(defaultLimit)),
	}
	if r.Ready {
		req.Order = query.ByPriority
	}
	if err := req.SetStatus(r.Status, issue.Open); err != nil {
		return nil, err
	}
	return output.Render(func(page view.Page) *output.List { return output.NewList(page, output.ListStyle{Ready: r.Ready}) })(view.List(ctx, c.Board, req))
}

type search struct {
	Query  string `json:"query"`
	Filter string `json:"filter,omitempty" jsonschema:"a query as in list"`
	Status string `json:"status,omitempty" jsonschema:"open, closed or all (the default)"`
	Limit  *int   `json:"limit,omitempty" jsonschema:"10 by default"`
}

func (r search) runTool(ctx context.Context, c *call) (_ output.Result, err error) {
	req := view.SearchRequest{Query: r.Query, Filter: query.Filter{Query: r.Filter, AnyStatus: true}, Limit: *cmp.Or(r.Limit, new(defaultLimit))}
	if req.Status, err = query.ParseStatus(cmp.Or(r.Status, "all")); err != nil {
		return nil, err
	}
	return output.Render(func(page view.SearchPage) *output.Search { return output.NewSearch(r.Query, page) })(view.Search(ctx, c.Board, req))
}

type briefRequest struct {
	Ref string `json:"ref" jsonschema:"the issue's short id"`
}

func (r briefRequest) runTool(ctx context.Context, c *call) (output.Result, error) {
	return output.Render(output.NewBrief)(brief.Read(ctx, c.Board, r.Ref))
}

type show struct {
	Ref     string `json:"ref" jsonschema:"the issue's short id"`
	Full    bool   `json:"full,omitempty" jsonschema:"leave nothing out of a long issue"`
	Commits bool   `json:"commits,omitempty" jsonschema:"list the git commits that name it"`
	Thread  string `json:"thread,omitempty" jsonschema:"only the comment with this handle, and its replies"`
	Since   string `json:"since,omitempty" jsonschema:"only the comments after the one with this handle"`
}

func (r show) runTool(ctx context.Context, c *call) (output.Result, error) {
	req := view.ShowRequest{Ref: r.Ref, Commits: r.Commits, Budget: output.GetBudget(output.Agent), Comments: view.CommentSelector{Thread: r.Thread, Since: r.Since}}
	if r.Full {
		req.Budget = view.Unbounded()
	}
	c.maxBodyLength = req.Budget.Bytes
	return output.Render(func(d view.Detail) *output.Show { return output.NewShow("show", d, req.Budget) })(view.Show(ctx, c.Board, req))
}

type inbox struct{ actorArgument }

func (r inbox) runTool(ctx context.Context, c *call) (output.Result, error) {
	return output.Render(func(in view.InboxContents) *output.Inbox { return output.NewInbox(in, false) })(view.Inbox(ctx, c.Board, r.As))
}
