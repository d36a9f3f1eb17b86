package main

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// A tracker is a program, and how to ask it for each job that it can do.
type tracker struct {
	name, program string
	commands      map[job]string
	cache         string                         // the directory that it can rebuild, if any
	load          func(*board)                   // for a tracker with no import command
	ids           func(*board) map[string]string // by title, for one that does not keep imported ids
}

const kataName = "kata"

type listed struct {
	ShortID string `json:"short_id"`
	Title   string
}

func newKataTracker(program string) tracker {
	return tracker{name: kataName, program: program, cache: ".git/kata", ids: kataIDs, commands: map[job]string{
		initJob:     "init --project " + idPrefix,
		importJob:   "import {file} --json",
		showJob:     "show {id} --json",
		metaGetJob:  "meta get {id} --json",
		listJob:     "list --limit 50 --json",
		filterJob:   "list --limit 50 --label bug --label area:7 --json",
		queryJob:    "list --limit 50 --json --query label:bug,chore~priority:<=1~no:owner~updated:>2025-03-01~-is:blocked",
		readyJob:    "ready --limit 50 --json",
		nextJob:     "next --json",
		searchJob:   "search {word} --json",
		listAllJob:  "list --limit 0 --json",
		createJob:   "create {title} --body {text} --json",
		metaSetJob:  "meta set {id} step {n} --json",
		commentJob:  "comment {id} --body {text} --json",
		claimJob:    "claim {id} --json",
		commentsJob: "history {id} --json",
		closeJob:    "close {id} --reason wontfix --message {text} --json",
	}}
}

func kataIDs(b *board) map[string]string {
	ids := map[string]string{}
	for _, is := range runKataJSON[struct{ Issues []listed }](b.shell, "list", "--limit", "0").Issues {
		ids[is.Title] = is.ShortID
	}
	return ids
}

func installedPeers() (found []tracker) {
	for _, t := range []tracker{
		{name: "beads", program: "bd", commands: map[job]string{
			initJob:     "init --quiet --skip-agents --skip-hooks --non-interactive --prefix " + idPrefix,
			importJob:   "import {file}",
			showJob:     "show {id} --json",
			listJob:     "list --limit 50 --json",
			filterJob:   "list --limit 50 --label bug --label area:7 --json",
			readyJob:    "ready --limit 50 --json",
			nextJob:     "ready --limit 1 --json",
			searchJob:   "search {word} --limit 20 --json",
			listAllJob:  "list --limit 0 --json",
			createJob:   "create {title} --description {text} --json",
			metaSetJob:  "update {id} --set-metadata step={n} --json",
			commentJob:  "comments add {id} {text} --json",
			commentsJob: "comments {id} --json",
			claimJob:    "update {id} --claim --json",
			closeJob:    "close {id} --reason {text} --json",
		}},
		{name: "git-bug", program: "git-bug", cache: ".git/git-bug/cache", load: loadGitBug, commands: map[job]string{
			initJob:     "user new --name agent-a --email agent-a@example.com --non-interactive",
			showJob:     "bug show {id} --format json",
			searchJob:   "bug {word} --format json",
			listAllJob:  "bug status:open --format json",
			createJob:   "bug new --title {title} --message {text} --non-interactive",
			commentJob:  "bug comment new {id} --message {text} --non-interactive",
			commentsJob: "bug show {id} --format json",
			closeJob:    "bug status close {id}",
		}},
		{name: "beadwork", program: "bw", commands: map[job]string{
			initJob:     "init --prefix " + idPrefix,
			importJob:   "import {file}",
			showJob:     "show {id} --json",
			listJob:     "list --limit 50 --json",
			readyJob:    "ready --json",
			searchJob:   "list --grep {word} --limit 20 --json",
			listAllJob:  "list --status open --limit 0 --json",
			createJob:   "create {title} --description {text} --json",
			commentJob:  "comment {id} {text} --json",
			commentsJob: "show {id} --json",
			claimJob:    "start {id} --json",
			closeJob:    "close {id} --reason {text} --json",
		}},
	} {
		if path, err := exec.LookPath(t.program); err == nil {
			t.program = path
			found = append(found, t)
		}
	}
	return found
}

// quietEnv switches off the telemetry of beads' database.
func quietEnv() []string { return []string{"DOLT_METRICS_DISABLED=1", "DOLT_DISABLE_EVENT_FLUSH=1"} }

// quietFiles go in the home directory. Beadwork has no switch for its daily update
// check, but skips it while its record of the last one is not a day old.
func quietFiles() map[string]string {
	checked := fmt.Sprintf(`{"last_check":%q}`, time.Now().AddDate(1, 0, 0).Format(time.RFC3339))
	return map[string]string{".cache/bw/version-check.json": checked, "Library/Caches/bw/version-check.json": checked}
}

// A gitBugOperation is an event in git-bug's stored format, version 4.
type gitBugOperation struct {
	Type    int      `json:"type"`
	Time    int64    `json:"timestamp"`
	Nonce   []byte   `json:"nonce"`
	Title   string   `json:"title,omitempty"`
	Message string   `json:"message,omitempty"`
	Status  int      `json:"status,omitempty"`
	Added   []string `json:"added,omitempty"`
}

// loadGitBug writes git-bug's refs directly, because it imports only from hosted trackers.
func loadGitBug(b *board) {
	author := b.runGit("config", "git-bug.identity")
	var stream bytes.Buffer
	for i := range b.records {
		r := &b.records[i]
		operations, err := gitBugOperations(*r)
		b.checkError(err)
		r.ID = fmt.Sprintf("%x", sha256.Sum256(operations[0]))
		pack := fmt.Sprintf(`{"author":{"id":%q},"ops":[%s]}`, author, bytes.Join(operations, []byte(",")))
		fmt.Fprintf(&stream, "commit refs/bugs/%s\ncommitter agent-a <> %d +0000\ndata 0\nM 644 inline ops\ndata %d\n%s\n", r.ID, r.Created.Unix(), len(pack), pack)
		for _, marker := range []string{"version-4", fmt.Sprint("create-clock-", i+2), fmt.Sprint("edit-clock-", i+2)} {
			fmt.Fprintf(&stream, "M 644 inline %s\ndata 0\n", marker)
		}
	}
	cmd := b.newCommand(b.git, "fast-import", "--quiet")
	cmd.Stdin = &stream
	_, err := captureOutput(cmd)
	b.checkError(err)
	b.checkError(os.RemoveAll(filepath.Join(b.dir, ".git", "git-bug")))
	b.runJob(listAllJob, "")
}

func gitBugOperations(r record) (encoded [][]byte, err error) {
	const create, addComment, setStatus, changeLabels, closed = 1, 3, 4, 5, 2
	operations := []gitBugOperation{{Type: create, Title: r.Title, Message: r.Body}}
	if len(r.Labels) > 0 {
		operations = append(operations, gitBugOperation{Type: changeLabels, Added: r.Labels})
	}
	for _, c := range r.Comments {
		operations = append(operations, gitBugOperation{Type: addComment, Message: c.Text})
	}
	if !r.Closed.IsZero() {
		operations = append(operations, gitBugOperation{Type: setStatus, Status: closed})
	}
	for _, op := range operations {
		op.Time, op.Nonce = r.Created.Unix(), []byte(rand.Text())
		data, failed := json.Marshal(op)
		encoded, err = append(encoded, data), errors.Join(err, failed)
	}
	return encoded, err
}
