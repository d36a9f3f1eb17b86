package command

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet"
)

func (a *app) newSendCommand() *cobra.Command {
	var keys []string
	cmd := &cobra.Command{
		Use:   "send <ref> (TEXT | --key KEY)",
		Short: "Type text in an agent's terminal, or press a key there",
		Long: "Type one line of text, or press a key, but never both: an agent takes an Enter that comes with the text\n" +
			"for a part of the paste. Type, wait for quiet, and then submit.",
		Example: "  kata-fleet send k3x9m2 'read notes.md and go on'\n  kata-fleet wait k3x9m2 --until idle:300\n  kata-fleet send k3x9m2 --key Enter",
		Args:    requireArgs(1, 2),
		RunE: a.withFleet(func(ctx context.Context, f *fleet.Fleet, args []string) error {
			switch {
			case len(args)-1+len(keys) != 1:
				return failure.Usage.New("send carries either text or one --key; type first, wait for quiet, and then send --key Enter")
			case len(keys) == 1:
				return f.Press(ctx, args[0], keys[0])
			}
			return f.Type(ctx, args[0], args[1])
		}),
	}
	cmd.Flags().StringArrayVar(&keys, "key", nil, "press this `key`, such as Enter, Escape, Up or C-c")
	return cmd
}

func (a *app) newSnapshotCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "snapshot <ref>",
		Short:   "Print an agent's screen",
		Long:    "Print what an agent's terminal shows, or showed at its end. For an agent without a terminal, print the end of its log.",
		Example: "  kata-fleet snapshot k3x9m2",
		Args:    requireArgs(1, 1),
		RunE: a.withFleet(func(ctx context.Context, f *fleet.Fleet, args []string) error {
			screen, err := f.Snapshot(ctx, args[0])
			if screen != "" {
				_, err = fmt.Fprintln(a.Stdout, screen)
			}
			return err
		}),
	}
}

func (a *app) newWaitCommand() *cobra.Command {
	var until string
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "wait <ref> --until idle:MS",
		Short: "Wait until an agent's output goes quiet",
		Long: "Wait until an agent has written nothing for MS milliseconds, and print idle, or until it ends, and print exited.\n" +
			"Quiet does not distinguish a question from a finish; kata wait --until question,handoff does.",
		Example: "  kata-fleet wait k3x9m2 --until idle:300 --timeout 1m",
		Args:    requireArgs(1, 1),
		RunE: a.withFleet(func(ctx context.Context, f *fleet.Fleet, args []string) error {
			number, named := strings.CutPrefix(strings.ToLower(until), "idle:")
			ms, err := strconv.ParseUint(strings.TrimSuffix(number, "ms"), 10, 31)
			if !named || err != nil || timeout < 0 {
				return failure.Usage.New("give --until as idle:300, in milliseconds, and no negative --timeout; for a question or a handoff, use kata wait")
			}
			how, err := f.AwaitQuiet(ctx, args[0], time.Duration(ms)*time.Millisecond, timeout)
			if err == nil {
				_, err = fmt.Fprintln(a.Stdout, how)
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&until, "until", "", "wait for this `condition`: idle:MS")
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "exit 8 after this `duration`")
	return cmd
}

func (a *app) newAttachCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "attach <ref>",
		Short:   "Watch and use an agent's terminal in your own",
		Long:    "Show an agent's terminal in your own. Ctrl-B and then D leaves it, and the agent goes on.",
		Example: "  kata-fleet attach k3x9m2",
		Args:    requireArgs(1, 1),
		RunE:    a.withFleet(func(ctx context.Context, f *fleet.Fleet, args []string) error { return f.Attach(ctx, args[0], a.Stdin) }),
	}
}
