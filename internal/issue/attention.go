package issue

import (
	"slices"
	"time"

	"github.com/git-kata/kata/internal/events"
)

// The metadata keys that launchers, agents and coordinators share.
const (
	BranchKey           = "work.branch"
	AttentionKey        = "work.attention"
	AttentionMessageKey = "work.attention_msg"
)

// The known attention levels. Any level but OK is an alarm.
const (
	OK         = "ok"
	NeedsHuman = "needs-human"
	Stuck      = "stuck"
)

// The metadata keys in which a launcher records the commits that a task's work starts from.
const (
	StartKey = "fleet.start"
	OntoKey  = "fleet.onto"
)

// messageLeadTime is how long before an alarm its message may be written.
const messageLeadTime = 5 * time.Second

// Signal tracks the attention level and message, which are often written by two commands.
type Signal struct {
	// Explained means that the message was written with the present level or after it.
	Explained bool `yaml:"explained,omitempty"`
	// Announced means that it was written alone, without an alarm, just before the present level.
	Announced bool `yaml:"announced,omitempty"`
	// CalmMessageAt is when a message was written alone under the present level, if that is no alarm.
	CalmMessageAt events.Time `yaml:"calm_message_at,omitempty"`
	// Actors have set the level since the owner last changed. More than one is a launcher's mistake.
	Actors []string `yaml:"actors,omitempty"`
}

// maxSignalActors bounds the snapshot's size; two actors are enough to detect the mistake.
const maxSignalActors = 4

// Attention is the level, or "" where it is not set or the issue is not open.
func (is *Issue) Attention() string {
	if !is.IsOpen() {
		return ""
	}
	return is.Text(AttentionKey)
}

// Alarmed reports whether the attention level is set and is not OK.
func (is *Issue) Alarmed() bool {
	level := is.Attention()
	return level != "" && level != OK
}

// AttentionMessage is the message of the present level, never one left from an earlier one.
func (is *Issue) AttentionMessage() string {
	if s := is.Fold.Signal; is.IsOpen() && (s.Explained || s.Announced) {
		return is.Text(AttentionMessageKey)
	}
	return ""
}

// DescribeStuckReason returns the stuck message of an agent that made no handoff, as the last clause of a reason. It may be empty.
func (is *Issue) DescribeStuckReason() string {
	if is.Work.Reported() || is.Attention() != Stuck || is.AttentionMessage() == "" {
		return ""
	}
	return "; it was stuck: " + Excerpt(is.AttentionMessage())
}

// Alarm is a fingerprint of the attention level and message.
func (is *Issue) Alarm() string { return Fingerprint(is.Attention(), is.AttentionMessage()) }

// AwaitsReply reports whether a question is open, or an alarm raised that is not just a task's handoff.
func (is *Issue) AwaitsReply() bool {
	return is.IsOpen() && is.Work.Asking() || is.Alarmed() && (!is.IsTask() || is.Work.Attempt.IsActive())
}

// ListSignalActors returns the actors that share an open issue's attention level, if there are several.
// list must include its metadata events. An actor who only cleared alarms was replying, and does not count.
func (is *Issue) ListSignalActors(list []events.Event) []string {
	actors := slices.DeleteFunc(slices.Clone(is.Fold.Signal.Actors), func(actor string) bool {
		return !slices.ContainsFunc(list, func(e events.Event) bool {
			p, ok := e.Payload.(*events.MetadataUpdated)
			if !ok || p.Implied || e.Actor != actor {
				return false
			}
			change, setsLevel := p.Diff[AttentionKey]
			isAlarm := func(level events.Value) bool { return level != "" && level.String() != OK }
			return setsLevel && (!isAlarm(change.From) || isAlarm(change.To))
		})
	})
	if len(actors) < 2 || !is.IsOpen() {
		return nil
	}
	return actors
}

// updateSignal runs before p changes the metadata.
func (is *Issue) updateSignal(h events.Header, p *events.MetadataUpdated) {
	s := &is.Fold.Signal
	_, message := p.Diff[AttentionMessageKey]
	if _, level := p.Diff[AttentionKey]; level {
		s.Announced = !message && s.CalmMessageAt != 0 && h.At.Sub(s.CalmMessageAt) <= messageLeadTime
		s.Explained, s.CalmMessageAt = message, 0
		if !p.Implied && len(s.Actors) < maxSignalActors {
			s.Actors = insertSorted(s.Actors, h.Actor)
		}
	} else if message {
		s.Explained, s.Announced = true, false
		if !is.Alarmed() {
			s.CalmMessageAt = h.At
		}
	}
}
