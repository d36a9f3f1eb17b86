package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// measureReviewPage loads the review of a handoff that adds 5,000 lines of Go in 50 files.
func measureReviewPage(b *board) result {
	task, worktree := b.newTask(), b.withDirectory(b.siblingPath("review"))
	b.runGit("worktree", "add", "--quiet", "--detach", worktree.dir)
	worktree.runKata("claim", task, "--as", "agent-a")
	for i := range 50 {
		line := fmt.Sprintf("\tif err := parse(%q, %d); err != nil { // A comment.\n", b.text.generateTitle(), i)
		b.checkError(os.WriteFile(filepath.Join(worktree.dir, fmt.Sprintf("file%d.go", i)), []byte(strings.Repeat(line, 100)), 0o644))
	}
	worktree.runGit("add", "--all")
	worktree.runGit("commit", "--quiet", "--message", "Add 5,000 lines")
	worktree.runKata("handoff", task, "--status", "success", "--commit", "HEAD", "--message", "Added the lines.", "--as", "agent-a")
	d := startDashboard(b)
	defer d.stopProgram()
	return b.byClock().sampleMedian(min(b.runs, 9), func(int) sample {
		start := time.Now()
		page, err := d.loadPage("issues/" + task + "/review")
		elapsed := time.Since(start)
		if lineCount := strings.Count(page, `class="code added"`); b.checkError(err) && lineCount != 5000 {
			b.checkError(fmt.Errorf("the review has %d added lines, expected 5000", lineCount))
		}
		return elapsed
	})
}
