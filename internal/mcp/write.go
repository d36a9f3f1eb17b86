package mcp

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/templates"
)

func listWriteTools() []tool {
	return []tool{
		newTool[create]("create", readWrite, "Create an issue. Its ref is at issue.short_id."),
		newTool[edit]("edit", readWrite, "Change an issue's title, body, owner, priority, labels or links."),
		newTool[label]("label", readWrite, "Add or remove labels."),
		newTool[comment]("comment", readWrite, "Comment on an issue. @name reaches that inbox."),
		newTool[metaSet]("meta_set", readWrite, "Set metadata keys in one write. work.attention is ok, needs-human or stuck; work.attention_msg says why; work.branch is the git branch."),
		newTool[undo]("undo", readWrite, "Revert your last change, to one issue or many. Call it again to go further back."),
		newTool[closeIssue]("close", readWrite, "Close an issue that has no open children, with a reason and evidence. End a task of a plan with handoff instead."),
	}
}

type links struct {
	Parent    string   `json:"parent,omitempty"`
	Blocks    []string `json:"blocks,omitempty" jsonschema:"issues that must wait for this one"`
	BlockedBy []string `json:"blocked_by,omitempty" jsonschema:"issues that this one must wait for"`
	Related   []string `json:"related,omitempty"`
}

type create struct {
	Title    string            `json:"title"`
	Body     string            `json:"body,omitempty" jsonschema:"Markdown"`
	Owner    string            `json:"owner,omitempty"`
	Priority *int              `json:"priority,omitempty" jsonschema:"0 (highest) to 4"`
	Labels   []string          `json:"labels,omitempty"`
	Metadata map[string]string `json:"meta,omitempty" jsonschema:"rrule makes the issue recur"`
	Template string            `json:"template,omitempty" jsonschema:"an issue template of the repository"`
	Fields   map[string]string `json:"fields,omitempty" jsonschema:"values for the template's form"`
	links
	Key      string `json:"idempotency_key,omitempty" jsonschema:"makes a retry return the same issue"`
	ForceNew bool   `json:"force_new,omitempty" jsonschema:"allow a title that an open issue has"`
	actorArgument
}

func (r create) runTool(ctx context.Context, c *call) (output.Result, error) {
	values, err := parseMetadata(r.Metadata)
	if err != nil {
		return nil, err
	}
	op := &ops.Create{
		Title: r.Title, Body: r.Body, Owner: r.Owner, Priority: r.Priority, Labels: r.Labels,
		Metadata: values, Links: ops.Links(r.links), Key: r.Key, ForceNew: r.ForceNew,
	}
	if err := templates.Apply(c.WorkTree(), r.Template, op, r.Fields, false); err != nil {
		return nil, err
	}
	return output.Render(output.NewCreate)(c.ApplyOne(ctx, op))
}

func parseMetadata(texts map[string]string) (values map[string]events.Value, err error) {
	values = map[string]events.Value{}
	for key, text := range texts {
		// Tool arguments are strings, and this key requires a boolean.
		boolean := key == issue.SomedayKey && (text == "true" || text == "false")
		if values[key], err = ops.ParseValue(key, text, boolean); err != nil {
			return nil, err
		}
	}
	return values, nil
}

type edit struct {
	bulkTarget
	Title     *string `json:"title,omitempty"`
	Body      *string `json:"body,omitempty" jsonschema:"replaces the whole body"`
	ClearBody bool    `json:"clear_body,omitempty"`
	Owner     *string `json:"owner,omitempty" jsonschema:"empty unassigns the issue"`
	Priority  *int    `json:"priority,omitempty" jsonschema:"0 (highest) to 4"`
	links
	RemoveBlockedBy []string `json:"remove_blocked_by,omitempty"`
	AddLabels       []string `json:"add_labels,omitempty"`
	RemoveLabels    []string `json:"remove_labels,omitempty"`
}

func (r edit) runTool(ctx context.Context, c *call) (output.Result, error) {
	// Models often fill an argument that they mean to omit with an empty string.
	switch isBlank := r.Body == nil || strings.TrimSpace(*r.Body) == ""; {
	case r.ClearBody && isBlank:
		r.Body = new("")
	case r.Body != nil && isBlank:
		return nil, failure.Validation.New("body is empty, and would erase the body; leave it out, or set clear_body").WithCode("empty_input")
	}
	return applyWrite(ctx, c, r.bulkTarget, &ops.Edit{
		Title: r.Title, Body: r.Body, Owner: r.Owner, Priority: r.Priority, AddLabels: r.AddLabels, RemoveLabels: r.RemoveLabels,
		Add: ops.Links(r.links), Remove: ops.Links{BlockedBy: r.RemoveBlockedBy},
	}, output.NewEdit)
}

type label struct {
	bulkTarget
	Add    []string `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
}

func (r label) runTool(ctx context.Context, c *call) (output.Result, error) {
	if len(r.Add)+len(r.Remove) == 0 {
		return nil, failure.Usage.New("there is no label; give add or remove")
	}
	return applyWrite(ctx, c, r.bulkTarget, &ops.Label{Add: r.Add, Remove: r.Remove}, func(o storage.Outcome) *output.Mutation {
		return output.NewLabel(o, r.Add, len(r.Add) > 0)
	})
}

type comment struct {
	target
	Message   string           `json:"message" jsonschema:"Markdown"`
	ReplyTo   string           `json:"reply_to,omitempty" jsonschema:"a comment's handle"`
	ReplyKind events.ReplyKind `json:"reply_kind,omitempty"`
	Force     bool             `json:"force,omitempty" jsonschema:"allow a second reply of one kind"`
}

func (r comment) runTool(ctx context.Context, c *call) (output.Result, error) {
	return output.Render(func(done ops.Commented) *output.Mutation {
		return output.NewComment(done, false)
	})(ops.Run(ctx, c.Board, &ops.Comment{Ref: r.Ref, Body: r.Message, ReplyTo: r.ReplyTo, ReplyKind: r.ReplyKind, Force: r.Force}))
}

type metaSet struct {
	bulkTarget
	Values map[string]string `json:"values,omitempty"`
	Unset  []string          `json:"unset,omitempty" jsonschema:"keys to remove"`
}

func (r metaSet) runTool(ctx context.Context, c *call) (output.Result, error) {
	values, err := parseMetadata(r.Values)
	if err != nil {
		return nil, err
	}
	for _, key := range r.Unset {
		if _, set := r.Values[key]; set {
			return nil, failure.Usage.New("the key %q is both set and unset; keep one", key)
		}
		values[key] = ""
	}
	if len(values) == 0 {
		return nil, failure.Usage.New("there is no key; give values or unset")
	}
	return applyWrite(ctx, c, r.bulkTarget, &ops.SetMetadata{Values: values}, func(o storage.Outcome) *output.MetaWrite {
		return output.NewMetaWrite("meta set", o, slices.Sorted(maps.Keys(values)))
	})
}

type closeIssue struct {
	bulkTarget
	Reason     events.Reason `json:"reason"`
	Message    string        `json:"message" jsonschema:"what happened, in a sentence or more"`
	Evidence   []string      `json:"evidence,omitempty" jsonschema:"each type:value. done needs commit:HEAD, test:COMMAND, pr:URL, reviewed-paths:PATH or external:TEXT; duplicate needs duplicate-of:REF; superseded needs superseded-by:REF; audit-no-change needs no-change-audit:WHY"`
	AllowDirty bool          `json:"allow_dirty,omitempty"`
}

func (r closeIssue) runTool(ctx context.Context, c *call) (output.Result, error) {
	rule, err := issue.ParseReason(string(r.Reason))
	if err != nil {
		return nil, err
	}
	req := ops.Close{Reason: rule.Reason, Message: r.Message, AllowDirty: r.AllowDirty}
	if req.Evidence, err = issue.ParseEvidenceList(r.Evidence); err != nil {
		return nil, err
	}
	return applyWrite(ctx, c, r.bulkTarget, &req, output.NewClose)
}
