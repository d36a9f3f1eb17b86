package ops

import (
	"cmp"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// sessionEndMessage is the message of the alarm that EndSession raises.
const sessionEndMessage = "session ended without hand-off"

// anonymousSessionID is stored for a session whose harness supplies no ID.
const anonymousSessionID = "-"

// getSessionNoteName names the local note with the ID of an issue's latest running session.
// Without the note every EndSession applies, so losing it hides no alarm.
func getSessionNoteName(is *issue.Issue) string { return "session-" + string(is.UID) }

// StartSession sets an open issue's attention to ok. ID identifies the agent's session, and may be empty.
type StartSession struct{ Ref, ID string }

// Apply implements storage.Operation.
func (op *StartSession) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return Target{Ref: op.Ref}.updateIssue(tx, func(is *issue.Issue) error {
		if !is.IsOpen() || tx.GetCaller().Superseded(is) {
			return nil
		}
		if err := tx.Store.SetNote(getSessionNoteName(is), cmp.Or(op.ID, anonymousSessionID)); err != nil {
			return err
		}
		return setMetadata(tx, is, map[string]events.Value{issue.AttentionKey: events.Text(issue.OK)})
	})
}

// EndSession raises needs-human if the agent left its open issue at ok. It does nothing for a task whose
// attempt produced a handoff, a verdict or a plan, or for a session that a later one has replaced.
type EndSession struct{ Ref, ID string }

// Apply implements storage.Operation.
func (op *EndSession) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return Target{Ref: op.Ref}.updateIssue(tx, func(is *issue.Issue) error {
		latest := cmp.Or(tx.Store.Note(getSessionNoteName(is)), anonymousSessionID)
		if latest != anonymousSessionID && op.ID != "" && latest != op.ID || tx.GetCaller().Superseded(is) {
			return nil
		}
		if err := tx.Store.SetNote(getSessionNoteName(is), ""); err != nil {
			return err
		}
		return raiseSessionEndAlarm(tx, is, is.Attention() == issue.OK)
	})
}

// raiseSessionEndAlarm sets needs-human if the agent left a question open, or if isCalm and it did not report.
func raiseSessionEndAlarm(tx *storage.Transaction, is *issue.Issue, isCalm bool) error {
	message := sessionEndMessage
	switch {
	case is.IsOpen() && !is.IsTask() && is.AlarmedByQuestion():
		// The answer would reset the level to ok, with no agent left to read it.
		message += ", after asking: " + is.Work.Question.Excerpt
	case !isCalm || is.IsTask() && is.Work.Concluded():
		return nil
	}
	return setMetadata(tx, is, map[string]events.Value{
		issue.AttentionKey:        events.Text(issue.NeedsHuman),
		issue.AttentionMessageKey: events.Text(message),
	})
}

// getClaimantNoteName names the local note of the actor's running session: a UID with its start time, a space, and its ID.
func getClaimantNoteName(tx *storage.Transaction) string {
	return "claimant-" + issue.Fingerprint(tx.Actor.Name, tx.WorktreeID())
}

// StartClaimantSession notes when the actor's session began, for FlagAbandonedClaims. It writes no event.
// A session that replaces another without an end, as after /clear, keeps the earlier time.
type StartClaimantSession struct{ ID string }

// Apply implements storage.Operation.
func (op *StartClaimantSession) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	name := getClaimantNoteName(tx)
	start, _, _ := strings.Cut(tx.Store.Note(name), " ")
	if start == "" {
		start = string(events.NewUID(tx.At))
	}
	return nil, tx.Store.SetNote(name, start+" "+op.ID)
}

// FlagAbandonedClaims raises needs-human on the issues that the actor claimed and left without a report, when its session ends.
type FlagAbandonedClaims struct {
	storage.IndexReader
	// ID identifies the session, and may be empty. The end of one that a later session has replaced has no effect.
	ID string
	// OnlyNew excludes every claim that predates StartClaimantSession, for a session that was launched on one issue.
	OnlyNew bool
	// Except is an issue whose end is recorded separately.
	Except events.UID
}

// Apply implements storage.Operation.
func (op *FlagAbandonedClaims) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	name := getClaimantNoteName(tx)
	startText, latestID, _ := strings.Cut(tx.Store.Note(name), " ")
	if latestID != "" && op.ID != "" && latestID != op.ID {
		return nil, nil
	}
	start, hasStart := events.ParseUID(startText)
	owned, err := tx.FindAll(index.Query{Status: issue.Open, Terms: []issue.Term{issue.OwnerTerm(tx.Actor.Name)}})
	if err != nil {
		return nil, err
	}
	for _, row := range owned {
		is, err := tx.Resolve(string(row.UID))
		if err != nil {
			return nil, err
		}
		claim := is.Claim()
		// An issue with a session note belongs to another session, which may share the actor's name.
		if !claim.Claimed || claim.Worktree != tx.WorktreeID() || is.UID == op.Except || is.Work.Concluded() || tx.Store.Note(getSessionNoteName(is)) != "" {
			continue
		}
		isNew := hasStart && claim.Event.Time() >= start.Time()
		// A login name is also the user's, whose own earlier claims are not the agent's.
		isAgents := tx.Actor.IsExplicit() || !hasStart || is.Attention() == issue.OK
		if isNew || isAgents && !op.OnlyNew {
			if err := raiseSessionEndAlarm(tx, is, !is.Alarmed()); err != nil {
				return nil, err
			}
		}
	}
	return nil, tx.Store.SetNote(name, "")
}

// promptMessagePrefix starts the message of the alarm that SetPromptAlarm raises.
const promptMessagePrefix = "its agent waits for input (kata-fleet attach shows it): "

// SetPromptAlarm raises needs-human while an attempt's agent waits at a terminal prompt, and restores ok afterwards.
// It never replaces or clears an alarm with another cause.
type SetPromptAlarm struct {
	Ref     string
	Attempt events.UID
	// Prompt is the text on the screen, or "" once the agent continues.
	Prompt string
}

// ListChanges returns the metadata that the operation would write to is.
func (op *SetPromptAlarm) ListChanges(is *issue.Issue) map[string]events.Value {
	isRaised := is.Attention() == issue.NeedsHuman && strings.HasPrefix(is.AttentionMessage(), promptMessagePrefix)
	attempt := is.Work.Attempt
	switch {
	case attempt == nil || attempt.ID != op.Attempt:
		return nil
	case op.Prompt == "" || !attempt.IsActive():
		if isRaised {
			return map[string]events.Value{issue.AttentionKey: events.Text(issue.OK), issue.AttentionMessageKey: ""}
		}
	case !is.Alarmed() || isRaised && is.AttentionMessage() != promptMessagePrefix+op.Prompt:
		return map[string]events.Value{issue.AttentionKey: events.Text(issue.NeedsHuman), issue.AttentionMessageKey: events.Text(promptMessagePrefix + op.Prompt)}
	}
	return nil
}

// Apply implements storage.Operation.
func (op *SetPromptAlarm) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return Target{Ref: op.Ref}.updateIssue(tx, func(is *issue.Issue) error { return setMetadata(tx, is, op.ListChanges(is)) })
}
