// Package mcp offers kata's use cases as the tools of a Model Context Protocol
// server. A tool answers with the JSON of the command of the same name, and has
// no rules of its own.
package mcp

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/hooks"
	"github.com/git-kata/kata/internal/output"
)

// DefaultMaxWait is below the 60-second call timeout of most clients.
const DefaultMaxWait = 50 * time.Second

//go:embed instructions.md
var instructions string

// Server serves one repository's board. It opens the board for each call, so it
// holds nothing between calls and can start before there is a board.
type Server struct {
	Options board.Options
	// Project names a registered project to serve instead of the one at Options.Dir.
	Project string
	// MaxWait is the maximum duration of a blocking call.
	MaxWait time.Duration
}

// Serve handles one client until it disconnects or ctx is canceled.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "kata", Version: output.NewVersion().Version}, &sdk.ServerOptions{
		Instructions: s.buildInstructions(),
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	for _, t := range slices.Concat(listReadTools(), listWriteTools(), listConversationTools(), listWorkTools()) {
		spec, err := t.spec()
		if err != nil {
			return err
		}
		server.AddTool(spec, func(callCtx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			// The SDK waits for running calls at shutdown, so a blocking call must be canceled.
			callCtx, cancel := context.WithCancel(callCtx)
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			return s.callTool(callCtx, t, req.Params.Arguments), nil
		})
	}
	err := server.Run(ctx, &sdk.IOTransport{Reader: io.NopCloser(in), Writer: nopWriteCloser{out}})
	if err == nil || errors.Is(err, context.Canceled) {
		return nil
	}
	return fmt.Errorf("the session failed (%w); this command is for an MCP client to start, and takes JSON-RPC on stdin", err)
}

func (s *Server) buildInstructions() string {
	return hooks.IntroduceIssue(s.Options.Env.Get("KATA_REF")) + instructions
}

// callTool runs t. The reply's first text block is the JSON result or error; further blocks are warnings.
func (s *Server) callTool(ctx context.Context, t tool, arguments []byte) *sdk.CallToolResult {
	c := &call{Server: s, maxBodyLength: defaultMaxBodyLength}
	result, err := t.runTool(ctx, c, arguments)
	var data []byte
	if err == nil {
		data, err = output.Marshal(result)
	}
	if err != nil {
		data = output.MarshalError(err)
	} else if short, cut := output.ShortenBodies(data, c.maxBodyLength); cut {
		data = short
		c.addWarning("a body is cut short where body_truncated is set; show with full gives all of it")
	}
	reply := &sdk.CallToolResult{IsError: err != nil}
	for _, text := range append([]string{string(data)}, c.warnings...) {
		reply.Content = append(reply.Content, &sdk.TextContent{Text: text})
	}
	reply.Content = append(reply.Content, c.images...)
	return reply
}

// defaultMaxBodyLength is the number of body characters that a list or a write returns.
const defaultMaxBodyLength = 500

// call is one call of a tool.
type call struct {
	*Server
	*board.Board
	// maxBodyLength is the length at which the reply's bodies are truncated.
	maxBodyLength int
	// images follow the reply's text blocks.
	images []sdk.Content

	mu       sync.Mutex
	warnings []string
}

// openBoard opens the board as actor, or as the server's actor if that is blank. Unlike in the CLI, a qualified ref
// cannot select another project: the client has access to this one only.
func (c *call) openBoard(ctx context.Context, actor string) (err error) {
	opts := c.Options
	opts.Actor, opts.OnWarning = cmp.Or(strings.TrimSpace(actor), opts.Actor), c.addWarning
	c.Board, err = board.OpenFor(ctx, opts, c.Project, "")
	return err
}

func (c *call) addWarning(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.warnings = append(c.warnings, text)
}

// clampTimeout limits timeout to MaxWait, which is also the default.
func (c *call) clampTimeout(timeout duration) time.Duration {
	return min(cmp.Or(time.Duration(timeout), c.MaxWait), c.MaxWait)
}

type nopWriteCloser struct{ io.Writer }

func (nopWriteCloser) Close() error { return nil }
