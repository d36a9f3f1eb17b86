package web

import (
	"html/template"
	"net/http"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
)

func TestUnauthorizedRequestsAreRejected(t *testing.T) {
	s := newSite(t)
	id := s.createIssue(ops.Create{Title: "A private title"})
	tip := s.repo.Git("rev-parse", "refs/kata/board")
	token := func(other string) func(*http.Request) {
		return func(r *http.Request) { r.URL.Path = strings.Replace(r.URL.Path, s.getBasePath(), other, 1) }
	}
	origin := func(other string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set("Origin", other) }
	}
	for name, alter := range map[string]func(*http.Request){
		"no token":       token(""),
		"a short token":  token(s.getBasePath()[:20]),
		"a long token":   token(s.getBasePath() + "x"),
		"another site":   origin("https://example.com"),
		"another port":   origin("http://127.0.0.1:1"),
		"a hidden owner": origin("null"),
		"another host": func(r *http.Request) {
			r.Host = "localhost.example.com"
			r.Header.Set("Origin", "http://"+r.Host)
		},
		"a frame in another site": func(r *http.Request) {
			r.Header = http.Header{"Sec-Fetch-Site": {"same-site"}, "Sec-Fetch-Dest": {"iframe"}, "Content-Type": r.Header["Content-Type"]}
		},
	} {
		for _, r := range []*http.Request{
			s.newGetRequest(""), s.newGetRequest("issues/" + id), s.newGetRequest("changes"), s.newGetRequest("drafts"), s.newGetRequest("static/app.js"),
			s.newPostRequest("issues", "title", "Planted"), s.newPostRequest("issues/"+id+"/comment", "text", "Planted"),
		} {
			alter(r)
			if actual := s.sendRequest(r).expectNoText("private", "project", s.token); actual.status != http.StatusForbidden {
				t.Errorf("%s %s with %s: status %d", r.Method, r.URL.Path, name, actual.status)
			}
		}
	}
	s.getPage("issues/" + id + "/close?reason=wontfix&text=Not+by+a+link").expectStatus(http.StatusNotFound)
	if s.repo.Git("rev-parse", "refs/kata/board") != tip {
		t.Error("the board changed")
	}
}

func TestForwardedAndLinkedURLsAreAccepted(t *testing.T) {
	s := newSite(t)
	if !strings.HasPrefix(s.URL(), "http://127.0.0.1:") {
		t.Errorf("listening at %s", s.URL())
	}
	forwarded, clicked, trimmed := s.newGetRequest(""), s.newGetRequest(""), s.newGetRequest("")
	forwarded.Host = "localhost:8000"
	clicked.Header = http.Header{"Sec-Fetch-Site": {"cross-site"}, "Sec-Fetch-Dest": {"document"}}
	trimmed.URL.Path = s.getBasePath()
	s.sendRequest(forwarded).expectStatus(http.StatusOK)
	s.sendRequest(trimmed).expectStatus(http.StatusSeeOther)
	h := s.sendRequest(clicked).expectStatus(http.StatusOK).header
	if csp := h.Get("Content-Security-Policy"); !strings.Contains(csp, "default-src 'none'") || strings.Contains(csp, "unsafe") {
		t.Errorf("policy %q", csp)
	}
	if h.Get("Set-Cookie") != "" || h.Get("Referrer-Policy") != "same-origin" {
		t.Errorf("the token could leave by these headers: %v", h)
	}
}

func TestEveryFieldIsEscaped(t *testing.T) {
	s := newSite(t)
	const text = `"><script>x()</script>` + "\x1b[2J\u202eevil"
	ctx, agent := t.Context(), s.board.WithActor(text)
	parent := s.createIssue(ops.Create{Title: text})
	id := must(agent.ApplyOne(ctx, &ops.Create{
		Title: text, Body: text + "\n\n&#x202e;", Owner: text, Links: ops.Links{Parent: parent},
		Metadata: map[string]events.Value{"note": events.Text(text), issue.BranchKey: events.Text(text)},
	})).ShortID
	must(ops.Run(ctx, agent, &ops.Comment{Ref: id, Body: text}))
	must(ops.Run(ctx, agent, &ops.Ask{Target: ops.Target{Ref: id}, Text: text}))
	must(agent.ApplyOne(ctx, &ops.SetMetadata{Target: ops.Target{Ref: parent}, Values: map[string]events.Value{issue.AttentionKey: events.Text(text)}}))
	closed := s.createIssue(ops.Create{Title: text, ForceNew: true})
	s.postForm("issues/"+closed+"/close", "reason", "done", "text", text, "pr", "javascript:x()", "test", text).expectStatus(http.StatusSeeOther)
	query := template.URLQueryEscaper(text)
	for _, path := range []string{
		"", "board", "issues", "issues/" + id, "issues/" + parent, "issues/" + closed, "plans/" + parent, "issues/" + id + "/edit",
		"issues?q=" + query, "board?owner=" + query, "new?parent=" + query,
	} {
		s.getPage(path).expectStatus(http.StatusOK).expectText(`&lt;script&gt;x()&lt;/script&gt;\x1b[2J\u202eevil`).expectNoText("<script>", "\x1b", "\u202e", `href="javascript`)
	}
}

func TestMarkdownIsInert(t *testing.T) {
	m := newMarkdown()
	for source, expected := range map[string]string{
		"**bold** and `code`":                   "<strong>bold</strong> and <code>code</code>",
		"__init__.py, a.__b__() and _c_":        "__init__.py, a.__b__() and <em>c</em>",
		"- [x] done":                            `type="checkbox"`,
		"a|b\n-|-:\n1|2":                        `<td align="right">2</td>`,
		"<div onclick=x()>\nVec<T>":             "&lt;div onclick=x()&gt;<br>\nVec&lt;T&gt;",
		"![shot](https://example.com/a)":        `<a href="https://example.com/a" target="_blank" rel="noreferrer">[image] shot</a>`,
		"see https://example.com/?a=1&b=2":      `<a href="https://example.com/?a=1&amp;b=2" target="_blank" rel="noreferrer">https://example.com/?a=1&amp;b=2</a>`,
		"[x](javascript:x())":                   `<a title="javascript:x()">x</a>`,
		"<JaVaScRiPt:x()>":                      `<a title="JaVaScRiPt:x()">`,
		"[x](//example.com) [y](../new)":        `<a title="//example.com">x</a> <a title="../new">y</a>`,
		`[x](<https://example.com/"a=b>)`:       `href="https://example.com/&#34;a=b"`,
		strings.Repeat("<b>", maxMarkdownBytes): "&lt;b&gt;",
	} {
		if actual := string(must(m.renderHTML(source))); !strings.Contains(actual, expected) || strings.Contains(actual, "<img") {
			t.Errorf("%.40q gives %.200q, expected %q in it", source, actual, expected)
		}
	}
}
