package web

import (
	"io"
	"net/http"

	"github.com/git-kata/kata/internal/agentlog"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/sanitize"
)

// maxOutputLines bounds the end of a log that a page displays.
const maxOutputLines = 200

func (s *Server) hasOutput(uid events.UID) bool {
	_, found := agentlog.Find(s.board.CommonDir(), uid)
	return found
}

// serveOutput sends the end of the log of the latest agent on an issue, given by its uid.
func (s *Server) serveOutput(w http.ResponseWriter, r *http.Request) {
	uid, isValid := events.ParseUID(r.PathValue("ref"))
	lineCount, err := parseNumber(r, "lines", maxOutputLines, 1, maxOutputLines)
	log, found := agentlog.Find(s.board.CommonDir(), uid)
	if !isValid || !found || err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, sanitize.Block(log.ReadTail(lineCount)))
}
