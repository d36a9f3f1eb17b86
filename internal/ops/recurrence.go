package ops

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// createNextOccurrence continues the series of an issue that was just closed as done.
// The successor's uid derives from the issue's, so clones that each close it create one successor.
func createNextOccurrence(tx *storage.Transaction, is *issue.Issue) error {
	if is.Metadata[issue.RecurrenceKey] == "" || is.IsTask() {
		return nil
	}
	warnOnce := func(format string, args ...any) {
		tx.WarnOnce("recurrence"+string(is.Fold.Last), func() string { return fmt.Sprintf(format, args...) })
	}
	if is.Close.Reason != events.Done {
		warnOnce("%s repeats only when it is closed as done, so this ends its series", is.ShortID)
		return nil
	}
	dates, err := is.FindNextOccurrence(tx.At)
	if err != nil {
		return failure.Validation.New("the %s of %s is invalid (%w); correct it, or remove it with kata meta unset %[2]s %[1]s", issue.RecurrenceKey, is.ShortID, err)
	} else if dates == nil {
		warnOnce("%s was the last occurrence of its series", is.ShortID)
		return nil
	}
	uid := deriveOccurrenceUID(is.UID)
	next, err := tx.GetIssue(uid)
	switch {
	case err != nil:
		return err
	case next != nil && next.Deleted() && next.Metadata[issue.MovedToKey] == "":
		tx.Emit(next, &events.Restored{}) // An undo of the previous close deleted it.
	case next != nil:
		return nil
	default:
		if tombstones, err := tx.Tree.TombstoneFiles(); err != nil || tombstones[uid] != nil {
			return err
		}
		next = &issue.Issue{UID: uid, ShortID: uid.Short()}
		tx.Emit(next, buildOccurrence(is, dates))
	}
	warnOnce("the next occurrence of %s is %s, on %s", is.ShortID, next.ShortID, next.Text(issue.ScheduledKey))
	return nil
}

func deriveOccurrenceUID(predecessor events.UID) events.UID {
	return events.DeriveUID("occurrence", string(predecessor))
}

// buildOccurrence copies the description of is, and none of its progress: its claim, blockers, alarms and inbox entries.
func buildOccurrence(is *issue.Issue, dates map[string]events.Value) *events.Created {
	p := &events.Created{Title: is.Title, Body: is.Body, Priority: is.Priority, Labels: is.Labels, Parent: is.Parent, Metadata: maps.Clone(is.Metadata)}
	if !is.Claim().Claimed {
		p.Owner = is.Owner
	}
	maps.DeleteFunc(p.Metadata, func(key string, _ events.Value) bool {
		// A dotted key belongs to an agent, an inbox, a blocker or another tracker.
		return strings.Contains(key, ".") || slices.Contains([]string{issue.SomedayKey, issue.NotReadyKey, issue.ChecklistKey, issue.MovedFromKey, issue.MovedLinksKey}, key)
	})
	maps.Copy(p.Metadata, dates)
	p.Metadata[issue.PreviousOccurrenceKey] = events.Text(is.ShortID)
	return p
}
