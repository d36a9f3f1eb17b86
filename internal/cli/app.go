package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/output"
)

// app holds the state of one invocation: the process, the global flags and the printer.
type app struct {
	Process
	out *output.Printer

	workspace, project string
	actor              string
	teammate           *string
	formats            []string
	json, agent        bool
	sync               bool
	// stderrIsTerminal enables git's progress output and credential prompts.
	stderrIsTerminal bool
	// argumentsParsed is set after argument and flag validation succeeds.
	argumentsParsed bool
}

func newApp(proc Process) *app {
	now := func() events.Time { return events.TimeOf(time.Now()) }
	return &app{Process: proc, out: &output.Printer{Out: proc.Stdout, Err: proc.Stderr, Format: output.Human, Now: now}}
}

func (a *app) declareFlags(root *cobra.Command) {
	f := root.PersistentFlags()
	f.StringVarP(&a.workspace, "workspace", "C", "", "use the repository in this `directory`")
	f.StringVar(&a.project, "project", "", "use the board of this `name`, wherever kata init recorded it")
	f.StringVar(&a.actor, "as", "", "act as this `name` (default $KATA_AUTHOR, then $USER)")
	declareOptionalString(f, &a.teammate, "teammate", "sign comments and new issues with this `handle` too (default $KATA_TEAMMATE)")
	f.StringArrayVar(&a.formats, "format", nil, "print in this `format`: human, json or agent")
	f.BoolVar(&a.json, "json", false, "print JSON")
	f.BoolVar(&a.agent, "agent", false, "print terse text for an agent")
	f.BoolVar(&a.sync, "sync", false, "fetch first; a write is made only if the remote accepts it")
	f.BoolVarP(&a.out.Quiet, "quiet", "q", false, "print only what is essential")
	a.completeGlobalFlags(root)
}

// applyGlobalFlags validates the global flags and configures the printer.
func (a *app) applyGlobalFlags(cmd *cobra.Command) error {
	formats := slices.Clone(a.formats)
	if a.json {
		formats = append(formats, string(output.JSON))
	}
	if a.agent {
		formats = append(formats, string(output.Agent))
	}
	for i, name := range formats {
		format, err := failure.Choose("format", name, output.Human, output.JSON, output.Agent)
		if err != nil {
			return failure.Usage.New("%w", err)
		}
		if i > 0 && format != a.out.Format {
			return failure.Usage.New("the formats %s and %s exclude each other; keep one", a.out.Format, format)
		}
		a.out.Format = format
	}
	if cmd.Flags().Changed("as") && strings.TrimSpace(a.actor) == "" {
		return failure.Validation.New("--as is blank; give a name, or leave the flag out")
	}
	if f, ok := a.Stdout.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		width, _, _ := term.GetSize(int(f.Fd()))
		a.out.Width = cmp.Or(width, 80)
		a.out.Color = a.Env.Get("NO_COLOR") == "" && a.Env.Get("TERM") != "dumb"
	}
	return nil
}

// guessFormat finds the format in a command line that could not be parsed.
func guessFormat(args []string) output.Format {
	line := strings.ReplaceAll(" "+strings.Join(args, " ")+" ", "=", " ")
	for _, f := range []output.Format{output.JSON, output.Agent} {
		if strings.Contains(line, " --"+string(f)+" ") || strings.Contains(line, " --format "+string(f)+" ") {
			return f
		}
	}
	return output.Human
}

func (a *app) getBoardOptions() board.Options {
	opts := board.Options{Dir: a.workspace, Env: a.Env, Actor: a.actor, Teammate: a.teammate, Detach: a.startBackgroundJob, Sync: a.sync}
	if !a.out.Quiet {
		opts.OnWarning = a.out.PrintNote
	}
	if a.stderrIsTerminal {
		opts.Prompt, opts.Progress = true, a.out.PrintTransferProgress
	}
	return opts
}

// openBoard opens the board of the project in ref, else of --project, else of the workspace.
func (a *app) openBoard(ctx context.Context, ref string) (*board.Board, error) {
	return board.OpenFor(ctx, a.getBoardOptions(), a.project, ref)
}

// runFunc is the type of cobra.Command.RunE.
type runFunc = func(*cobra.Command, []string) error

// useCase executes a command. A non-nil result is printed even when the error is non-nil.
type useCase func(ctx context.Context, b *board.Board, args []string) (output.Result, error)

// withBoard runs a use case on the selected board.
func (a *app) withBoard(handler useCase) runFunc {
	return func(cmd *cobra.Command, args []string) error { return a.runUseCase(cmd.Context(), "", args, handler) }
}

// withIssueBoard is withBoard for a command whose optional first argument is a ref, which may name another project.
func (a *app) withIssueBoard(handler useCase) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		return a.runUseCase(cmd.Context(), cmp.Or(args...), args, handler)
	}
}

func (a *app) runUseCase(ctx context.Context, ref string, args []string, handler useCase) error {
	f, ok := a.Stderr.(*os.File)
	a.stderrIsTerminal = ok && term.IsTerminal(int(f.Fd()))
	b, err := a.openBoard(ctx, ref)
	if err != nil {
		return err
	}
	defer b.Close()
	result, err := handler(ctx, b, args)
	if result == nil {
		return err
	}
	return cmp.Or(err, a.out.Print(result))
}

// renderResult is short for output.Render.
func renderResult[T any, R output.Result](build func(T) R) func(T, error) (output.Result, error) {
	return output.Render(build)
}

// withInterrupt returns a context that SIGINT or SIGTERM cancels.
func withInterrupt(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}
