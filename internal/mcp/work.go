package mcp

import (
	"context"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/wait"
)

func listWorkTools() []tool {
	return []tool{
		newTool[claim]("claim", readWrite, "Take an issue by ref, or with next the best one that is ready; issue is null if there is none. Claim again to renew a lease."),
		newTool[waitRequest]("wait", readOnly, "Block until issues close, need attention or report. If timed_out is true, call again for the pending refs, with after set to any cursor that came back."),
		newTool[ask]("ask", readWrite, "Put a question to whoever delegated your issue. After a timeout, call again with the same words to wait on the same question."),
		newTool[answer]("answer", readWrite, "Answer an issue's open question."),
		newTool[handoff]("handoff", readWrite, "End your attempt with a report. success releases verifiers and dependents, partial asks for another attempt, blocked fails the task."),
		newTool[verdict]("verdict", readWrite, "Record a verdict on another agent's handoff. ref is the issue that was handed off, not your own."),
	}
}

// timeoutArgument is embedded in every request that can block.
type timeoutArgument struct {
	Timeout duration `json:"timeout,omitempty" jsonschema:"such as 20s; the server's limit, usually 50s, is the default and the maximum"`
}

type claim struct {
	Ref    string   `json:"ref,omitempty" jsonschema:"the issue's short id"`
	Next   bool     `json:"next,omitempty" jsonschema:"pick one, instead of ref"`
	Query  string   `json:"query,omitempty" jsonschema:"with next, a query as in list"`
	Under  string   `json:"under,omitempty" jsonschema:"with next, only beneath this issue"`
	Labels []string `json:"labels,omitempty" jsonschema:"with next, only with these"`
	Wait   bool     `json:"wait,omitempty" jsonschema:"with next, block until there is one"`
	timeoutArgument
	TTL duration `json:"ttl,omitempty" jsonschema:"expire the claim after this duration, such as 30m"`
	actorArgument
}

func (r claim) runTool(ctx context.Context, c *call) (output.Result, error) {
	shouldWait := r.Wait || r.Timeout != 0
	c.maxBodyLength = output.GetBudget(output.Agent).Bytes
	switch {
	case r.Next == (r.Ref != ""):
		return nil, failure.Usage.New("give either a ref or next")
	case r.Next:
		operation := &ops.ClaimNext{Under: r.Under, Filter: query.Filter{Query: r.Query, Labels: r.Labels}, TTL: time.Duration(r.TTL)}
		if shouldWait {
			return output.Render(output.NewClaimNext)(wait.ClaimNext(ctx, c.Board, operation, c.clampTimeout(r.Timeout), 0))
		}
		return output.Render(output.NewClaimNext)(ops.Run(ctx, c.Board, operation))
	case shouldWait || r.Query != "" || r.Under != "" || len(r.Labels) > 0:
		return nil, failure.Usage.New("query, under, labels, wait and timeout need next, and not a ref")
	}
	return output.Render(output.NewClaim)(ops.Run(ctx, c.Board, &ops.Claim{Target: ops.Target{Ref: r.Ref}, TTL: time.Duration(r.TTL)}))
}

type waitRequest struct {
	Refs  []string         `json:"refs,omitempty"`
	Under string           `json:"under,omitempty" jsonschema:"instead of refs, return on the first match beneath this issue"`
	Query string           `json:"query,omitempty" jsonschema:"instead of refs, a query as in list"`
	Until []wait.Condition `json:"until,omitempty" jsonschema:"any of these; closed by default, or with under every kind of report"`
	Any   bool             `json:"any,omitempty" jsonschema:"return on the first of refs, not the last"`
	After string           `json:"after,omitempty" jsonschema:"an earlier wait's cursor, so that nothing is repeated or missed"`
	timeoutArgument
	actorArgument
}

func (r waitRequest) runTool(ctx context.Context, c *call) (output.Result, error) {
	req := wait.Request{Refs: r.Refs, Query: r.Query, Under: r.Under, After: r.After, Any: r.Any, Timeout: c.clampTimeout(r.Timeout), Resumable: true}
	for _, name := range r.Until {
		conditions, err := wait.ParseConditions(string(name))
		if err != nil {
			return nil, err
		}
		req.Until = append(req.Until, conditions...)
	}
	waited, err := wait.ForIssues(ctx, c.Board, req)
	if waited.TimedOut {
		// The result has the partial matches and the cursor, which an error reply would omit.
		c.addWarning(err.Error())
		err = nil
	}
	return output.Render(output.NewWait)(waited, err)
}

type ask struct {
	target
	Message string `json:"message" jsonschema:"the question"`
	Wait    bool   `json:"wait,omitempty" jsonschema:"block until the answer, and return it"`
	timeoutArgument
}

func (r ask) runTool(ctx context.Context, c *call) (output.Result, error) {
	return output.Render(output.NewAsk)(wait.Ask(ctx, c.Board, &ops.Ask{Target: r.toTarget(), Text: r.Message, Wait: r.Wait || r.Timeout != 0}, c.clampTimeout(r.Timeout), 0))
}

type answer struct {
	target
	Message string `json:"message" jsonschema:"the answer"`
}

func (r answer) runTool(ctx context.Context, c *call) (output.Result, error) {
	return output.Render(output.NewAnswer)(c.ApplyOne(ctx, &ops.Answer{Target: r.toTarget(), Text: r.Message}))
}

type handoff struct {
	target
	Status     events.HandoffStatus `json:"status"`
	Message    string               `json:"message" jsonschema:"what you did, how you checked it, and what is left"`
	Commit     string               `json:"commit,omitempty" jsonschema:"the git revision that holds the work"`
	AllowDirty bool                 `json:"allow_dirty,omitempty"`
}

func (r handoff) runTool(ctx context.Context, c *call) (output.Result, error) {
	return output.Render(output.NewHandoff)(ops.Run(ctx, c.Board, &ops.Handoff{Target: r.toTarget(), Status: r.Status, Text: r.Message, Commit: r.Commit, AllowDirty: r.AllowDirty}))
}

type verdict struct {
	target
	Result  events.Result `json:"result"`
	Message string        `json:"message" jsonschema:"your findings"`
	Commit  string        `json:"commit,omitempty" jsonschema:"the commit that you reviewed"`
}

func (r verdict) runTool(ctx context.Context, c *call) (output.Result, error) {
	return output.Render(output.NewVerdict)(ops.Run(ctx, c.Board, &ops.Verdict{Target: r.toTarget(), Result: r.Result, Text: r.Message, Commit: r.Commit}))
}
