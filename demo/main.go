// Command demo builds kata and shows it at work in a scratch repository.
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

func main() {
	if err := runDemo(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func runDemo(out io.Writer) error {
	dir, err := os.MkdirTemp("", "kata-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	s := &session{out: out, dir: dir}
	s.printHeading("Building kata.")
	build := exec.Command("go", "build", "-o", filepath.Join(dir, "bin")+string(filepath.Separator), "github.com/git-kata/kata/cmd/...")
	if text, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, text)
	}
	setup := actor{session: s}
	setup.writeFile("gitconfig", "[user]\nname = demo\nemail = demo@example.test\n")
	setup.runSilently("git", "init", "-b", "main", "widgets")
	lead := actor{s, "lead", "widgets"}
	lead.runSilently("git", "commit", "--allow-empty", "-m", "Start")
	if _, err := exec.LookPath("sh"); err != nil {
		lead.printHeading("The parts of the demo that start agents need sh on PATH, and are left out.")
		showTwoAgents(lead)
		return s.err
	}
	showBacklog(lead)
	showTwoAgents(lead)
	showPlan(lead)
	return s.err
}

func showTwoAgents(lead actor) {
	lead.printHeading("Without the launcher, a coordinator files two issues, and gives each agent a worktree.")
	parser := lead.runCommand("kata", "create", "port the parser", "--meta", "work.branch=parser", "--quiet")
	emitter := lead.runCommand("kata", "create", "port the emitter", "--meta", "work.branch=emitter", "--quiet")
	a, b := actor{lead.session, "agent-a", "parser"}, actor{lead.session, "agent-b", "emitter"}
	work := []struct {
		actor
		ref string
	}{{a, parser}, {b, emitter}}
	for _, agent := range work {
		lead.runCommand("git", "worktree", "add", "--quiet", "-b", agent.directory, "../"+agent.directory)
		agent.runCommand("kata", "claim", agent.ref)
		agent.runSilently("kata", "meta", "set", agent.ref, "work.attention", "ok")
	}

	lead.printHeading("The coordinator sleeps until one of them needs it. One gets stuck.")
	finishWait := lead.startCommand("kata", "wait", parser, emitter, "--until", "attention", "--any", "--timeout", "1m")
	a.runCommand("kata", "meta", "set", parser, "work.attention", "stuck", "work.attention_msg", "the grammar is ambiguous", "--quiet")
	lead.printHeading("That write wakes the coordinator, with no daemon in between.")
	finishWait()
	lead.runCommand("kata", "list")
	lead.runCommand("kata", "comment", parser, "-m", "Take the longest match.")
	a.runCommand("kata", "meta", "set", parser, "work.attention", "ok", "--quiet")

	lead.printHeading("Both commit their work. It is merged, and closed with the commit as evidence.")
	for _, agent := range work {
		agent.writeFile(agent.directory+".txt", "ported\n")
		agent.runSilently("git", "add", ".")
		agent.runSilently("git", "commit", "-m", "Port the "+agent.directory)
		lead.runCommand("git", "merge", "--quiet", "--no-edit", agent.directory)
		lead.runCommand("kata", "close", agent.ref, "--done", "-m", "Merged the "+agent.directory+".", "--commit", "HEAD")
	}

	lead.printHeading("The trail is ordinary git history, on a ref of its own.")
	lead.runCommand("git", "log", "-12", "--reverse", "--format=%h %<(8)%an %s", "refs/kata/board")
}
