package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// confirmFlags guard a command that removes an issue.
type confirmFlags struct {
	force  bool
	phrase *string
}

func (c *confirmFlags) declareFlags(cmd *cobra.Command, word string) {
	cmd.Flags().BoolVar(&c.force, "force", false, "required")
	declareOptionalString(cmd.Flags(), &c.phrase, "confirm", "the `phrase` \""+word+" <project>#<ref>\"; a terminal asks for it")
}

// requireConfirmation requires --force and the confirmation phrase.
func (a *app) requireConfirmation(c confirmFlags, phrase string) error {
	if !c.force {
		return failure.Validation.New("this needs --force --confirm %s", sanitize.Quote(phrase))
	}
	return a.checkConfirmationPhrase(c.phrase, phrase)
}

func (a *app) newDeleteCommand() *cobra.Command {
	var flags confirmFlags
	cmd := &cobra.Command{
		Use:     "delete <ref> --force",
		Short:   "Hide an issue, in a way that restore undoes",
		Long:    "Hide an issue. It stops blocking others, and its events stay in the history. To erase a secret, use redact or purge.",
		Example: "  kata delete k3x9m2 --force --confirm \"DELETE widgets#k3x9m2\"",
		Args:    expectArgs(1, 1),
	}
	flags.declareFlags(cmd, "DELETE")
	return a.bindIssueWrite(cmd, func(ctx context.Context, b *board.Board, target ops.Target, _ []string) (output.Result, error) {
		it, err := view.Get(ctx, b, target.Ref)
		if err != nil {
			return nil, err
		}
		if err := a.requireConfirmation(flags, "DELETE "+it.QualifiedID()); err != nil {
			return nil, err
		}
		return renderResult(output.NewDelete)(b.ApplyOne(ctx, &ops.Delete{Target: target}))
	})
}

func (a *app) newRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "restore <ref>", Short: "Restore a deleted issue", Args: expectArgs(1, 1), ValidArgsFunction: completePositional()}
	return a.bindIssueWrite(cmd, func(ctx context.Context, b *board.Board, target ops.Target, _ []string) (output.Result, error) {
		return renderResult(func(o storage.Outcome) *output.Mutation { return output.NewMutation("restore", "restored", o) })(b.ApplyOne(ctx, &ops.Restore{Target: target}))
	})
}
