package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

func TestEveryCommandRowRuns(t *testing.T) {
	program, err := exec.LookPath(filepath.Join(katatest.Bin(t), "kata"))
	if err != nil {
		t.Fatal(err)
	}
	commands := slices.DeleteFunc(listRows(), func(r row) bool { return newKataTracker(program).commands[r.job] == "" })
	commands = slices.Concat(commands, surveyRows(), mcpRows(), changeRows())
	var out strings.Builder
	if err := runBenchmark(options{kata: program, sizes: []int{100}, shapes: listShapes()[:1], rows: commands, runs: 1}, &out); err != nil {
		t.Fatal(err)
	}
	for _, r := range commands {
		if !strings.Contains(out.String(), "| "+r.title+" |") {
			t.Errorf("%s is missing from\n%s", r.job, &out)
		}
	}
}

func TestBoardIsAsDescribed(t *testing.T) {
	const size = 2000
	var closed, blocked, found int
	for _, r := range generateRecords(newWriter(1), size) {
		if !r.Closed.IsZero() {
			closed++
		}
		if strings.Contains(r.Title+r.Body, searchWord) {
			found++
		}
		blocked += len(r.Links)
	}
	if closed != size/2 || blocked < size*27/100 || blocked > size*33/100 || found < size/20 || found > size/5 {
		t.Errorf("of %d issues, %d are closed, %d blocked and %d found by the search", size, closed, blocked, found)
	}
}
