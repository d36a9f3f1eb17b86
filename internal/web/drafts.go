package web

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"net/http"

	"github.com/git-kata/kata/internal/forms"
)

func writeJSON[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, value, jsontext.AllowInvalidUTF8(true)) // It fails only if the client has gone.
}

func (s *Server) listDrafts(w http.ResponseWriter, _ *http.Request) { writeJSON(w, s.drafts.List()) }

func (s *Server) saveDraft(w http.ResponseWriter, r *http.Request) {
	var draft forms.Draft
	err := json.UnmarshalRead(http.MaxBytesReader(w, r.Body, maxFormBytes), &draft, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = s.drafts.Save(draft)
	}
	if err != nil {
		http.Error(w, "the draft cannot be stored: "+err.Error(), http.StatusBadRequest)
	}
}
