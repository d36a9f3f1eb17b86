package main

import (
	"context"
	"fmt"
	"regexp"

	"github.com/git-kata/kata/internal/gitstore"
)

// runFsck retries after a failure, since maintenance may have packed an object from under it, and real damage stays.
func (s *testbed) runFsck(ctx context.Context, dir string) (err error) {
	for range 3 {
		if _, err = s.runProgram(ctx, dir, "git", "fsck", "--strict", "--full", "--no-dangling"); err == nil {
			break
		}
	}
	return err
}

// verifyRepositories syncs once more, and checks every repository and every write.
func (s *testbed) verifyRepositories(ctx context.Context, l *report) error {
	if err := s.syncAll(ctx); err != nil {
		return err
	}
	trees := map[string]bool{}
	for _, dir := range append([]string{s.remote}, s.clones...) {
		if err := s.runFsck(ctx, dir); err != nil {
			return err
		}
		if _, err := s.runProgram(ctx, dir, s.kata, "doctor"); err != nil {
			return err
		}
		tree, err := s.runProgram(ctx, dir, "git", "rev-parse", gitstore.BoardRef+"^{tree}")
		if err != nil {
			return err
		}
		trees[tree] = true
	}
	if len(trees) != 1 {
		return fmt.Errorf("the boards differ after a sync: %v", trees)
	}
	found, err := s.countTokenEvents(ctx)
	if err != nil {
		return err
	}
	return l.checkWrites(found)
}

// eventCounts is how many events of each type carry a token.
type eventCounts struct{ created, commented, updated int }

// countTokenEvents reads the remote's events with git alone, so that the check is independent of kata.
func (s *testbed) countTokenEvents(ctx context.Context) (map[string]eventCounts, error) {
	text, err := s.runProgram(ctx, s.remote, "git", "grep", "-h", "-E", `^(type:| *(title|body): )`, gitstore.BoardRef, "--", "*/events-*")
	if err != nil {
		return nil, err
	}
	found := map[string]eventCounts{}
	for _, m := range regexp.MustCompile(`type: issue\.(\w+)\n *\w+: "?(token-\d+-\d+)`).FindAllStringSubmatch(text, -1) {
		t := found[m[2]]
		switch m[1] {
		case "created":
			t.created++
		case "commented":
			t.commented++
		case "updated":
			t.updated++
		}
		found[m[2]] = t
	}
	return found, nil
}

// checkWrites expects an acknowledged write exactly once, and a killed one once or not at all.
func (l *report) checkWrites(found map[string]eventCounts) error {
	complete := map[string]eventCounts{"create": {created: 1}, "comment": {commented: 1}, "edit": {commented: 1, updated: 1}}
	for _, w := range l.writes {
		switch actual := found[w.token]; {
		case actual == complete[w.action] && !w.acknowledged:
			l.committedAfterKill++
		case actual == complete[w.action], actual == eventCounts{} && !w.acknowledged:
		default:
			return fmt.Errorf("the %s of %s (acknowledged: %t) left the events %+v", w.action, w.token, w.acknowledged, actual)
		}
	}
	return nil
}
