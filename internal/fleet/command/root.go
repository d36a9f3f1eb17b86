// Package command is kata-fleet's command line. Each command parses its arguments and calls package fleet.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet"
	"github.com/git-kata/kata/internal/fleet/progress"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
)

// Process is what a run of kata-fleet is given. Its streams are files, since a supervisor hands them on.
type Process struct {
	Args          []string
	Env           storage.Env
	Stdin, Stdout *os.File
	Stderr        io.Writer
}

type app struct {
	Process
	workspace string
	sync      bool
	// started is set once the command line has been understood.
	started bool
}

// Main runs one command, and returns its exit code.
func Main(ctx context.Context, proc Process) int {
	a := &app{Process: proc}
	root := a.newRootCommand()
	root.SetArgs(proc.Args)
	root.SetOut(proc.Stdout)
	root.SetErr(proc.Stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if _, classified := errors.AsType[*failure.Error](err); !a.started && !classified {
		err = failure.Usage.New("%s; see %s --help", strings.Join(strings.Fields(err.Error()), " "), cmd.CommandPath())
	}
	a.printWarning(err.Error())
	return failure.Of(err).Kind.ExitCode()
}

func (a *app) printWarning(text string) {
	_, _ = fmt.Fprintf(a.Stderr, "kata-fleet: %s\n", strings.ReplaceAll(sanitize.Block(text), "\n", "\n  "))
}

// Tree returns the commands, for the manual to be made from.
func Tree() *cobra.Command { return new(app).newRootCommand() }

func (a *app) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "kata-fleet",
		Short: "Run kata's issues with coding agents, each in a worktree of its own",
		Long: "kata-fleet starts an agent on each issue of a query, an epic or a plan as it becomes ready, and merges the work that passes.\n" +
			"The state is on kata's board, so a run can be stopped, killed or shared between machines.",
		Example: "  kata-fleet run --query 'label:agent' --agent claude --check 'make test' --merge-into main --watch\n" +
			"  kata-fleet run plan.json --agent claude\n  kata-fleet merge k3x9m2 --into main --check 'make test'\n  kata-fleet clean",
		Version:       "dev",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		root.Version = cmp.Or(info.Main.Version, root.Version)
	}
	root.PersistentFlags().StringVarP(&a.workspace, "workspace", "C", "", "use the repository in this `directory`")
	root.AddCommand(a.newRunCommand(), a.newMergeCommand(), a.newListCommand(), a.newLogsCommand(), a.newStopCommand(), a.newCleanCommand(), a.newSendCommand(), a.newSnapshotCommand(), a.newWaitCommand(), a.newAttachCommand(), a.newSuperviseCommand(), a.newPermissionHookCommand())
	return root
}

// withFleet opens the fleet for a command. A first interrupt ends the context, and a second the process.
func (a *app) withFleet(do func(ctx context.Context, f *fleet.Fleet, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.started = true
		signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
		if cmd.Hidden {
			signals = append(signals, syscall.SIGHUP) // The supervisor's terminal was closed. A run leaves this to nohup.
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), signals...)
		defer stop()
		if !cmd.Hidden {
			context.AfterFunc(ctx, stop)
		}
		f, err := fleet.Open(ctx, fleet.Options{Dir: a.workspace, Env: a.Env, Sync: a.sync, Screen: a.newScreen(), Warn: a.printWarning})
		if err != nil {
			return err
		}
		defer f.Close()
		return do(ctx, f, args)
	}
}

func (a *app) newScreen() *progress.Screen {
	s, fd := &progress.Screen{Out: a.Stdout}, int(a.Stdout.Fd())
	if term.IsTerminal(fd) && a.Env.Get("TERM") != "dumb" {
		s.Color = a.Env.Get("NO_COLOR") == ""
		s.Size = func() (int, int) {
			width, height, _ := term.GetSize(fd)
			return cmp.Or(width, 80), cmp.Or(height, 24)
		}
	}
	return s
}

// requireArgs checks the number of arguments.
func requireArgs(minCount, maxCount int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		usage := strings.TrimSuffix(cmd.UseLine(), " [flags]")
		switch {
		case len(args) < minCount:
			return failure.Usage.New("an argument is missing; usage: %s", usage)
		case len(args) > maxCount:
			return failure.Usage.New("unexpected argument %q (a command or text with spaces needs quotes); usage: %s", args[maxCount], usage)
		}
		return nil
	}
}
