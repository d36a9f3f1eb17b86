package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	stored, err := os.ReadFile("../docs/commands.md")
	if err != nil || string(stored) != renderReference() {
		t.Fatalf("docs/commands.md is out of date (%v); run go run ./manual", err)
	}
}

func TestThePackageHasManPagesAndCompletions(t *testing.T) {
	dir := t.TempDir()
	if err := writePackage(dir); err != nil {
		t.Fatal(err)
	}
	for name, expected := range map[string]string{"man/kata-meta-set.1": "<key> <value>", "completions/kata.zsh": "#compdef kata"} {
		if text, _ := os.ReadFile(filepath.Join(dir, name)); !strings.Contains(string(text), expected) {
			t.Errorf("%s lacks %q", name, expected)
		}
	}
}

func readPages(t *testing.T) map[string]string {
	t.Helper()
	top, _ := filepath.Glob("../*.md")
	docs, _ := filepath.Glob("../docs/*.md")
	texts := map[string]string{}
	for _, path := range append(top, docs...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(text)
	}
	return texts
}

// TestDocumentedCommandsParse parses every command of the shell examples, those of --help included.
func TestDocumentedCommandsParse(t *testing.T) {
	block := regexp.MustCompile("(?s)```sh\n(.*?)```")
	// A command runs to the first unquoted character that the shell would act on.
	command := regexp.MustCompile(`(?m)(?:^\s*|\$\(|[|;&] |\bdo |\bthen |\bwhile |\bif )(kata(?:-fleet)? (?:"[^"]*"|'[^']*'|\w#|[^"'|;&<>)#\n])*)`)
	checked := 0
	for path, text := range readPages(t) {
		for _, example := range block.FindAllStringSubmatch(strings.ReplaceAll(text, " 2>", " >"), -1) {
			for _, line := range command.FindAllStringSubmatch(strings.ReplaceAll(example[1], "\\\n", ""), -1) {
				checked++
				if err := parseCommandLine(line[1]); err != nil {
					t.Errorf("%s: %s: %v", path, line[1], err)
				}
			}
		}
	}
	if checked < 50 {
		t.Errorf("only %d commands were found", checked)
	}
}

func parseCommandLine(line string) error {
	words, err := shellquote.Split(line)
	if err != nil {
		return err
	}
	roots := listPrograms()
	root := roots[max(slices.IndexFunc(roots, func(c *cobra.Command) bool { return c.Name() == words[0] }), 0)]
	cmd, args, err := root.Find(words[1:])
	if err == nil {
		err = cmd.ParseFlags(args)
	}
	if err == nil {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	if err == nil {
		err = cmd.ValidateFlagGroups()
	}
	return err
}

func TestLinksBetweenPagesResolve(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	punctuation := regexp.MustCompile(`[^\w\n #-]`)
	texts := readPages(t)
	for path, text := range texts {
		for _, m := range link.FindAllStringSubmatch(text, -1) {
			target := path
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(path), m[1])
			}
			anchors := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(texts[target]), ""), " ", "-")
			if _, err := os.Stat(target); err != nil || m[2] != "" && !strings.Contains(anchors, "#-"+m[2]+"\n") {
				t.Errorf("%s: %s leads nowhere", path, m[0])
			}
		}
	}
}
