package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

func writePackage(dir string) error {
	man, completions := filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	err := errors.Join(os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755))
	for _, root := range listPrograms() {
		script := filepath.Join(completions, root.Name())
		escapeBrackets(root)
		root.DisableAutoGenTag = true
		err = errors.Join(err,
			doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "kata", Manual: "kata manual"}, man),
			root.GenBashCompletionFileV2(script+".bash", true),
			root.GenZshCompletionFile(script+".zsh"),
			root.GenFishCompletionFile(script+".fish", true),
			root.GenPowerShellCompletionFileWithDesc(script+".ps1"),
		)
	}
	return err
}

// escapeBrackets keeps <ref> in a man page, which is made by way of Markdown and would take it for HTML.
func escapeBrackets(cmd *cobra.Command) {
	escape := strings.NewReplacer("<", `\<`, ">", `\>`).Replace
	cmd.Use, cmd.Long = escape(cmd.Use), escape(cmd.Long)
	for _, sub := range cmd.Commands() {
		escapeBrackets(sub)
	}
}
