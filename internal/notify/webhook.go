package notify

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/sanitize"
)

// webhookTimeout limits one request, so that a server that stalls is retried.
const webhookTimeout = 10 * time.Second

// maxChatText keeps a message within what chat services accept.
const maxChatText = 3000

// NewWebhook returns a sink that posts the message's JSON, with the member text added, which is all that Slack's incoming webhooks read.
func NewWebhook(address string) (Sink, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return Sink{}, failure.Validation.New("--webhook is not an http or https URL; give one such as https://example.com/hook")
	}
	// A redirect would send the board's text to a host that the user did not name.
	client := &http.Client{Timeout: webhookTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return Sink{Name: "the webhook at " + parsed.Host, Send: func(ctx context.Context, message Message) error {
		body, err := json.Marshal(struct {
			Text  string         `json:"text"`
			Event jsontext.Value `json:",embed"`
		}{escapeMarkup(sanitize.Cut(message.Title+"\n"+message.Body, maxChatText)), message.JSON})
		if err != nil {
			return err
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Idempotency-Key", message.ID)
		response, err := client.Do(request)
		if err != nil {
			return errors.Unwrap(err) // A url.Error prints the URL, whose path is often the credential.
		}
		defer response.Body.Close()
		if response.StatusCode/100 != 2 {
			return fmt.Errorf("HTTP status %d", response.StatusCode)
		}
		return nil
	}}, nil
}

// escapeMarkup disables Slack's mentions and links, and the tags that notification daemons interpret.
func escapeMarkup(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}
