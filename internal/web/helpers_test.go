package web

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/katatest"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// site is a running dashboard over a new repository, used by the actor reviewer.
type site struct {
	*testing.T
	*Server
	repo *katatest.Repo
}

func newSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	return startSite(t, katatest.NewRepo(t), false)
}

func startSite(t *testing.T, repo *katatest.Repo, sync bool) *site {
	b := must(board.Open(board.Options{Dir: repo.Dir, Env: repo.Env, Actor: "reviewer", Sync: sync}))
	server := must(Listen(b, 0))
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- server.Serve(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-served; err != nil {
			t.Errorf("serving: %v", err)
		}
		_ = b.Close()
	})
	return &site{t, server, repo}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// createIssue makes an issue, and returns its short id.
func (s *site) createIssue(req ops.Create) string {
	return must(s.board.ApplyOne(s.Context(), &req)).ShortID
}

func (s *site) getIssue(ref string) storage.Item { return must(view.Get(s.Context(), s.board, ref)) }

type pageResponse struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

func (s *site) sendRequest(r *http.Request) pageResponse {
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		s.Fatal(err)
	}
	defer response.Body.Close()
	return pageResponse{s.T, response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

func (s *site) newGetRequest(path string) *http.Request {
	return must(http.NewRequestWithContext(s.Context(), http.MethodGet, s.URL()+path, nil))
}

// newPostRequest is what a browser sends for one of the dashboard's forms. The fields are names and values in turn.
func (s *site) newPostRequest(path string, fields ...string) *http.Request {
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	r := must(http.NewRequestWithContext(s.Context(), http.MethodPost, s.URL()+path, strings.NewReader(form.Encode())))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	r.Header.Set("Origin", "http://"+r.Host)
	return r
}

func (s *site) getPage(path string) pageResponse { return s.sendRequest(s.newGetRequest(path)) }

func (s *site) postForm(path string, fields ...string) pageResponse {
	return s.sendRequest(s.newPostRequest(path, fields...))
}

func (r pageResponse) expectStatus(status int) pageResponse {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("status %d, expected %d:\n%s", r.status, status, r.body)
	}
	return r
}

func (r pageResponse) expectText(texts ...string) pageResponse {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.body, text) {
			r.t.Errorf("no %q in:\n%.6000s", text, r.body)
		}
	}
	return r
}

func (r pageResponse) expectNoText(texts ...string) pageResponse {
	r.t.Helper()
	for _, text := range texts {
		if i := strings.Index(r.body, text); i >= 0 {
			r.t.Errorf("%q is in: %.300s", text, r.body[max(i-100, 0):])
		}
	}
	return r
}

func (r pageResponse) expectCount(text string, expected int) pageResponse {
	r.t.Helper()
	if n := strings.Count(r.body, text); n != expected {
		r.t.Errorf("%d of %q, expected %d", n, text, expected)
	}
	return r
}

// selectBetween narrows the body to what lies from one text to the next.
func (r pageResponse) selectBetween(from, to string) pageResponse {
	r.t.Helper()
	r.expectText(from)
	_, r.body, _ = strings.Cut(r.body, from)
	r.body, _, _ = strings.Cut(r.body, to)
	return r
}
