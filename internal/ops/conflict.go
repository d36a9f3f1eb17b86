package ops

import (
	"maps"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
)

// ResolveConflict keeps the value that won a merge, or restores the one that lost.
type ResolveConflict struct {
	storage.IndexReader
	Target
	// Field and Loser select the conflicts. An empty one matches any, and Loser may be the end of a uid.
	Field events.Field
	Loser events.UID
	// Take restores the value that lost.
	Take bool
}

// Apply implements storage.Operation.
func (op *ResolveConflict) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	is, err := tx.ResolveAny(op.Ref)
	if err != nil {
		return nil, err
	}
	return is, op.applyGuarded(tx, is, func(is *issue.Issue) error {
		selected, err := op.selectConflicts(is)
		if err != nil {
			return err
		}
		list, _, err := tx.Tree.Events(is.UID)
		if err != nil {
			return err
		}
		// One event sets all the metadata keys, of which there may be thousands.
		metadata := &events.MetadataUpdated{Diff: map[string]events.Change{}}
		for _, resolution := range is.ListResolutions(selected, op.Take, list) {
			p := is.NewFieldWrite(resolution.Field, resolution.Source)
			if update, ok := p.(*events.MetadataUpdated); ok {
				_, key := resolution.Field.Split()
				if err := checkLauncherKey(tx, is, key); err != nil {
					return err
				}
				maps.Copy(metadata.Diff, update.Diff)
			} else if err := op.applyResolution(tx, is, resolution.Field, p); err != nil {
				return err
			}
		}
		if metadata.Revision = is.Revision + 1; len(metadata.Diff) > 0 {
			tx.Emit(is, metadata)
		}
		return nil
	})
}

// selectConflicts returns one conflict for each selected field.
func (op *ResolveConflict) selectConflicts(is *issue.Issue) (selected []events.Conflict, err error) {
	byField := map[events.Field]events.Conflict{}
	for _, c := range is.Conflicts {
		if op.Field != "" && c.Field != op.Field || !strings.HasSuffix(c.Loser.Lower(), op.Loser.Lower()) {
			continue
		}
		if other, ok := byField[c.Field]; !ok {
			byField[c.Field], selected = c, append(selected, c)
		} else if op.Take && other.Value != c.Value && other.HiddenBy == "" && c.HiddenBy == "" {
			return nil, failure.Conflict.New("several values of the %s lost a merge; choose one with --loser %s (from %s) or --loser %s (from %s)",
				c.Field.Describe(), other.Loser.Short(), other.By, c.Loser.Short(), c.By).WithCode("ambiguous_conflict")
		}
	}
	if len(selected) == 0 {
		return nil, failure.Conflict.New("%s has no such conflict, or it is already settled; kata show %[1]s lists those that are open", is.ShortID).WithCode("no_conflict")
	}
	return selected, nil
}

func (op *ResolveConflict) applyResolution(tx *storage.Transaction, is *issue.Issue, field events.Field, payload events.Payload) error {
	if field == events.FieldOwner && !op.Take {
		removeCompetingClaims(tx, is)
		return nil
	}
	switch p := payload.(type) {
	case nil:
		return failure.Validation.New("the event with that %s cannot be read; set it on %s again", field.Describe(), is.ShortID)
	case *events.Restored:
		if project, _ := storage.SplitRef(is.Text(issue.MovedToKey)); project != "" && is.Deleted() {
			return failure.Conflict.New("%s has moved, and restoring it would make two issues; copy the later writes with: kata move %[1]s %s",
				is.ShortID, sanitize.Quote(project)).WithCode("issue_moved")
		}
		tx.Emit(is, p)
	case *events.Assigned:
		setOwner(tx, is, p.Owner)
	case *events.Closed:
		if is.Status == issue.Open {
			return closeIssue(tx, is, *p)
		}
		tx.Emit(is, p)
	default:
		tx.Emit(is, p)
	}
	return nil
}

// removeCompetingClaims withdraws the claims that lost a merge. The winner keeps its lease and its attempt.
func removeCompetingClaims(tx *storage.Transaction, is *issue.Issue) {
	for _, c := range is.Conflicts {
		if c.Field == events.FieldOwner {
			e := is.NewEvent(&events.Unassigned{Previous: c.Value}, tx.Actor.Name, tx.At)
			e.Replaces = []events.UID{c.Loser}
			tx.AddEvent(is, e)
		}
	}
}
