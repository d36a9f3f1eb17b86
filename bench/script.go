package main

import (
	"fmt"
	"strings"
)

// A script is some commands with "; " between them, of which the last is the one to time.
// Each sample has a {new} issue, a {comment} on it and a {task} of its own.
type script string

func (s script) splitCommands() []string { return strings.Split(string(s), "; ") }

func (s script) lastCommand() string { return s.splitCommands()[len(s.splitCommands())-1] }

// prepareScript runs all but the last command, and returns that one with what the placeholders stand for.
func (b *board) prepareScript(s script) (argv []string, names *strings.Replacer) {
	var made, comment, task string
	if strings.Contains(string(s), "{new}") {
		made = b.runKata("create", b.text.generateTitle(), "--quiet")
	}
	if strings.Contains(string(s), "{comment}") {
		comment = runKataJSON[struct{ Comment struct{ Handle string } }](b.shell, "comment", made, "--message", b.text.generateTitle()).Comment.Handle
	}
	if strings.Contains(string(s), "{task}") {
		task = b.newTask()
	}
	names = strings.NewReplacer("{new}", made, "{comment}", comment, "{task}", task)
	for _, command := range s.splitCommands() {
		if argv != nil {
			b.runProgram(argv...)
		}
		argv = b.expandCommand(names.Replace(command)+" --json", b.anyID())
	}
	return argv, names
}

// newTask applies a plan of one task, which has one attempt.
func (b *board) newTask() string {
	b.serial++
	p := plan{Goal: b.text.generateTitle(), RootSlug: fmt.Sprint("plan-", b.serial), MaxParallel: 1, MaxAttempts: 1}
	p.Tasks = []task{{Name: taskName(0), Goal: b.text.generateTitle(), Paths: []string{p.RootSlug + "/**"}}}
	b.checkError(writeJSONL(b.siblingPath("plan.json"), p))
	return runKataJSON[applied](b.shell, "plan", "apply", b.siblingPath("plan.json")).Tasks[taskName(0)]
}
