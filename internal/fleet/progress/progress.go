// Package progress shows a run: a line for each thing that happens and, at a
// terminal, a live summary below them.
package progress

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/git-kata/kata/internal/sanitize"
)

// Tone is how a line is coloured. Its value is the colour's SGR code.
type Tone string

// The tones.
const (
	Plain  Tone = ""
	Faint  Tone = "2"
	Bad    Tone = "31"
	Good   Tone = "32"
	Urgent Tone = "33"
	Busy   Tone = "36"
)

// Screen is safe for concurrent use. It makes all text safe for a terminal.
type Screen struct {
	Out io.Writer
	// Size is nil unless Out is a terminal that can be redrawn.
	Size  func() (width, height int)
	Color bool

	mu      sync.Mutex
	summary *Summary
	// drawn is how many lines of the summary are on the terminal.
	drawn int
	// lastLines caches the logs of the summary's rows.
	lastLines map[string]cachedLine
}

func (s *Screen) colorText(tone Tone, text string) string {
	if !s.Color || tone == Plain {
		return text
	}
	return "\x1b[" + string(tone) + "m" + text + "\x1b[m"
}

// Printf writes a line that stays. Further lines of it are indented, so that none passes for an event of its own.
func (s *Screen) Printf(tone Tone, format string, args ...any) {
	text := strings.ReplaceAll(sanitize.Block(strings.TrimSpace(fmt.Sprintf(format, args...))), "\n", "\n    ")
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.summary != nil {
		s.drawFrame(s.colorText(Faint, time.Now().Format(time.TimeOnly)) + " " + s.colorText(tone, text) + "\n")
	} else {
		s.drawFrame(s.colorText(tone, text) + "\n")
	}
}

// Show sets the summary, which the caller must not change afterwards. Lines have the time while there is one.
func (s *Screen) Show(summary *Summary) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.summary, s.lastLines = summary, map[string]cachedLine{}
	s.drawFrame("")
}

// Animate keeps the summary moving until stop is called, which takes it away.
func (s *Screen) Animate() (stop func()) {
	done := make(chan struct{})
	var drawing sync.WaitGroup
	if s.Size != nil {
		drawing.Go(func() { s.redrawUntil(done) })
	}
	return func() {
		close(done)
		drawing.Wait()
		s.Show(nil)
	}
}

const frameInterval = 125 * time.Millisecond

func (s *Screen) redrawUntil(done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case <-time.After(frameInterval):
			s.mu.Lock()
			s.drawFrame("")
			s.mu.Unlock()
		}
	}
}

// drawFrame replaces the summary with a text and then the summary, in one write so that nothing flickers.
func (s *Screen) drawFrame(text string) {
	if s.Size != nil {
		var lines []string
		width, height := s.Size()
		if s.summary != nil {
			lines = s.renderSummary(s.summary, height-1, time.Now())
		}
		for _, line := range lines {
			text += ansi.Truncate(line, width-1, "…") + "\n"
		}
		text = strings.ReplaceAll(text, "\n", ansi.EraseLineRight+"\n") + ansi.EraseScreenBelow
		if s.drawn > 0 {
			text = "\r" + ansi.CursorUp(s.drawn) + text
		}
		s.drawn = len(lines)
	}
	if text != "" {
		_, _ = io.WriteString(s.Out, text)
	}
}
