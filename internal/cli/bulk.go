package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// bulkWrite describes a command that applies one operation to one issue, to several, or to those of a query.
type bulkWrite struct {
	// operandCount is the number of arguments that follow the refs. With isVariadic any multiple is allowed.
	operandCount int
	isVariadic   bool
	// build returns the operation, and the function that renders its outcome on a single issue.
	build func(ctx context.Context, b *board.Board, request bulkRequest) (ops.TargetOperation, renderFunc, error)
}

// bulkRequest is a parsed command line. Target.Ref is set if it names exactly one issue.
type bulkRequest struct {
	ops.Target
	operands []string
}

// singleResult is the result of a write to one issue.
type singleResult interface {
	output.Result
	MarkDryRun()
}

type renderFunc = func(storage.Outcome) singleResult

// bindBulkWrite sets cmd to run write, and adds --query, --dry, --if-match, --comment and ref completion.
func (a *app) bindBulkWrite(cmd *cobra.Command, write bulkWrite) *cobra.Command {
	var queryFlag string
	var isDryRun bool
	declareTargetFlags(cmd)
	a.declareQueryFlag(cmd, &queryFlag, "instead of refs: change every issue that this `query` selects")
	cmd.Flags().BoolVar(&isDryRun, "dry", false, "show what would change, and write nothing")
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = a.completeRefs(issue.Open)
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("query") {
			return expectArgs(write.operandCount, -1)(cmd, args)
		}
		return expectArgs(write.operandCount+1, -1)(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var queryText *string
		projectRef := cmp.Or(args...)
		if cmd.Flags().Changed("query") {
			queryText, projectRef = &queryFlag, ""
		}
		return a.runUseCase(cmd.Context(), projectRef, args, func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			refs, operands, err := write.splitArguments(ctx, b, cmd, args, queryText == nil)
			target, targetErr := parseTargetFlags(cmd, "")
			if err := cmp.Or(err, targetErr); err != nil {
				return nil, err
			}
			if len(refs) == 1 && queryText == nil {
				target.Ref = refs[0]
			}
			operation, render, err := write.build(ctx, b, bulkRequest{target, operands})
			if err != nil {
				return nil, err
			}
			result, err := b.WithDryRun(isDryRun).Apply(ctx, &ops.Bulk{Refs: refs, Query: queryText, Operation: operation})
			if err != nil {
				return nil, err
			}
			if len(refs) != 1 {
				return output.NewBulk(strings.TrimPrefix(cmd.CommandPath(), "kata "), result), nil
			}
			single := render(result.Outcomes[0])
			if isDryRun {
				single.MarkDryRun()
			}
			return single, nil
		})
	}
	return cmd
}

// splitArguments separates the refs from the operands, such as labels or keys. An argument that names an issue is never
// taken for an operand, except as a metadata value. The argument count has been checked.
func (w bulkWrite) splitArguments(ctx context.Context, b *board.Board, cmd *cobra.Command, args []string, startsWithRef bool) (refs, operands []string, err error) {
	if operands = args; startsWithRef {
		refs, operands = args[:1:1], args[1:]
	}
	isPairs := w.operandCount == 2
	for i := 0; i < len(operands) && (i == 0 || !isPairs); {
		arg, isSpare := operands[i], len(operands) > w.operandCount
		switch {
		case isSpare && !w.isVariadic && storage.MayBeRef(arg), isExistingRef(ctx, b, arg, isSpare || startsWithRef && !storage.MayBeShortID(args[0])):
			refs, operands = append(refs, arg), slices.Delete(slices.Clone(operands), i, i+1)
		case isSpare && startsWithRef && i == 0 && !isPairs && isMistypedRef(ctx, b, arg):
			return nil, nil, failure.NotFound.New("%q looks like a ref, and names no issue; correct it or, if it is no ref, put it last", arg).WithCode("issue_not_found")
		default:
			i++
		}
	}
	switch {
	case len(operands) < w.operandCount:
		return nil, nil, failure.Validation.New("%q names an issue, so an argument is missing after it; usage: %s", refs[len(refs)-1], formatUsage(cmd))
	case !w.isVariadic:
		err = expectArgs(0, w.operandCount)(cmd, operands)
	case len(operands)%w.operandCount != 0:
		err = expectArgs(len(operands)+1, -1)(cmd, operands)
	}
	return refs, operands, err
}

// isExistingRef reports whether arg names an issue. Unless isThorough, it neither fetches nor loads the index for imported ids.
func isExistingRef(ctx context.Context, b *board.Board, arg string, isThorough bool) bool {
	if !storage.MayBeRef(arg) {
		return false
	}
	exists, _ := board.Read(ctx, b.WithSync(isThorough && b.IsSyncing()), func(s *storage.Snapshot) (bool, error) {
		if !isThorough {
			found, err := s.Tree.FindByShortID(strings.ToLower(arg))
			return len(found) > 0, err
		}
		_, err := s.ResolveAny(arg)
		return err == nil || failure.Conflict.Is(err), nil
	})
	return exists // The write reports any error in reading the board.
}

// isMistypedRef reports whether arg has the form of a short id, with a digit, and is not a label in use.
func isMistypedRef(ctx context.Context, b *board.Board, arg string) bool {
	if len(arg) != events.ShortLength || !storage.MayBeShortID(arg) || !strings.ContainsAny(arg, "0123456789") {
		return false
	}
	counts, _ := view.Labels(ctx, b)
	return counts[strings.ToLower(arg)] == 0
}
