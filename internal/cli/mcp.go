package cli

import (
	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/mcp"
)

func (a *app) newMCPCommand() *cobra.Command {
	var server mcp.Server
	serve := &cobra.Command{
		Use:   "serve",
		Short: "Serve the board to an MCP client, over stdin and stdout",
		Long: "Offer an agent's commands as MCP tools, with the same JSON and errors. A client starts this\n" +
			"command itself; kata init --with-mcp lists it in .mcp.json.",
		Example: "  kata mcp serve --as agent-a\n  kata -C ~/src/widgets mcp serve --max-wait 10m",
		Args:    expectArgs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if server.MaxWait <= 0 {
				return failure.Validation.New("--max-wait is %s; use one above zero, such as 50s", server.MaxWait)
			}
			ctx, stop := withInterrupt(cmd.Context())
			defer stop()
			server.Options, server.Project = a.getBoardOptions(), a.project
			return server.Serve(ctx, a.Stdin, a.Stdout)
		},
	}
	serve.Flags().DurationVar(&server.MaxWait, "max-wait", mcp.DefaultMaxWait, "return from a call that blocks after this `duration`; keep it below the client's timeout")
	return newCommandGroup("mcp", "Serve the board over the Model Context Protocol", serve)
}
