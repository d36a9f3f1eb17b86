// Package dashboard_test drives the real kata ui with headless Chromium.
package dashboard_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/git-kata/kata/internal/katatest"
)

// timeout prevents a failing test from hanging.
const timeout = 2 * time.Minute

// tab is a browser's tab, and the address of the dashboard.
type tab struct {
	t    *testing.T
	ctx  context.Context
	home string
}

// startServer starts kata ui for the actor reviewer, and returns its address.
func startServer(t *testing.T, r *katatest.Repo, flags ...string) (*exec.Cmd, string) {
	t.Helper()
	cmd := r.Command(append([]string{"ui", "--json", "--as", "reviewer"}, flags...)...)
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	var printed struct{ URL string }
	if err == nil {
		err = json.NewDecoder(stdout).Decode(&printed)
	}
	if err != nil {
		t.Fatal(err)
	}
	return cmd, printed.URL
}

// startBrowser starts a browser.
func startBrowser(t *testing.T, home string) tab {
	t.Helper()
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	found := slices.IndexFunc(names, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	})
	if found < 0 {
		katatest.Skip(t, "the dashboard's browser tests need chromium on PATH")
	}
	// chromedp gives up the sandbox only for root, which Chromium refuses to run as otherwise.
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(names[found]), chromedp.UserDataDir(katatest.TempDir(t)), chromedp.DisableGPU, chromedp.WindowSize(1280, 800),
		chromedp.StartTimeout(timeout), chromedp.WSURLReadTimeout(timeout),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
	)...)
	t.Cleanup(cancel)
	return tab{t, ctx, home}.openTab()
}

// openTab opens a tab. A script's error, or anything that the content security policy refuses, fails the test.
func (b tab) openTab() tab {
	ctx, cancel := chromedp.NewContext(b.ctx)
	if err := chromedp.Do(ctx); err != nil {
		b.t.Fatal(err)
	}
	var listening sync.WaitGroup
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for m, err := range messages {
			if err == nil && m.Source != "network" {
				b.t.Errorf("the console says: %s", m.Text)
			}
		}
	})
	b.t.Cleanup(func() {
		cancel()
		listening.Wait()
	})
	return tab{b.t, ctx, b.home}
}

func (b tab) runActions(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, timeout)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// openPage opens a page, and waits until it follows the board.
func (b tab) openPage(path string) {
	b.t.Helper()
	b.runActions(chromedp.Navigate(b.home + path))
	b.waitForPage(path)
}

func (b tab) waitForPage(path string) {
	b.t.Helper()
	b.waitUntil(fmt.Sprintf(`location.href === %q && document.documentElement.dataset.live === "on"`, b.home+path))
}

// pressKeys types as a keyboard does. KeyEvent would send a key's text even after a shortcut has taken the key.
func (b tab) pressKeys(keys string) {
	b.t.Helper()
	b.waitUntilIdle()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := *events[0], *events[len(events)-1]
		down.Text = events[1].Text
		for _, event := range []input.DispatchKeyEventParams{down, up} {
			if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, event); err != nil {
				b.t.Fatal(err)
			}
		}
	}
}

// submitForm presses Ctrl+Enter.
func (b tab) submitForm() {
	b.t.Helper()
	b.waitUntilIdle()
	b.runActions(chromedp.KeyEvent("\r", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
}

// waitUntilIdle waits for any form that is on its way. The page can show a write before its form has the answer, and takes keys again.
func (b tab) waitUntilIdle() {
	b.t.Helper()
	b.waitUntil(`!document.querySelector("form[aria-busy]")`)
}

// waitUntil waits for a script's expression to be true. It outlasts a move to another page.
func (b tab) waitUntil(condition string) {
	b.t.Helper()
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		if holds {
			return
		}
		if time.Since(start) > timeout {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			b.t.Fatalf("never true: %s (%v); the page reads:\n%s", condition, err, text)
		}
	}
}

// focusElement waits for an element, and gives it the keyboard.
func (b tab) focusElement(selector string) {
	b.t.Helper()
	b.waitUntil(fmt.Sprintf(`(field => (field?.focus(), field))(document.querySelector(%q))`, selector))
}

// waitForText waits until an element shows a text.
func (b tab) waitForText(selector, text string) {
	b.t.Helper()
	b.waitUntil(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.innerText.includes(%q))`, selector, text))
}
