package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

type closeOptions struct {
	ops.Close
	message textFlags
	// reasons and evidence hold the raw flag values in command-line order.
	reasons, evidence []string
}

func (a *app) newCloseCommand() *cobra.Command {
	var o closeOptions
	cmd := &cobra.Command{
		Use:   "close <ref>...",
		Short: "Close issues, with a reason and evidence",
		Long: "Close an issue that has no open children. It takes a reason, a message that says what happened,\n" +
			"and for --done some evidence. At a terminal, kata asks for what is missing.",
		Example: "  kata close k3x9m2 --done -m \"Merged; the export round-trips.\" --commit HEAD\n" +
			"  kata close k3x9m2 --duplicate-of p7q2w8 -m \"The same crash.\"\n" +
			"  kata close --from-commits origin/main..HEAD --sync",
		SuggestFor: []string{"resolve"},
	}
	o.declareFlags(cmd)
	completeFlags(cmd, a.completeRefs(""), "duplicate-of", "superseded-by")
	a.bindBulkWrite(cmd, bulkWrite{build: func(ctx context.Context, b *board.Board, r bulkRequest) (_ ops.TargetOperation, _ renderFunc, err error) {
		o.Target = r.Target
		if o.Message, err = o.message.readValue(a.Stdin); !o.message.isSet() {
			o.Message = o.Comment // In gh, --comment is the closing message.
		}
		if err == nil && a.isInteractive() {
			err = a.promptForCloseOptions(ctx, b, &o)
		}
		return &o.Close, func(outcome storage.Outcome) singleResult { return output.NewClose(outcome) }, cmp.Or(err, o.parseFlags())
	}})
	return a.addFromCommitsMode(cmd)
}

func (o *closeOptions) declareFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	// appendValue returns a flag handler that records reason, evidence of the given type, or both.
	appendValue := func(reason events.Reason, evidence events.EvidenceType) func(string) error {
		return func(value string) error {
			if reason != "" {
				o.reasons = append(o.reasons, string(reason))
			}
			if evidence != "" {
				o.evidence = append(o.evidence, string(evidence)+":"+value)
			}
			return nil
		}
	}
	selectReason := func(reason events.Reason) func(string) error {
		return func(value string) error {
			if on, err := strconv.ParseBool(value); !on {
				return err
			}
			return appendValue(reason, "")("")
		}
	}
	o.message.declareMessage(cmd, "message")
	f.Func("reason", "the `reason`: done, wontfix, duplicate, superseded or audit-no-change", func(s string) error { return appendValue(events.Reason(s), "")("") })
	f.BoolFunc("done", "the work is done", selectReason(events.Done))
	f.BoolFunc("wontfix", "the work will not be done", selectReason(events.WontFix))
	f.BoolFunc("audit-no-change", "it was reviewed, and needs no change", selectReason(events.AuditNoChange))
	f.Func("duplicate-of", "it duplicates this `ref`", appendValue(events.Duplicate, events.EvidenceDuplicateOf))
	f.Func("superseded-by", "this `ref` replaces it", appendValue(events.Superseded, events.EvidenceSupersededBy))
	f.Func("commit", "evidence: a git `revision`", appendValue("", events.EvidenceCommit))
	f.Func("pr", "evidence: a pull request's `url`", appendValue("", events.EvidencePR))
	f.Func("test", "evidence: a `command` that passes; kata does not run it", appendValue("", events.EvidenceTest))
	f.Func("reviewed", "evidence: a `path` that was reviewed", appendValue("", events.EvidenceReviewed))
	f.Func("evidence", "evidence as `type:value`; also the types external and no-change-audit", func(s string) error {
		o.evidence = append(o.evidence, s)
		return nil
	})
	f.StringVar(&o.Key, "idempotency-key", "", "make a retry with this `key` change nothing, even after a reopen")
	markNonBlank(cmd, "idempotency-key")
	declareAllowDirtyFlag(cmd, &o.AllowDirty)
	completeFlags(cmd, completeChoices(events.Done, events.WontFix, events.Duplicate, events.Superseded, events.AuditNoChange), "reason")
}

func declareAllowDirtyFlag(cmd *cobra.Command, allow *bool) {
	cmd.Flags().BoolVar(allow, "allow-dirty", false, "accept a commit from before the work began, though files are uncommitted")
}

func (o *closeOptions) parseFlags() error {
	if len(o.reasons) != 1 {
		return failure.Usage.New("a close takes exactly one of --done, --wontfix, --duplicate-of, --superseded-by and --audit-no-change; for example: kata close %s %s",
			sanitize.Quote(cmp.Or(o.Ref, "REF")), issue.CloseRules()[0].Example)
	}
	rule, err := issue.ParseReason(o.reasons[0])
	if err != nil && strings.Contains(o.reasons[0], " ") {
		// In bd, --reason is the closing message.
		return fmt.Errorf("%w; to store that text as the message: kata close %s --done -m %s --commit HEAD", err, sanitize.Quote(cmp.Or(o.Ref, "REF")), sanitize.Quote(o.reasons[0]))
	} else if err != nil {
		return err
	}
	o.Reason = rule.Reason
	o.Evidence, err = issue.ParseEvidenceList(o.evidence)
	return err
}

// promptForCloseOptions prompts for the reason, message and evidence that no flag supplied.
func (a *app) promptForCloseOptions(ctx context.Context, b *board.Board, o *closeOptions) error {
	if o.Ref != "" {
		if it, err := view.Get(ctx, b, o.Ref); err != nil || !it.IsOpen() {
			return err
		}
	}
	for len(o.reasons) == 0 {
		answer, err := a.promptLine("Reason (done, wontfix, duplicate, superseded, audit-no-change) [done]:")
		if err != nil {
			return err
		}
		if rule, err := issue.ParseReason(cmp.Or(answer, string(events.Done))); err == nil {
			o.reasons = []string{string(rule.Reason)}
		}
	}
	rule, err := issue.ParseReason(o.reasons[0])
	for err == nil && issue.IsTrivialMessage(o.Message) {
		o.Message, err = a.promptLine("What happened, in a sentence:")
	}
	for err == nil && len(o.evidence) == 0 && len(rule.Needs) > 0 {
		var answer string
		if answer, err = a.promptLine("Evidence (" + failure.List(rule.Needs) + "), as a value or type:value:"); answer == "" {
			continue
		}
		o.evidence = []string{rule.Evidence(answer).String()}
	}
	return err
}

func (a *app) newReopenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "reopen <ref>...", Short: "Open closed issues again", Example: "  kata reopen k3x9m2 --comment \"It crashed again.\"",
		ValidArgsFunction: a.completeRefs(issue.Closed),
	}
	return a.bindBulkWrite(cmd, bulkWrite{build: func(_ context.Context, _ *board.Board, r bulkRequest) (ops.TargetOperation, renderFunc, error) {
		return &ops.Reopen{Target: r.Target}, func(o storage.Outcome) singleResult { return output.NewMutation("reopen", "reopened", o) }, nil
	}})
}
