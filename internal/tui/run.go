// Package tui is kata's terminal UI. It shows what internal/board answers and
// hands keys back to it, with no rules of its own.
package tui

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/wait"
)

// Terminal is where the UI runs.
type Terminal struct {
	In       io.Reader
	Out      io.Writer
	Env      []string
	Warnings WarningWriter
}

// WarningWriter redirects a command's stderr notes to the footer, since they would corrupt the screen.
type WarningWriter chan string

// Write never blocks: a note is dropped if the channel is full.
func (n WarningWriter) Write(text []byte) (int, error) {
	select {
	case n <- strings.TrimSpace(string(text)):
	default:
	}
	return len(text), nil
}

// Run shows the board until the user quits or ctx ends.
func Run(ctx context.Context, b *board.Board, term Terminal) error {
	ctx, stop := context.WithCancel(ctx)
	m := newModel(ctx, b)
	program := tea.NewProgram(m, tea.WithContext(ctx), tea.WithInput(term.In), tea.WithOutput(term.Out), tea.WithEnvironment(term.Env), tea.WithFPS(120))
	var background sync.WaitGroup
	background.Go(func() {
		wait.Watch(ctx, b, func() { program.Send(changed{}) }, func(err error) { program.Send(fetched{err}) })
	})
	background.Go(func() {
		outputTicks, ageTicks := time.Tick(time.Second), time.Tick(30*time.Second)
		for ctx.Err() == nil {
			select {
			case text := <-term.Warnings:
				program.Send(statusMessage{text: text, style: yellow})
			case <-outputTicks:
				program.Send(outputTick{})
			case <-ageTicks:
				program.Send(changed{}) // Ages and schedules move on without a write.
			case <-ctx.Done():
			}
		}
	})
	_, err := program.Run()
	m.saveOpenForm()
	interrupted := ctx.Err() != nil || errors.Is(err, tea.ErrInterrupted)
	stop()
	background.Wait()
	m.busy.Lock() // The caller closes the board, so nothing may still be using it.
	if interrupted {
		return nil
	}
	return err
}
