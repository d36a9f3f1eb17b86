// Package web is the dashboard: pages over package board, served to this machine alone.
package web

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"html/template"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/forms"
	"github.com/git-kata/kata/internal/wait"
)

//go:embed static templates
var files embed.FS

// Server is one run of the dashboard, with a token of its own.
type Server struct {
	// board is for reading, and never waits for a remote.
	board, writer *board.Board
	listener      net.Listener
	token         string
	pages         *template.Template
	feed          feed
	drafts        forms.DraftStore
}

// Listen takes a port on the loopback address; zero is any that is free.
func Listen(b *board.Board, port uint16) (*Server, error) {
	s := &Server{board: b.WithSync(false), writer: b, token: strings.ToLower(rand.Text()), feed: feed{changed: make(chan struct{})}}
	s.drafts = forms.NewDraftStore(b.CommonDir(), "ui "+b.Actor().Address())
	var err error
	if s.pages, err = template.New("").Funcs(s.newTemplateFuncs()).ParseFS(files, "templates/*.html"); err != nil {
		return nil, err
	}
	if s.listener, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(int(port))); err != nil {
		return nil, failure.Unavailable.New("%w; pick another --port, or leave it out for any that is free", err)
	}
	return s, nil
}

// URL is the dashboard's address. Whoever on this machine knows it can read and change the board.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() + s.getBasePath() + "/" }

// getBasePath starts every path.
func (s *Server) getBasePath() string { return "/" + s.token }

// Serve answers requests until ctx ends, and then finishes those under way.
func (s *Server) Serve(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	server := &http.Server{
		Handler:           guardRequests(s.token, s.newRouter()),
		ReadHeaderTimeout: 10 * time.Second,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	group.Go(func() error { return server.Serve(s.listener) })
	group.Go(func() error {
		wait.Watch(ctx, s.writer, s.feed.incrementVersion, s.feed.setFetchError)
		// Shutdown would wait five seconds for a connection that a browser has opened ahead of need.
		timeout, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = server.Shutdown(timeout)
		return nil
	})
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) newRouter() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", s.handlePage("overview", s.loadOverview))
	mux.Handle("GET /board", s.handlePage("board", s.loadBoard))
	mux.Handle("GET /issues", s.handlePage("issues", s.loadList))
	mux.Handle("GET /issues/{ref}", s.handlePage("issues", s.loadIssue))
	mux.Handle("GET /issues/{ref}/edit", s.handlePage("issues", s.loadEditForm))
	mux.Handle("GET /issues/{ref}/review", s.handlePage("issues", s.loadReview))
	mux.Handle("GET /plans", s.handlePage("plans", s.loadPlans))
	mux.Handle("GET /plans/{ref}", s.handlePage("plans", s.loadPlan))
	mux.Handle("GET /report", s.handlePage("report", s.loadReport))
	mux.Handle("GET /trends", s.handlePage("trends", s.loadTrends))
	mux.Handle("GET /new", s.handlePage("", loadCreateForm))
	mux.Handle("GET /", s.handlePage("", loadNotFound))
	mux.Handle("GET /changes", &s.feed)
	mux.HandleFunc("GET /static/{name}", serveStatic)
	mux.HandleFunc("GET /issues/{ref}/attachment", s.serveAttachment)
	mux.HandleFunc("GET /issues/{ref}/output", s.serveOutput)
	mux.HandleFunc("GET /suggestions", s.listSuggestions)
	mux.HandleFunc("GET /drafts", s.listDrafts)
	mux.HandleFunc("POST /drafts", s.saveDraft)

	mux.Handle("POST /issues", s.handleAction(s.createIssue))
	mux.Handle("POST /bulk", s.handleAction(s.applyBulkEdit))
	mux.Handle("POST /undo", s.handleAction(s.undoCommit))
	mux.Handle("POST /queries", s.handleAction(s.saveQuery))
	for name, perform := range map[string]func(submission) (actionResult, error){
		"edit": s.editIssue, "comment": s.addComment, "respond": s.respondToPrompt, "resolve": s.resolveConflict, "verdict": s.submitVerdict,
		"close": s.closeIssue, "reopen": s.reopenIssue, "release": s.releaseClaim, "hold": s.setHold, "resume": s.clearHold,
		"attach": s.attachFiles, "detach": s.detachFile,
	} {
		mux.Handle("POST /issues/{ref}/"+name, s.handleAction(perform))
	}
	return mux
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	// The token is in the path, so another build's files have other addresses.
	w.Header().Set("Cache-Control", "private, max-age=86400, immutable")
	if strings.HasSuffix(r.PathValue("name"), ".js") {
		// A module must have this type, and Windows' registry may name another.
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	}
	http.ServeFileFS(w, r, files, "static/"+r.PathValue("name"))
}
