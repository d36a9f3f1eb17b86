package output

import (
	"fmt"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/replication"
	"github.com/git-kata/kata/internal/sanitize"
)

// Sync is the result of sync.
type Sync struct {
	Remote    string             `json:"remote"`
	Received  int                `json:"received"`
	Sent      int                `json:"sent"`
	Pushed    bool               `json:"pushed"`
	Conflicts []syncConflictJSON `json:"conflicts"`
	Purged    []string           `json:"purged,omitempty"`
	Redacted  []string           `json:"redacted,omitempty"`
}

type syncConflictJSON struct {
	Issue   events.UID `json:"issue_uid"`
	ShortID string     `json:"short_id"`
	api.Conflict
}

// NewSync makes the result of sync.
func NewSync(s replication.SyncResult) *Sync {
	return &Sync{s.Remote, s.Received, s.Sent, s.Pushed, api.MapSlice(s.Conflicts, func(c replication.Conflict) syncConflictJSON {
		return syncConflictJSON{c.Issue, c.ShortID, api.Conflict(c.Conflict)}
	}), s.Purged, s.Redacted}
}

// Text shows the first conflicts, and the start of each losing value.
const (
	maxConflicts         = 20
	maxLosingValueLength = 1000
)

// Agent implements Result.
func (s *Sync) Agent(t *Text) {
	t.OK("sync", KV("remote", s.Remote), Int("received", s.Received), Int("sent", s.Sent), Int("conflicts", len(s.Conflicts)))
	s.writeAgentDetails(t)
}

func (s *Sync) writeAgentDetails(t *Text) {
	s.writeDetails(t, func(c syncConflictJSON, value string) {
		t.Row(KV("issue", c.ShortID), KV("field", string(c.Field)), KV("losing_actor", c.By))
		t.Fence(value)
	})
}

// Human implements Result.
func (s *Sync) Human(t *Text) {
	switch {
	case t.Quiet:
	case s.Received == 0 && !s.Pushed && len(s.Purged)+len(s.Redacted) == 0:
		t.Linef("nothing new to exchange with %s", s.Remote)
	default:
		t.Linef("synced with %s: received %s, sent %s", s.Remote, present.FormatCount(s.Received, "event"), present.FormatCount(s.Sent, "event"))
	}
	s.writeHumanDetails(t)
}

func (s *Sync) writeHumanDetails(t *Text) {
	s.writeDetails(t, func(c syncConflictJSON, value string) {
		writeHumanConflict(t, c.ShortID, Cyan.Of(c.ShortID), c.Conflict, value)
	})
}

func (s *Sync) writeDetails(t *Text, conflict func(c syncConflictJSON, value string)) {
	for _, c := range s.Conflicts[:min(len(s.Conflicts), maxConflicts)] {
		conflict(c, sanitize.Cut(c.Value, maxLosingValueLength))
	}
	if more := len(s.Conflicts) - maxConflicts; more > 0 {
		t.More(fmt.Sprintf("%d more conflicts; kata status lists their issues", more))
	}
	for _, id := range s.Purged {
		t.Notef("%s was purged in another clone; %s", id, replication.PruneAdvice)
	}
	for _, id := range s.Redacted {
		t.Notef("%s was redacted in another clone; %s", id, replication.PruneAdvice)
	}
}

// PrintTransferProgress shows on one line of a terminal how a slow fetch or push is going. "" clears the line.
func (p *Printer) PrintTransferProgress(text string) {
	p.hasProgressLine.Store(text != "")
	if !p.Quiet {
		_, _ = fmt.Fprint(p.Err, "\r\x1b[K", sanitize.Cut(sanitize.Line(text), 76))
	}
}
