package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/exporter"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/importer"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/query"
)

func (a *app) newImportCommand() *cobra.Command {
	var req importer.Request
	cmd := &cobra.Command{
		Use:   "import <file>",
		Short: "Add the issues of beads, GitHub, Jira, Linear, a spreadsheet or another board",
		Long: "Add an export to this board in one commit; - reads standard input. The format is detected from the content:\n" +
			"kata's own, kenn-io/kata's, beads JSONL, the JSON of gh issue list or gh api, CSV from Jira, Linear or a spreadsheet,\n" +
			"Task Master's tasks.json, or a Backlog.md directory. Old ids remain valid as refs.\n" +
			"It is safe to repeat: a newer file updates what changed in it, unless that was edited here since.",
		Example: "  kata import .beads/issues.jsonl --dry\n  kata import Jira.csv\n  kata import backlog/\n" +
			"  " + importer.GitHubExport + " | kata import -",
		Args: expectArgs(1, 1),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			if req.From = a.Stdin; args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return nil, failure.Validation.New("%w; check the path", err)
				}
				defer file.Close()
				req.From = file
				// A Root follows no symbolic link out of the directory.
				if info, err := file.Stat(); err == nil && info.IsDir() {
					root, err := os.OpenRoot(args[0])
					if err != nil {
						return nil, failure.Validation.New("%w; check the path", err)
					}
					defer root.Close()
					req.Directory = root.FS()
				}
			}
			if f, ok := a.Stderr.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
				req.Progress = func(done, total int) { a.out.Progress("importing", done, total) }
			}
			// The heap is as large as the file and has few pointers, so frequent collection is cheap.
			defer debug.SetGCPercent(debug.SetGCPercent(50))
			return renderResult(output.NewImport)(importer.Import(ctx, b, req))
		}),
	}
	cmd.Flags().BoolVar(&req.Dry, "dry", false, "report what would happen, and write nothing")
	cmd.Flags().StringVar(&req.Project, "from-project", "", "take the project of this `name` from a kenn-io/kata export, or this tag from Task Master")
	cmd.Flags().StringVar(&req.IDPrefix, "id-prefix", "", "prepend this `text` to the file's ids, to keep them apart from those of another import")
	cmd.Flags().StringVar(&req.DateOrder, "date-order", "", "read a CSV date such as 01/02/2026 in this `order`: dmy or mdy")
	completeFlags(cmd, completeChoices("dmy", "mdy"), "date-order")
	return cmd
}

func (a *app) newExportCommand() *cobra.Command {
	var path string
	var asCSV bool
	filter := query.Filter{AnyStatus: true}
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write the whole board as JSON lines, or its issues as CSV",
		Long: "Write every event of the board as JSON lines. Importing them into an empty repository gives the same board.\n" +
			"With --csv, write one row for each issue, open or closed, for a spreadsheet.",
		Example: "  kata export --output board.jsonl\n  kata export | kata -C ../other import -\n  kata export --csv --query label:bug --output bugs.csv",
		Args:    expectArgs(0, 0),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, _ []string) (output.Result, error) {
			// The live heap is one chunk of issues, so the default setting would collect very often.
			defer debug.SetGCPercent(debug.SetGCPercent(400))
			var exported exporter.Summary
			write := func(w io.Writer) (err error) {
				if asCSV {
					exported, err = exporter.ExportCSV(ctx, b, w, filter)
				} else {
					exported, err = exporter.Export(ctx, b, w)
				}
				return err
			}
			switch {
			case !asCSV && filter.Query != "":
				return nil, failure.Usage.New("--query selects the rows of --csv, and a JSON export is always the whole board; add --csv")
			case !asCSV && strings.EqualFold(filepath.Ext(path), ".csv"):
				return nil, failure.Usage.New("%s would hold JSON lines; add --csv, or choose another name", path)
			case path == "" || path == "-":
				return nil, write(a.out.JSONLines())
			}
			err := writeFileAtomically(path, write)
			if err != nil {
				return nil, err
			}
			return output.NewExport(path, exported), nil
		}),
	}
	cmd.Flags().StringVarP(&path, "output", "o", "", "write to this `file`, and not to standard output")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "write CSV, without comments and history")
	a.declareQueryFlag(cmd, &filter.Query, "with --csv, only issues that match this `query`")
	declareIgnoredFlags(cmd, "allow-running-daemon")
	return cmd
}

// writeFileAtomically replaces path once the new content is on disk. A pipe or device is written directly.
func writeFileAtomically(path string, write func(io.Writer) error) error {
	save := atomic.WriteFile
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		save = copyInto
	} else if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	r, w := io.Pipe()
	saved := make(chan error)
	go func() {
		err := save(path, r)
		r.CloseWithError(fs.ErrClosed)
		saved <- err
	}()
	err := write(w)
	w.CloseWithError(err)
	if failed := <-saved; failed != nil && (err == nil || errors.Is(err, fs.ErrClosed)) {
		return failure.Validation.New("cannot write %s: %w; choose another --output", path, failed)
	}
	return err
}

func copyInto(path string, r io.Reader) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, r)
	return cmp.Or(err, f.Close())
}
