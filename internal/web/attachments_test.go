package web

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"testing"

	"github.com/git-kata/kata/internal/ops"
)

func (s *site) uploadFile(ref, name, content string) pageResponse {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	must(must(form.CreateFormFile("file", name)).Write([]byte(content)))
	_ = form.Close()
	r := must(http.NewRequestWithContext(s.Context(), http.MethodPost, s.URL()+"issues/"+ref+"/attach", &body))
	r.Header = http.Header{"Content-Type": {form.FormDataContentType()}, "Origin": {"http://" + r.Host}}
	return s.sendRequest(r)
}

func TestOnlyRasterImagesAreDisplayed(t *testing.T) {
	s := newSite(t)
	id := s.createIssue(ops.Create{Title: "Crash"})
	for _, c := range []struct{ name, content, expectedType, expectedDisposition string }{
		{"shot.png", "\x89PNG\r\n\x1a\n", "image/png", "inline; filename=shot.png"},
		{"fake.png", "<html><script>x()</script>", "application/octet-stream", "attachment; filename=fake.png"},
		{"logo.svg", `<svg xmlns="http://www.w3.org/2000/svg" onload="x()"/>`, "application/octet-stream", "attachment; filename=logo.svg"},
	} {
		s.uploadFile(id, c.name, c.content).expectStatus(http.StatusSeeOther)
		actual := s.getPage("issues/" + id + "/attachment?name=" + c.name).expectText(c.content).header
		if actual.Get("Content-Type") != c.expectedType || actual.Get("Content-Disposition") != c.expectedDisposition {
			t.Errorf("%s has the headers %v", c.name, actual)
		}
	}
	s.uploadFile(id, "<b>.log", "text").expectStatus(http.StatusSeeOther)
	s.uploadFile(id, "shot.png", "other content").expectStatus(http.StatusConflict)
	s.getPage("issues/"+id).selectBetween(`id="attachments"`, "</section>").expectCount("<img", 1).expectText("&lt;b&gt;.log")
	s.postForm("issues/"+id+"/detach", "name", "shot.png").expectStatus(http.StatusSeeOther)
	s.getPage("issues/" + id + "/attachment?name=shot.png").expectStatus(http.StatusNotFound)
}
