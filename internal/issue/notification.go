package issue

import (
	"encoding/base64"
	"encoding/json"

	"github.com/git-kata/kata/internal/events"
)

// NotificationPrefix starts the metadata keys that make up inboxes.
const NotificationPrefix = "notify."

// NotificationKey is the metadata key of an address's notification on an issue.
func NotificationKey(address string) string {
	return NotificationPrefix + base64.RawURLEncoding.EncodeToString([]byte(address))
}

// Notification is one entry in an inbox.
type Notification struct {
	From     string `json:"from"`
	Teammate string `json:"teammate,omitempty"`
	Kind     string `json:"kind,omitempty"`
	Message  string `json:"message"`
	// Re is the handle of the comment that the recipient is asked to answer.
	Re        string `json:"re,omitempty"`
	Broadcast bool   `json:"broadcast,omitempty"`
}

// NewQuestionNotification returns the notification for a question.
func NewQuestionNotification(from, excerpt string) Notification {
	return Notification{From: from, Kind: "question", Message: excerpt}
}

// Value encodes n as a metadata value.
func (n Notification) Value() events.Value {
	text, _ := json.Marshal(n) // Strings always marshal, and to valid JSON.
	v, _ := events.ParseValue(string(text))
	return v
}
