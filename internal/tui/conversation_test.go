package tui

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"path/filepath"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/ops"
)

func TestReplyJoinsItsThread(t *testing.T) {
	s := newSession(t)
	ref := s.createIssue(ops.Create{Title: "Crash"})
	s.applyAs("agent-a", &ops.Comment{Ref: ref, Body: "It needs one connection."})
	s.applyAs("agent-b", &ops.Comment{Ref: ref, Body: "Another subject."})
	s.pressKeys("enter", "M", "tab", "left")
	s.expectScreen("Reply to agent-a: It needs one connection.")
	s.pressKeys("tab", "Two as well.", "enter")
	s.expectScreen("│   Two as well.")
	if screen := s.View().Content; strings.Index(screen, "Two as well.") > strings.Index(screen, "Another subject.") {
		t.Error(screen)
	}
}

func TestAttachmentsAreDisplayed(t *testing.T) {
	s := newSession(t)
	s.createIssue(ops.Create{Title: "Crash"})
	picture, encoded := image.NewRGBA(image.Rect(0, 0, 1, 2)), new(bytes.Buffer)
	picture.Set(0, 0, color.RGBA{200, 0, 0, 255})
	s.notifyChange(png.Encode(encoded, picture))
	s.repo.WriteFile("a.log", "panic \x1b[2J here\n")
	s.repo.WriteFile("b.png", encoded.String())
	s.pressKeys("enter", "A", filepath.Join(s.repo.Dir, "a.log"), "enter", "A", filepath.Join(s.repo.Dir, "b.png"), "enter")
	s.pressKeys("tab", "enter")
	s.expectScreen(`panic \x1b[2J here`)
	s.pressKeys("esc", "tab", "enter")
	if screen := s.View().Content; !strings.Contains(screen, "38;2;200;0;0") {
		t.Errorf("%q", screen)
	}
}
