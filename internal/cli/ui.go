package cli

import (
	"context"
	"os"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/web"
)

func (a *app) newUICommand() *cobra.Command {
	var port uint16
	var open bool
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Serve a live dashboard to this machine's browser",
		Long: "Serve the dashboard until Ctrl-C: who needs you, the board by state, plans, and trends.\n" +
			"It listens on loopback only. The address that it prints holds a token, so keep it to yourself.",
		Example:    "  kata ui --open\n  kata ui --port 7411 --as reviewer",
		SuggestFor: []string{"web", "dashboard", "serve"},
		Args:       expectArgs(0, 0),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, _ []string) (output.Result, error) {
			ctx, stop := withInterrupt(ctx)
			defer stop()
			server, err := web.Listen(b, port)
			if err != nil {
				return nil, err
			}
			if err := a.out.Print(&output.Dashboard{URL: server.URL()}); err != nil {
				return nil, err
			}
			if open {
				defer a.openBrowser(server.URL())()
			}
			return nil, server.Serve(ctx)
		}),
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `port` (default any that is free)")
	cmd.Flags().BoolVar(&open, "open", false, "open the dashboard in your browser")
	return cmd
}

// openBrowser redirects through a private file, because address contains the token and other users can read command lines.
func (a *app) openBrowser(address string) (remove func()) {
	warnOnError := func(err error) {
		if err != nil {
			a.out.PrintNote("no browser could be started (" + err.Error() + "); open the address yourself")
		}
	}
	file, err := os.CreateTemp("", "kata-ui-*.html")
	if warnOnError(err); err != nil {
		return func() {}
	}
	defer file.Close()
	_, err = file.WriteString(`<!doctype html><meta http-equiv="refresh" content="0;url=` + address + `">`)
	if warnOnError(err); err == nil {
		browser.Stdout, browser.Stderr = a.Stderr, a.Stderr
		go func() { warnOnError(browser.OpenFile(file.Name())) }() // Some browsers stay in the foreground.
	}
	return func() { _ = os.Remove(file.Name()) }
}
