package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A board is one tracker's repository, filled with generated issues.
type board struct {
	shell
	tracker tracker
	text    *writer
	records []record
	// ids are those of open issues that can be claimed and closed, in the tracker's own form.
	ids []string
	// subject, if set, is the one issue that commands read and change.
	subject string
	loaded  result // how long the import took
	serial  int
	notes   []string
}

func (l *workspace) newBoard(name string, t tracker, s shape, size int) (*board, error) {
	b := &board{shell: shell{l, filepath.Join(l.root, name, "project"), new(error)}, tracker: t, text: newWriter(uint64(size))}
	b.checkError(os.MkdirAll(b.dir, 0o750))
	if l.repo == "" {
		b.runGit("init", "--quiet")
		b.runGit("commit", "--quiet", "--allow-empty", "--message=Start")
	} else {
		b.runGit("clone", "--quiet", "--no-checkout", "--no-hardlinks", l.repo, ".")
		b.runGit("remote", "remove", "origin")
	}
	b.records = generateRecords(b.text, size)
	b.runJob(initJob, "")
	s.fill(b)
	if b.ids == nil && b.checkError(nil) {
		b.findIDs()
	}
	return b, *b.err
}

// siblingPath names a file or directory next to the repository.
func (b *board) siblingPath(name string) string { return filepath.Join(filepath.Dir(b.dir), name) }

// importRecords imports the records.
func (b *board) importRecords() {
	if b.tracker.load != nil {
		b.tracker.load(b)
		return
	}
	b.checkError(writeJSONL(b.siblingPath("issues.jsonl"), b.records...))
	b.loaded = b.sampleMedian(1, func(int) sample { return b.timeCommand(b.buildArgv(importJob, "")...) })
}

func (b *board) findIDs() {
	idOf := func(r record) string { return r.ID }
	if b.tracker.ids != nil {
		byTitle := b.tracker.ids(b)
		idOf = func(r record) string { return byTitle[r.Title] }
	}
	for _, r := range filterClaimable(b.records) {
		b.ids = append(b.ids, idOf(r))
	}
	if len(b.ids) < 2*reserved || slices.Contains(b.ids, "") {
		b.checkError(fmt.Errorf("%s lacks open issues that were imported", b.tracker.name))
	}
}

// reserved is how many of the ids are never claimed or closed.
const reserved = 8

// anyID names an issue to read or change, another one each time.
func (b *board) anyID() string {
	if b.subject != "" {
		return b.subject
	}
	return b.ids[b.text.IntN(len(b.ids))]
}

// buildArgv fills in the tracker's command for a job.
func (b *board) buildArgv(j job, id string) []string {
	return b.expandCommand(b.tracker.commands[j], id)
}

// expandCommand splits a command into arguments and replaces its placeholders. A ~ is a space within an argument.
func (b *board) expandCommand(command, id string) []string {
	b.serial++
	argv := []string{b.tracker.program}
	for arg := range strings.FieldsSeq(command) {
		switch arg {
		case "{title}":
			arg = b.text.generateTitle()
		case "{text}":
			arg = b.generateComment()
		default:
			arg = strings.NewReplacer("~", " ", "{id}", id, "{n}", strconv.Itoa(b.serial), "{word}", searchWord, "{file}", b.siblingPath("issues.jsonl")).Replace(arg)
		}
		argv = append(argv, arg)
	}
	return argv
}

// generateComment is the text of a comment or a report.
func (b *board) generateComment() string { return "Seen " + b.text.generateBody(300) }

func (b *board) supportsJob(j job) bool { return b.tracker.commands[j] != "" }

func (b *board) runJob(j job, id string) string { return b.runProgram(b.buildArgv(j, id)...) }
