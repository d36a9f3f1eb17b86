// Command manual writes the command reference from the commands themselves.
// With -package it writes man pages and shell completions to a directory instead.
package main

import (
	"flag"
	"log"
	"os"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/cli"
	"github.com/git-kata/kata/internal/fleet/command"
)

func listPrograms() []*cobra.Command { return []*cobra.Command{cli.NewCommandTree(), command.Tree()} }

func main() {
	dir := flag.String("package", "", "write man pages and completions to this `directory`")
	flag.Parse()
	var err error
	if *dir != "" {
		err = writePackage(*dir)
	} else {
		err = os.WriteFile("docs/commands.md", []byte(renderReference()), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
