package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"time"
)

// A dashboard does what the page's script does: it loads the page again at each server-sent event.
type dashboard struct {
	cmd     *exec.Cmd
	address string
	events  io.Closer
	lines   *bufio.Scanner
}

func openDashboard(b *board) screen { return startDashboard(b) }

func startDashboard(b *board) *dashboard {
	d := &dashboard{cmd: b.newCommand(b.kata, "ui", "--json")}
	out, err := d.cmd.StdoutPipe()
	if b.checkError(err) && b.checkError(d.cmd.Start()) {
		var started struct{ URL string }
		b.checkError(json.NewDecoder(out).Decode(&started))
		d.address = started.URL
	}
	return d
}

func (d *dashboard) waitForText(text string) error {
	for {
		if d.lines != nil {
			if err := d.nextEvent(); err != nil {
				return err
			}
		}
		page, err := d.loadPage("")
		if err == nil && d.lines == nil {
			err = d.openEventStream()
		}
		if err != nil || strings.Contains(page, text) {
			return err
		}
	}
}

func (d *dashboard) loadPage(path string) (string, error) {
	return readResponse(http.Get(d.address + path))
}

// postForm sends a form as the page's script does.
func (d *dashboard) postForm(path string, form url.Values) error {
	request, err := http.NewRequest(http.MethodPost, d.address+path, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Accept": {"text/plain"}, "Content-Type": {"application/x-www-form-urlencoded"}, "Origin": {"http://" + request.Host}}
	_, err = readResponse(http.DefaultClient.Do(request))
	return err
}

func readResponse(response *http.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %.200s", response.Request.URL.Path, response.Status, text)
	}
	return string(text), err
}

// openEventStream opens the stream, and takes its first event, which announces no change.
func (d *dashboard) openEventStream() error {
	response, err := http.Get(d.address + "changes") //nolint:bodyclose // close does it
	if err != nil {
		return err
	}
	d.events, d.lines = response.Body, bufio.NewScanner(response.Body)
	return d.nextEvent()
}

func (d *dashboard) nextEvent() error {
	for d.lines.Scan() {
		if strings.HasPrefix(d.lines.Text(), "data:") {
			return nil
		}
	}
	return errors.Join(io.ErrUnexpectedEOF, d.lines.Err())
}

func (d *dashboard) stopProgram() {
	killProcess(d.cmd)
	if d.events != nil {
		_ = d.events.Close()
	}
}

func measureSlowestPage(b *board) (slowest result) {
	d := startDashboard(b)
	defer d.stopProgram()
	for _, path := range []string{"board", "issues", "issues?q=" + searchWord, "issues/" + b.anyID(), "plans", "trends"} {
		page := b.byClock().sampleMedian(min(b.runs, 9), func(int) sample {
			start := time.Now()
			_, err := d.loadPage(path)
			b.checkError(err)
			return time.Since(start)
		})
		slowest = maxResult(slowest, page)
	}
	return slowest
}

func measureSlowestAction(b *board) (slowest result) {
	d := startDashboard(b)
	defer d.stopProgram()
	const closeNew = "close {new} --wontfix --message {text}"
	for _, action := range []struct {
		path string
		like script
	}{
		{"issues", "create"},
		{"issues/{new}/comment", "comment {new}"},
		{"issues/{new}/close", closeNew},
		{"issues/{new}/reopen", closeNew + "; reopen {new}"},
	} {
		slowest = maxResult(slowest, b.byClock().sampleMedian(min(b.runs, 9), func(int) sample {
			_, names := b.prepareScript(action.like)
			form := url.Values{"title": {b.text.generateTitle()}, "text": {b.generateComment()}, "reason": {"wontfix"}}
			start := time.Now()
			b.checkError(d.postForm(names.Replace(action.path), form))
			return time.Since(start)
		}))
	}
	return slowest
}

func maxResult(a, b result) result {
	if a.value > b.value {
		return a
	}
	return b
}
