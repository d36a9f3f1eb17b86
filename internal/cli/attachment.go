package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

func (a *app) newAttachCommand() *cobra.Command {
	var req ops.Attach
	var name string
	cmd := &cobra.Command{
		Use:     "attach <ref> <file>...",
		Short:   "Attach screenshots or logs to an issue",
		Long:    "Store files of up to 10 MiB on an issue. They sync with the board, and stay in its history until the issue is purged.",
		Example: "  kata attach k3x9m2 crash.png\n  go test ./... 2>&1 | kata attach k3x9m2 - --name test.log",
		Args:    expectArgs(2, issue.MaxAttachments+1),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return a.completeRefs(issue.Open)(cmd, args, typed)
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "store the file under this `name`")
	cmd.Flags().BoolVar(&req.Replace, "replace", false, "replace an attachment that has the same name")
	markNonBlank(cmd, "name")
	return a.bindIssueWrite(cmd, func(ctx context.Context, b *board.Board, target ops.Target, paths []string) (output.Result, error) {
		if req.Target = target; name != "" && len(paths) > 1 {
			return nil, failure.Usage.New("--name is for one file, and %d are given; attach them one at a time", len(paths))
		}
		for _, path := range paths {
			file, err := a.readAttachment(path, name)
			if err != nil {
				return nil, err
			}
			req.Files = append(req.Files, file)
		}
		outcome, err := b.ApplyOne(ctx, &req)
		if err != nil {
			return nil, err
		}
		return output.NewMutation("attach", "attached "+strings.Join(api.MapSlice(req.Files, func(f ops.File) string { return f.Name }), ", "), outcome), nil
	})
}

func (a *app) readAttachment(path, name string) (ops.File, error) {
	switch {
	case path == "-" && name == "":
		return ops.File{}, failure.Usage.New("standard input has no file name; add one, such as --name test.log")
	case path == "-":
		return ops.ReadFile(name, a.Stdin)
	}
	f, err := os.Open(path)
	if err != nil {
		return ops.File{}, failure.Validation.New("%w; check the path", err)
	}
	defer f.Close()
	return ops.ReadFile(cmp.Or(name, filepath.Base(path)), f)
}

func (a *app) newAttachmentCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:               "attachment <ref> [name]",
		Short:             "List an issue's attachments, or read one",
		Long:              "List an issue's attachments, or read the one with this name. A pipe or a file gets its exact bytes.",
		Example:           "  kata attachment k3x9m2\n  kata attachment k3x9m2 crash.png --output crash.png\n  kata attachment k3x9m2 test.log | grep FAIL",
		Args:              expectArgs(1, 2),
		ValidArgsFunction: completePositional(a.completeRefs(""), a.completeAttachmentNames()),
		RunE: a.withIssueBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			if len(args) == 2 {
				attachment, err := view.ReadAttachment(ctx, b, args[0], args[1])
				if err != nil {
					return nil, err
				}
				return a.writeAttachment(attachment, path)
			}
			if path != "" {
				return nil, failure.Usage.New("--output needs the attachment's name after the ref; leave it out to list the names")
			}
			item, err := view.Get(ctx, b, args[0])
			return renderResult(output.NewAttachments)(item.Issue, err)
		}),
	}
	cmd.Flags().StringVarP(&path, "output", "o", "", "write to this `file`, and not to standard output")
	markNonBlank(cmd, "output")
	return cmd
}

// writeAttachment never takes a path from the board, and gives a terminal only sanitized text.
func (a *app) writeAttachment(attachment view.AttachmentContent, path string) (output.Result, error) {
	writeContent := func(w io.Writer) error {
		_, err := w.Write(attachment.Content)
		return err
	}
	switch {
	case path != "" && path != "-":
		if err := writeFileAtomically(path, writeContent); err != nil {
			return nil, err
		}
		return output.NewAttachmentContent(attachment, path), nil
	case a.out.Width == 0 && (path == "-" || a.out.Format == output.Human):
		return nil, writeContent(a.Stdout)
	case !attachment.IsText() && a.out.Format != output.JSON:
		return nil, failure.Validation.New("%s is %s, and not text; save it with --output FILE", attachment.Name, attachment.MediaType)
	}
	return output.NewAttachmentContent(attachment, ""), nil
}

func (a *app) newDetachCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "detach <ref> <name>",
		Short:             "Remove an attachment from an issue",
		Long:              "Remove an attachment from an issue. Its content stays on the board; to erase a secret, use redact or purge.",
		Example:           "  kata detach k3x9m2 crash.png",
		Args:              expectArgs(2, 2),
		ValidArgsFunction: completePositional(a.completeRefs(""), a.completeAttachmentNames()),
	}
	return a.bindIssueWrite(cmd, func(ctx context.Context, b *board.Board, target ops.Target, args []string) (output.Result, error) {
		outcome, err := b.ApplyOne(ctx, &ops.Detach{Target: target, Name: args[0]})
		if err != nil {
			return nil, err
		}
		return output.NewMutation("detach", "detached "+args[0], outcome), nil
	})
}

func (a *app) completeAttachmentNames() cobra.CompletionFunc {
	return a.completeFromBoard(func(ctx context.Context, b *board.Board, args []string, _ string) []string {
		item, err := view.Get(ctx, b, args[0])
		if err != nil {
			return nil
		}
		return api.MapSlice(item.Attachments, func(a issue.Attachment) string { return sanitize.Line(a.Name) })
	})
}
