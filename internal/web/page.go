package web

import (
	"cmp"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/forms"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// screen is what one page shows: a template, and the data that it takes.
type screen struct {
	template, title string
	data            any
}

// redirectTemplate marks a screen whose data is a URL to redirect to.
const redirectTemplate = "redirect"

// frame is what every page has around its screen.
type frame struct {
	Title, Tab     string
	Project, Actor string
	// Alerts counts the issues that need someone.
	Alerts int
	// Version is the feed's count from before the board was read.
	Version int
	// Unreachable is why the board may be behind its remote.
	Unreachable error
	Main        template.HTML
}

// noBoard is the code of the error that every read gives until the first issue is made.
const noBoard = "project_not_initialized"

// handlePage serves the screen that load makes, under a tab of the navigation.
func (s *Server) handlePage(tab string, load func(*http.Request) (screen, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f := s.newFrame(r, tab)
		shown, err := load(r)
		status := http.StatusOK
		switch {
		case err == nil:
		case failure.Of(err).Code == noBoard:
			shown = newWelcomeScreen()
		default:
			shown, status = newErrorScreen(err)
		}
		if location, ok := shown.data.(string); ok && shown.template == redirectTemplate {
			http.Redirect(w, r, location, http.StatusSeeOther)
			return
		}
		s.renderPage(w, status, f, shown)
	}
}

func (s *Server) newFrame(r *http.Request, tab string) frame {
	f := frame{Tab: tab, Actor: s.board.Actor().Address(), Unreachable: s.feed.getFetchError()}
	f.Version, _ = s.feed.getVersion()
	o, _ := view.Overview(r.Context(), s.board, 1) // The screen reports what is wrong with the board.
	f.Project = cmp.Or(o.Project, filepath.Base(cmp.Or(s.board.WorkTree(), s.board.CommonDir())))
	f.Alerts = len(o.Alerts) + o.MoreAlerts
	return f
}

func (s *Server) renderPage(w http.ResponseWriter, status int, f frame, shown screen) {
	var main, whole strings.Builder
	err := s.pages.ExecuteTemplate(&main, shown.template, shown.data)
	f.Title, f.Main = sanitize.Cut(shown.title, 100), template.HTML(main.String())
	if err = cmp.Or(err, s.pages.ExecuteTemplate(&whole, "frame", f)); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	// Done to the whole page, this misses no field, nor a character that Markdown spells as an entity.
	_, _ = io.WriteString(w, sanitize.Block(whole.String()))
}

func newWelcomeScreen() screen { return screen{"welcome", "Welcome", nil} }

func loadCreateForm(r *http.Request) (screen, error) {
	return screen{"new", "New issue", r.FormValue("parent")}, nil
}

func loadNotFound(r *http.Request) (screen, error) {
	return screen{}, failure.NotFound.New("there is no page %q", r.URL.Path)
}

// newErrorScreen explains an error, and gives its HTTP status.
func newErrorScreen(err error) (screen, int) {
	status, title := http.StatusInternalServerError, "Something went wrong"
	switch failure.Of(err).Kind {
	case failure.Usage, failure.Validation:
		status, title = http.StatusBadRequest, "That will not work"
	case failure.NotFound:
		status, title = http.StatusNotFound, "Not found"
	case failure.Conflict, failure.Confirm:
		status, title = http.StatusConflict, "The board does not allow that"
	case failure.Unavailable:
		status, title = http.StatusServiceUnavailable, "That cannot be done just now"
	}
	return screen{"failed", title, struct{ Title, Message string }{title, forms.ExplainError(err)}}, status
}

// parseNumber reads an integer parameter from minimum to maximum; it returns fallback if the parameter is absent.
func parseNumber(r *http.Request, name string, fallback, minimum, maximum int) (int, error) {
	text := r.FormValue(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < minimum || n > maximum {
		return fallback, failure.Validation.New("the %s is %q; use a number from %d to %d", name, text, minimum, maximum)
	}
	return n, nil
}

// replaceParameter is the request's query with one number changed.
func replaceParameter(r *http.Request, name string, n int) string {
	query := r.URL.Query()
	query.Set(name, strconv.Itoa(n))
	return (&url.URL{RawQuery: query.Encode()}).String()
}
