package main

import (
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/creack/pty"
)

// A screen is a running front end.
type screen interface {
	// waitForText returns once text has been shown.
	waitForText(text string) error
	stopProgram()
}

// screenTimeout is how long a front end has to show something.
const screenTimeout = 20 * time.Second

// raiseAlarm puts an issue at the top of every screen with a message, which it
// returns. A terminal redraws only the cells that change, so one message has no
// character in common with the next.
func (b *board) raiseAlarm() string {
	b.serial++
	// No message comes twice, since a timeline on the screen still shows the earlier ones.
	message := strconv.Itoa(73940582 + b.serial)
	if b.serial%2 == 0 {
		message = strings.Map(func(digit rune) rune { return digit - '0' + 'Q' }, message)
	}
	b.runKata("meta", "set", b.ids[1], "work.attention", "stuck", "work.attention_msg", message)
	return message
}

func firstScreen(open func(*board) screen) func(*board, job) result {
	return onlyKata(func(b *board) result {
		message := b.raiseAlarm()
		b.runJob(listJob, "")
		return b.byClock().sampleMedian(min(b.runs, 9), func(int) sample {
			start := time.Now()
			s := open(b)
			defer s.stopProgram()
			return b.timeUntilShown(s, message, start)
		})
	})
}

func screenUpdate(open func(*board) screen) func(*board, job) result {
	return onlyKata(func(b *board) result {
		message := b.raiseAlarm()
		s := open(b)
		defer s.stopProgram()
		b.timeUntilShown(s, message, time.Now())
		return b.byClock().sampleMedian(min(b.runs, 15), func(int) sample {
			// The pause varies, so that it keeps no step with the screen's frames.
			time.Sleep(startupDelay + time.Duration(b.text.Int64N(int64(startupDelay))))
			message := b.raiseAlarm()
			return b.timeUntilShown(s, message, time.Now())
		})
	})
}

func (b *board) timeUntilShown(s screen, text string, since time.Time) sample {
	if !b.checkError(nil) {
		return 0
	}
	watchdog := time.AfterFunc(screenTimeout, s.stopProgram)
	defer watchdog.Stop()
	if err := s.waitForText(text); err != nil {
		b.checkError(fmt.Errorf("%q was not shown: %w", text, err))
	}
	return time.Since(since)
}

func killProcess(cmd *exec.Cmd) {
	if cmd.Process != nil && cmd.Process.Kill() == nil {
		_, _ = cmd.Process.Wait()
	}
}

type terminal struct {
	cmd *exec.Cmd
	out io.ReadCloser
}

func openTerminal(b *board) screen {
	cmd := b.newCommand(b.kata, "tui")
	out, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 160})
	b.checkError(err)
	return terminal{cmd, out}
}

func (t terminal) waitForText(text string) error {
	var shown []byte
	for buffer := make([]byte, 64<<10); !bytes.Contains(shown, []byte(text)); {
		n, err := t.out.Read(buffer)
		if shown = append(shown, buffer[:n]...); err != nil {
			return err
		}
	}
	return nil
}

func (t terminal) stopProgram() {
	killProcess(t.cmd)
	_ = t.out.Close()
}
