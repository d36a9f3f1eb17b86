package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/natefinch/atomic"
	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/notify"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/wait"
)

// maxPrintDelay is how long a line of watch waits for its deliveries, so that its cursor can include them.
const maxPrintDelay = time.Second

type watchOptions struct {
	wait.AlertRequest
	cursorFile         string
	desktop            bool
	webhooks, commands []string
}

func (a *app) newWatchCommand() *cobra.Command {
	var o watchOptions
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Report each thing that comes to need a person",
		Long: "Print a line for each alarm, question, failure, conflict and piece of work to review: first those that\n" +
			"exist, then each new one, on any issue. A failed delivery is retried until it succeeds. With a cursor, a\n" +
			"restart reports all that happened meanwhile, and all that was not delivered.",
		Example: "  kata watch --desktop\n  kata watch --query label:agent --webhook \"$SLACK_URL\" --cursor-file .git/watch-cursor",
		Args:    expectArgs(0, 0),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, _ []string) (output.Result, error) {
			return nil, a.watchAlerts(ctx, b, o)
		}),
	}
	f := cmd.Flags()
	a.declareQueryFlag(cmd, &o.Filter.Query, "only issues that match this `query`")
	f.BoolVar(&o.desktop, "desktop", false, "show a desktop notification")
	f.StringArrayVar(&o.webhooks, "webhook", nil, "post the JSON to this `url`, which may be a Slack incoming webhook")
	f.StringArrayVar(&o.commands, "exec", nil, "run this shell `command` with the JSON on its standard input")
	f.StringVar(&o.After, "after", "", "continue from the `cursor` of an earlier line")
	f.StringVar(&o.cursorFile, "cursor-file", "", "keep the cursor in this `file`, and continue from it")
	declarePollFlag(cmd, &o.Poll)
	markNonBlank(cmd, "exec", "cursor-file")
	markExclusive(cmd, "after", "cursor-file")
	return cmd
}

func (a *app) buildSinks(o watchOptions) (sinks []notify.Sink, err error) {
	for _, address := range o.webhooks {
		sink, errWebhook := notify.NewWebhook(address)
		sinks, err = append(sinks, sink), cmp.Or(err, errWebhook)
	}
	for _, commandLine := range o.commands {
		sinks = append(sinks, notify.NewCommand(commandLine, a.Env, a.Stderr))
	}
	if o.desktop {
		sink, errDesktop := notify.NewDesktop(a.Env, a.Stderr)
		sinks, err = append(sinks, sink), cmp.Or(err, errDesktop)
	}
	return sinks, err
}

func (a *app) watchAlerts(ctx context.Context, b *board.Board, o watchOptions) error {
	sinks, err := a.buildSinks(o)
	if err := cmp.Or(err, validatePollInterval(o.Poll)); err != nil {
		return err
	}
	if o.cursorFile != "" {
		saved, err := os.ReadFile(o.cursorFile)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return failure.Validation.New("cannot read --cursor-file: %w", err)
		}
		o.After = strings.TrimSpace(string(saved))
	}
	interruptible, stop := withInterrupt(ctx)
	defer stop()
	ctx, cancel := context.WithCancelCause(interruptible)
	dispatcher := notify.NewDispatcher(ctx, sinks, a.out.PrintNote)
	defer dispatcher.Wait()
	defer cancel(nil)
	// A line's cursor never passes an undelivered alert, so a restart from it repeats that alert.
	var mutex sync.Mutex
	deliveredCursor := cmp.Or(o.After, storage.WaitCursor{}.String())
	err = wait.ForAlerts(ctx, b, o.AlertRequest, func(update wait.AlertUpdate) error {
		saveCursor := func() {
			mutex.Lock()
			deliveredCursor = update.Cursor
			mutex.Unlock()
			if o.cursorFile != "" {
				if err := atomic.WriteFile(o.cursorFile, strings.NewReader(update.Cursor+"\n")); err != nil {
					cancel(failure.Validation.New("cannot write --cursor-file: %w", err))
				}
			}
		}
		if update.Alert == nil {
			dispatcher.Enqueue(nil, saveCursor)
			return nil
		}
		line := output.NewAlert(update)
		message, err := line.ToMessage()
		if err != nil {
			return err
		}
		if len(sinks) == 0 {
			// Standard output is the only destination, so the line precedes its cursor.
			if err := a.out.Stream(line); err != nil {
				return err
			}
			dispatcher.Enqueue(nil, saveCursor)
			return nil
		}
		wasIdle := dispatcher.IsIdle()
		if delivered := dispatcher.Enqueue(message, saveCursor); wasIdle {
			select {
			case <-delivered:
			case <-time.After(maxPrintDelay):
			}
		}
		mutex.Lock()
		line.Cursor = deliveredCursor
		mutex.Unlock()
		return a.out.Stream(line)
	})
	if interruptible.Err() != nil {
		return nil
	}
	return cmp.Or(context.Cause(ctx), err)
}
