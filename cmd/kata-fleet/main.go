// Command kata-fleet runs kata's issues with coding agents, each in a worktree of its own.
package main

import (
	"context"
	"os"

	"github.com/git-kata/kata/internal/fleet/command"
)

func main() {
	os.Exit(command.Main(context.Background(), command.Process{
		Args: os.Args[1:], Env: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}))
}
