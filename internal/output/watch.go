package output

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/notify"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/wait"
)

// Alert is one line of watch.
type Alert struct {
	ID      string `json:"id"`
	Project string `json:"project"`
	alertJSON
	Cursor string `json:"cursor"`
}

// NewAlert makes a line of watch from an update that has an alert.
func NewAlert(update wait.AlertUpdate) *Alert {
	return &Alert{ID: update.ID, Project: update.Alert.Project, alertJSON: newAlertJSON(*update.Alert), Cursor: update.Cursor}
}

// ToMessage converts the alert for a webhook, a command or the desktop.
func (a *Alert) ToMessage() (*notify.Message, error) {
	data, err := encodeJSON("", a)
	return &notify.Message{
		ID: a.ID, Title: fmt.Sprintf("%s#%s %s", a.Project, a.Ref, a.Kind), Body: strings.TrimSpace(a.Title + "\n" + a.Message), JSON: bytes.TrimSpace(data),
	}, err
}

// Agent implements Result.
func (a *Alert) Agent(t *Text) {
	t.Fields("OK watch", KV("issue", a.Ref), KV("kind", string(a.Kind)), Opt("owner", a.Owner),
		KV("title", sanitize.Cut(a.Title, maxCellWidth)), Opt("message", a.Message), KV("cursor", a.Cursor))
}

// Human implements Result.
func (a *Alert) Human(t *Text) {
	style := renderBadge(present.NewBadge(a.Kind)).Style
	t.Line(Faint.Of(a.UpdatedAt.UTC().Local().Format(time.TimeOnly)), Cyan.Of(a.Ref), style.Of(string(a.Kind)), Plain.Of(a.Title), style.Of(sanitize.Line(a.Message)))
}
