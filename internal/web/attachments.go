package web

import (
	"mime"
	"net/http"
	"net/url"
	"slices"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/view"
)

// isRasterImage reports whether a media type is one that a browser displays and that cannot contain a script.
func isRasterImage(mediaType string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType)
}

// getAttachmentURL includes the content's id, so that a replaced image gets a new URL.
func (s *Server) getAttachmentURL(shortID string, a issue.Attachment) string {
	return s.issuePath(shortID) + "/attachment?" + url.Values{"name": {a.Name}, "file": {string(a.File)}}.Encode()
}

// serveAttachment displays a raster image, and offers anything else as a download. The stored media type is not trusted.
func (s *Server) serveAttachment(w http.ResponseWriter, r *http.Request) {
	attachment, err := view.ReadAttachment(r.Context(), s.board, r.PathValue("ref"), r.FormValue("name"))
	if err != nil {
		shown, status := newErrorScreen(err)
		s.renderPage(w, status, s.newFrame(r, ""), shown)
		return
	}
	mediaType, disposition := http.DetectContentType(attachment.Content), "inline"
	if !isRasterImage(mediaType) {
		mediaType, disposition = "application/octet-stream", "attachment"
	}
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": attachment.Name}))
	w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	_, _ = w.Write(attachment.Content)
}

func (s *Server) attachFiles(f submission) (actionResult, error) {
	operation := &ops.Attach{Target: f.newTarget()}
	if f.request.MultipartForm == nil || len(f.request.MultipartForm.File["file"]) == 0 {
		return actionResult{}, failure.Validation.New("no file is chosen; choose one")
	}
	for _, header := range f.request.MultipartForm.File["file"] {
		content, err := header.Open()
		if err != nil {
			return actionResult{}, err
		}
		file, err := ops.ReadFile(header.Filename, content)
		if _ = content.Close(); err != nil {
			return actionResult{}, err
		}
		operation.Files = append(operation.Files, file)
	}
	return s.applyOperations(f, "Attached to", operation)
}

func (s *Server) detachFile(f submission) (actionResult, error) {
	return s.applyOperations(f, "Removed an attachment from", &ops.Detach{Target: f.newTarget(), Name: f.values["name"]})
}
