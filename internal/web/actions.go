package web

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/forms"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
)

// maxFormBytes leaves room for the longest text, before and after an edit, with every byte escaped.
const maxFormBytes = 7 * issue.MaxText

const maxUploadBytes = 5*issue.MaxAttachmentSize + 1<<20

// submission is a posted form.
type submission struct {
	ctx     context.Context
	request *http.Request
	// ref is the issue in the URL, if any, and key the form's idempotency key.
	ref, key string
	// values has the first value of each field, without the carriage returns that browsers add.
	values map[string]string
}

func (f submission) newTarget() ops.Target { return ops.Target{Ref: f.ref} }

// actionResult is the response to an accepted form.
type actionResult struct {
	message, location string
	// undoCommit, if set, is offered for undo.
	undoCommit string
}

// handleAction serves a form. The page's script asks for a line of text; a browser without it is redirected.
func (s *Server) handleAction(perform func(submission) (actionResult, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var result actionResult
		form, err := readSubmission(w, r)
		if err == nil {
			result, err = perform(form)
		}
		switch isScripted := r.Header.Get("Accept") == "text/plain"; {
		case err != nil && isScripted:
			_, status := newErrorScreen(err)
			w.Header().Set("Kata-Code", failure.Of(err).Code)
			http.Error(w, sanitize.Block(forms.ExplainError(err)), status)
		case err != nil:
			shown, status := newErrorScreen(err)
			s.renderPage(w, status, s.newFrame(r, ""), shown)
		case isScripted:
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			w.Header().Set("Location", result.location)
			w.Header().Set("Kata-Undo", result.undoCommit)
			_, _ = io.WriteString(w, sanitize.Block(result.message))
		default:
			http.Redirect(w, r, result.location, http.StatusSeeOther)
		}
	}
}

func readSubmission(w http.ResponseWriter, r *http.Request) (submission, error) {
	limit, advice := int64(maxFormBytes), "keep each text under 1 MiB"
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		limit, advice = maxUploadBytes, "attach at most 10 MiB in each file, and 50 MiB at a time"
	}
	r.Body = http.MaxBytesReader(w, r.Body, limit)
	err := r.ParseForm()
	if err == nil {
		err = r.ParseMultipartForm(limit)
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return submission{}, failure.Validation.New("the form cannot be read: %w; %s", err, advice)
	}
	form := submission{r.Context(), r, r.PathValue("ref"), r.PostForm.Get("key"), map[string]string{}}
	for name := range r.PostForm {
		form.values[name] = strings.ReplaceAll(r.PostForm.Get(name), "\r\n", "\n")
	}
	return form, nil
}

// applyOperations commits operations on one issue. The result's message is verb and the issue's id.
func (s *Server) applyOperations(f submission, verb string, operations ...storage.Operation) (actionResult, error) {
	result, err := s.writer.Apply(f.ctx, operations...)
	if err != nil {
		return actionResult{}, err
	}
	id := result.Outcomes[0].ShortID
	response := actionResult{message: verb + " " + id, location: s.issuePath(id)}
	switch operations[0].(type) {
	case *forms.Edit, *ops.Close, *ops.Reopen, *ops.Detach:
		response.undoCommit = string(result.Commit)
	}
	return response, nil
}

func (s *Server) createIssue(f submission) (actionResult, error) {
	create, err := forms.NewCreate(f.values, f.key)
	if err != nil {
		return actionResult{}, err
	}
	return s.applyOperations(f, "Created", create)
}

func (s *Server) editIssue(f submission) (actionResult, error) {
	edit := &forms.Edit{Ref: f.ref, Values: f.values, Base: map[string]string{}}
	for name := range f.values {
		edit.Base[name] = f.values["base."+name]
	}
	return s.applyOperations(f, "Saved", edit)
}

// addComment also takes the text of another form that can no longer be sent, such as a review.
func (s *Server) addComment(f submission) (actionResult, error) {
	body := f.values["text"]
	if comments := forms.ParseLineComments(f.values); comments != nil {
		body = forms.FormatReview(body, comments, nil)
	}
	return s.applyOperations(f, "Commented on", &ops.Comment{Ref: f.ref, Body: body, Key: f.key, ReplyTo: f.values["reply-to"], Force: f.values["reply-to"] != ""})
}

func (s *Server) respondToPrompt(f submission) (actionResult, error) {
	response := &forms.Response{Ref: f.ref, Text: f.values["text"], Prompt: forms.Prompt(f.values["prompt"]), Key: f.key}
	result, err := s.applyOperations(f, "", response)
	result.message = response.Summary + result.message
	return result, err
}

func (s *Server) resolveConflict(f submission) (actionResult, error) {
	return s.applyOperations(f, "Resolved a conflict on", &ops.ResolveConflict{
		Target: f.newTarget(), Field: events.Field(f.values["field"]), Loser: events.UID(f.values["loser"]), Take: f.request.PostForm.Has("take"),
	})
}

// closeIssue takes the evidence fields of the chosen reason, and ignores those of another.
func (s *Server) closeIssue(f submission) (actionResult, error) {
	rule, err := issue.ParseReason(f.values["reason"])
	if err != nil {
		return actionResult{}, err
	}
	operation := &ops.Close{Target: f.newTarget(), Reason: rule.Reason, Message: f.values["text"], MustBeOpen: true, Key: f.key}
	operation.AllowDirty = f.values["dirty"] == "yes"
	for _, kind := range rule.Needs {
		if value := strings.TrimSpace(f.values[string(kind)]); value != "" {
			operation.Evidence = append(operation.Evidence, events.Evidence{Type: kind, Value: value})
		}
	}
	return s.applyOperations(f, "Closed", operation)
}

func (s *Server) reopenIssue(f submission) (actionResult, error) {
	operations := []storage.Operation{&ops.Reopen{Target: f.newTarget()}}
	if text := strings.TrimSpace(f.values["text"]); text != "" {
		operations = append(operations, &ops.Comment{Ref: f.ref, Body: text, Key: f.key})
	}
	return s.applyOperations(f, "Reopened", operations...)
}

// releaseClaim removes the displayed owner, and not one who has claimed the issue since.
func (s *Server) releaseClaim(f submission) (actionResult, error) {
	return s.applyOperations(f, "Released", &ops.Unassign{Target: f.newTarget(), ExpectedOwner: f.values["owner"]})
}

func (s *Server) setHold(f submission) (actionResult, error) {
	return s.applyOperations(f, "Put a hold on", &ops.Hold{Target: f.newTarget(), Reason: f.values["text"]})
}

func (s *Server) clearHold(f submission) (actionResult, error) {
	return s.applyOperations(f, "Cleared the hold on", &ops.ClearHold{Target: f.newTarget()})
}
