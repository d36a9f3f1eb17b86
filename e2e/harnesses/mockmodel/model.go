// Package mockmodel serves scripted replies in the streaming formats of the Anthropic, OpenAI and Gemini APIs.
package mockmodel

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// The token counts of each successful reply. cachedTokens is a part of inputTokens.
const (
	inputTokens  = 1000
	cachedTokens = 300
	outputTokens = 70
)

// Reply is a tool call if Tool is set, an HTTP error if Status is set, and otherwise text that ends the turn.
type Reply struct {
	Text      string
	Tool      string
	Arguments map[string]string
	Status    int
	Header    http.Header
	// Body replaces the default body of an HTTP error.
	Body string
}

// Step computes a reply from the JSON body of a request, which has the whole conversation.
type Step func(request string) Reply

// Model is an http.Handler that answers each request of the agent's main loop with the next Step.
type Model struct {
	mu         sync.Mutex
	steps      []Step
	requests   []string
	replyCount int
	outage     *Reply
}

// Enqueue appends steps to the script. Once the script is exhausted, every reply ends the turn.
func (m *Model) Enqueue(steps ...Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.steps = append(m.steps, steps...)
}

// SetOutage makes every request of the main loop fail with reply, until it is called with nil.
func (m *Model) SetOutage(reply *Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.outage = reply
}

// ListRequests returns the bodies of the main loop's requests.
func (m *Model) ListRequests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// CountTokens returns the tokens that the main loop's replies have reported.
func (m *Model) CountTokens() (input, output int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return int64(m.replyCount * inputTokens), int64(m.replyCount * outputTokens)
}

// ServeHTTP implements http.Handler.
func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	write := selectProtocol(r.URL.Path)
	if err != nil || write == nil {
		http.NotFound(w, r)
		return
	}
	reply, counts := m.takeReply(body)
	if reply.Status != 0 {
		writeError(w, reply)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	write(w, reply, counts)
}

// usage holds a reply's token counts, and a number that makes its ids unique.
type usage struct{ serial, input, cached, output int }

// takeReply advances the script. An auxiliary request, such as for a session title, offers no tools; its reply is text with zero tokens.
func (m *Model) takeReply(body []byte) (Reply, usage) {
	var request struct {
		Tools []jsontext.Value `json:"tools"`
	}
	if json.Unmarshal(body, &request) != nil || len(request.Tools) == 0 {
		return Reply{Text: "auxiliary reply"}, usage{}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, string(body))
	reply := Reply{Text: "Finished."}
	if m.outage != nil {
		reply = *m.outage
	} else if len(m.steps) > 0 {
		reply, m.steps = m.steps[0](string(body)), m.steps[1:]
	}
	if reply.Status == 0 {
		m.replyCount++
	}
	return reply, usage{len(m.requests), inputTokens, cachedTokens, outputTokens}
}

func writeError(w http.ResponseWriter, reply Reply) {
	for name, values := range reply.Header {
		w.Header()[name] = values
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.Status)
	if reply.Body == "" {
		reply.Body = fmt.Sprintf(`{"type":"error","error":{"code":%d,"message":%q}}`, reply.Status, strings.ToLower(http.StatusText(reply.Status)))
	}
	_, _ = io.WriteString(w, reply.Body)
}
