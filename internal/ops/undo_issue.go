package ops

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/parallel"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// retractedComment replaces the text of a comment that is undone, since an event is never removed.
const retractedComment = "(retracted)"

// issueRevert is the operation that reverts one commit's change to one issue.
type issueRevert struct {
	change *commitChange
	uid    events.UID
	events []events.Event
	// before is nil if the commit created the issue.
	before, after *issue.Issue
	// unseen are the issue's events that the commit's writer had not seen: later ones, and concurrent ones.
	unseen []events.Event
	// conflicts describes the later changes that prevent the revert.
	conflicts []string
}

// loadReverts groups the commit's events by issue. It omits the issues that have been purged.
func (c *commitChange) loadReverts(tx *storage.Transaction) (reverts []*issueRevert, err error) {
	if len(c.events) == 0 && c.query == nil {
		return nil, failure.Conflict.New("%s added no event, and cannot be undone; to revert an earlier change, give its commit from kata history REF", c.formatName()).WithCode("irreversible")
	}
	byUID := map[events.UID]*issueRevert{}
	for _, e := range c.events {
		// Reverting one board's half of a move would duplicate or lose the issue.
		if p, ok := e.Payload.(*events.MetadataUpdated); ok && p.Diff[issue.MovedToKey].To+p.Diff[issue.MovedFromKey].To != "" {
			return nil, failure.Conflict.New("%s is part of a move between projects; move the issue back with kata move", c.formatName()).WithCode("irreversible")
		}
		if byUID[e.Issue] == nil {
			byUID[e.Issue] = &issueRevert{change: c, uid: e.Issue}
			reverts = append(reverts, byUID[e.Issue])
		}
		byUID[e.Issue].events = append(byUID[e.Issue].events, e)
	}
	tx.PreloadIssues(slices.Collect(maps.Keys(byUID)))
	reverts = slices.DeleteFunc(reverts, func(r *issueRevert) bool {
		current, readErr := tx.GetIssue(r.uid)
		if err = cmp.Or(err, readErr); current != nil && c.after.ID() == tx.Tree.ID() {
			r.after = current.Clone()
		}
		return current == nil
	})
	return reverts, cmp.Or(err, parallel.For(len(reverts), func(i int) (err error) {
		r := reverts[i]
		if r.before, err = c.before.Issue(r.uid); err == nil && r.after == nil {
			r.after, err = c.after.Issue(r.uid)
		}
		if err == nil && c.after.ID() != tx.Tree.ID() {
			r.unseen, err = readUnseenEvents(tx.Tree, c.after, r.uid)
		}
		return err
	}))
}

// readUnseenEvents returns the events of an issue that current has and earlier has not.
func readUnseenEvents(current, earlier *boardtree.Tree, uid events.UID) ([]events.Event, error) {
	files, currentErr := current.EventFiles(uid)
	earlierFiles, earlierErr := earlier.EventFiles(uid)
	isSeen := make(map[events.UID]bool, len(earlierFiles))
	for _, file := range earlierFiles {
		isSeen[file.UID] = true
	}
	unseen, _, err := current.Read(slices.DeleteFunc(files, func(file boardtree.EventFile) bool { return isSeen[file.UID] }))
	return unseen, cmp.Or(currentErr, earlierErr, err)
}

// findForeignWriter returns another actor whose unseen write of field still counts, or "".
func (r *issueRevert) findForeignWriter(tx *storage.Transaction, field events.Field) (string, error) {
	for _, e := range slices.Backward(r.unseen) {
		if !slices.ContainsFunc(issue.ListWrites(e.Payload), func(w issue.Write) bool { return w.Field == field }) {
			continue
		}
		if isForeign, err := r.change.isForeignWrite(tx, e.UID, e.Actor); isForeign || err != nil {
			return e.Actor, err
		}
	}
	return "", nil
}

// Apply implements storage.Operation.
func (r *issueRevert) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	is, err := tx.GetIssue(r.uid)
	if err != nil {
		return nil, err
	}
	if r.before == nil {
		return is, r.revertCreate(tx, is)
	}
	fields, err := r.listFields()
	for _, field := range fields {
		if err == nil {
			err = r.revertField(tx, is, field)
		}
	}
	// A close or a renewal changes a lease without writing the owner.
	old, written, claim := r.before.Claim(), r.after.Claim(), is.Claim()
	if is.IsOpen() && old.Event == written.Event && claim.Owner == old.Owner && claim.Expires == written.Expires && claim.Expires != old.Expires {
		tx.Emit(is, &events.Renewed{Claim: claim.Event, Owner: claim.Owner, Expires: old.Expires, OldExpires: claim.Expires})
	}
	return is, err
}

// listFields returns the fields that the commit wrote. It refuses an event that others may have acted on, such as a handoff.
func (r *issueRevert) listFields() (fields []events.Field, err error) {
	for _, e := range r.events {
		writes := issue.ListWrites(e.Payload)
		switch e.Payload.(type) {
		case *events.Commented:
			fields = append(fields, events.FieldComment.WithKey(string(e.UID)))
		case *events.Renewed, *events.AnswerRead, *events.Conflict, *events.Imported, *events.GitHubSynced:
		default:
			if len(writes) == 0 {
				return nil, r.newIrreversibleError(e.Payload.Summary())
			}
		}
		for _, write := range writes {
			fields = append(fields, write.Field)
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields), nil
}

func (r *issueRevert) newIrreversibleError(what string) error {
	return failure.Conflict.New("%s cannot be undone, because of %q on %s; correct it with a new write, such as kata comment %[3]s -m TEXT, or give the commit of an earlier change",
		r.change.formatName(), what, r.after.ShortID).WithCode("irreversible")
}

// revertField restores the field's earlier value if the commit's is still the only write in effect, and otherwise records a conflict.
func (r *issueRevert) revertField(tx *storage.Transaction, is *issue.Issue, field events.Field) error {
	old, oldErr := readField(r.change.before, r.before, field)
	written, writtenErr := readField(r.change.after, r.after, field)
	current, err := readField(tx.Tree, is, field)
	switch err = cmp.Or(oldErr, writtenErr, err); {
	case err != nil || isSameWrite(old, written) || isSameWrite(old, current):
		return err
	case old == nil:
		return r.newIrreversibleError("its first " + field.Describe())
	case !isSameWrite(written, current):
		e, err := findLastWrite(tx.Tree, is.UID, field)
		r.conflicts = append(r.conflicts, fmt.Sprintf("%s changed the %s of %s", cmp.Or(e.Actor, "someone"), field.Describe(), is.ShortID))
		return err
	case slices.ContainsFunc(is.Conflicts, func(c events.Conflict) bool { return c.Field == field && c.HiddenBy == "" }):
		r.conflicts = append(r.conflicts, fmt.Sprintf("the %s of %s has a conflict (see kata conflict %[2]s)", field.Describe(), is.ShortID))
		return nil
	}
	switch writer, err := r.findForeignWriter(tx, field); {
	case writer != "" || err != nil:
		r.conflicts = append(r.conflicts, fmt.Sprintf("%s changed the %s of %s", writer, field.Describe(), is.ShortID))
		return err
	case field == events.FieldDeleted && r.before.Deleted():
		deletion, err := findLastWrite(r.change.before, is.UID, field) // It may have Undone set.
		tx.Emit(is, cmp.Or(deletion.Payload, old))
		return err
	case field == events.FieldOwner && is.IsTask():
		return r.revertTaskOwner(tx, is, old)
	}
	if kind, key := field.Split(); kind == events.FieldMetadata {
		if err := checkLauncherKey(tx, is, key); err != nil {
			return err
		}
	}
	tx.Emit(is, is.NewFieldWrite(field, old))
	return nil
}

// revertTaskOwner refunds the attempt that the commit started, and restarts none whose lease has expired.
func (r *issueRevert) revertTaskOwner(tx *storage.Transaction, is *issue.Issue, old events.Payload) error {
	err := tx.EmitSteps(func(phases *workflow.Phases) (workflow.Steps, error) {
		return phases.End(is, is.Claim().Event, true, "the claim was undone"), nil
	})
	if r.before.Holder(tx.At) != "" {
		tx.Emit(is, old)
	} else {
		setOwner(tx, is, "")
	}
	return err
}

// revertCreate deletes the issue, unless another actor has written to it.
func (r *issueRevert) revertCreate(tx *storage.Transaction, is *issue.Issue) error {
	if is.Deleted() {
		return nil
	}
	if i := slices.IndexFunc(r.unseen, func(e events.Event) bool { return e.Actor != tx.Actor.Name }); i >= 0 {
		r.conflicts = append(r.conflicts, fmt.Sprintf("%s wrote to %s (%s)", r.unseen[i].Actor, is.ShortID, r.unseen[i].Payload.Summary()))
	}
	tx.Emit(is, &events.Deleted{Undone: true})
	return nil
}

// describeNewLinks names the open children and dependents that deleting a created issue would orphan or release.
func (r *issueRevert) describeNewLinks(tx *storage.Transaction) (descriptions []string, err error) {
	if r.before != nil || !tx.IsModified(r.uid) {
		return nil, nil
	}
	for _, term := range []issue.Term{issue.ParentTerm(r.uid), issue.BlockedByTerm(r.uid)} {
		linked, findErr := tx.FindAll(index.Query{Status: issue.Open, Terms: []issue.Term{term}})
		err = cmp.Or(err, findErr)
		for _, is := range linked {
			descriptions = append(descriptions, is.ShortID+" now depends on "+r.after.ShortID+", as its parent or blocker")
		}
	}
	return descriptions, err
}

// isSameWrite also compares the digests of plans and tasks, by which plan apply detects a changed body.
func isSameWrite(a, b events.Payload) bool {
	switch a.(type) {
	case *events.TaskUpdated, *events.PlanApplied:
		return reflect.DeepEqual(a, b)
	}
	return slices.Equal(issue.ListWrites(a), issue.ListWrites(b))
}

// readField returns a payload that writes the value that field has in is, or nil if no event can write that value.
func readField(tree *boardtree.Tree, is *issue.Issue, field events.Field) (events.Payload, error) {
	kind, key := field.Split()
	chooseIf := func(condition bool, whenTrue, whenFalse events.Payload) (events.Payload, error) {
		if condition {
			return whenTrue, nil
		}
		return whenFalse, nil
	}
	switch other := []events.UID{events.UID(key)}; kind {
	case events.FieldTitle:
		return &events.Updated{Title: new(is.Title)}, nil
	case events.FieldBody:
		return &events.Updated{Body: new(is.Body)}, nil
	case events.FieldStatus:
		c := cmp.Or(is.Close, &issue.Close{})
		return chooseIf(is.Close != nil, &events.Closed{Reason: c.Reason, Message: c.Message, Evidence: c.Evidence}, &events.Reopened{})
	case events.FieldOwner:
		return chooseIf(is.Owner != "", new(is.Claim().Assigned), &events.Unassigned{})
	case events.FieldPriority:
		return chooseIf(is.Priority != nil, &events.PrioritySet{Priority: *cmp.Or(is.Priority, new(0))}, &events.PriorityCleared{})
	case events.FieldParent:
		return &events.LinksChanged{ParentSet: is.Parent, ParentRemoved: is.UID}, nil
	case events.FieldDeleted:
		return chooseIf(is.Deleted(), &events.Deleted{}, &events.Restored{})
	case events.FieldHold:
		return chooseIf(is.Work.Hold != "", &events.Held{Reason: is.Work.Hold}, &events.HoldCleared{})
	case events.FieldLabel:
		return chooseIf(issue.Has(is.Labels, key), &events.Labeled{Label: key}, &events.Unlabeled{Label: key})
	case events.FieldMetadata:
		return &events.MetadataUpdated{Diff: map[string]events.Change{key: {To: is.Metadata[key]}}}, nil
	case events.FieldBlockedBy:
		return chooseIf(issue.Has(is.BlockedBy, other[0]), &events.LinksChanged{BlockedByAdded: other}, &events.LinksChanged{BlockedByRemoved: other})
	case events.FieldRelated:
		return chooseIf(issue.Has(is.Related, other[0]), &events.LinksChanged{RelatedAdded: other}, &events.LinksChanged{RelatedRemoved: other})
	case events.FieldAttachment:
		attachment := is.FindAttachment(key)
		return chooseIf(attachment != nil, new(cmp.Or(attachment, &issue.Attachment{}).Attached), &events.Detached{Name: key})
	case events.FieldTask:
		return chooseIf(is.Work.Task != nil, &events.TaskUpdated{Task: *cmp.Or(is.Work.Task, &events.TaskSpec{})}, nil)
	case events.FieldPlan:
		return chooseIf(is.Work.Plan != nil, &events.PlanApplied{Plan: *cmp.Or(is.Work.Plan, &events.PlanSpec{})}, nil)
	}
	// The snapshot does not have the other fields' values.
	e, err := findLastWrite(tree, is.UID, field)
	if comment, ok := e.Payload.(*events.Commented); ok {
		return &events.CommentEdited{Comment: e.UID, Body: comment.Body}, err
	} else if e.Payload == nil && kind == events.FieldComment {
		return &events.CommentEdited{Comment: events.UID(key), Body: retractedComment}, err
	}
	return e.Payload, err
}

// findLastWrite returns the last event that wrote field, which for a comment may be the comment itself. It is zero if there is none.
func findLastWrite(tree *boardtree.Tree, uid events.UID, field events.Field) (events.Event, error) {
	files, err := tree.EventFiles(uid)
	for _, file := range slices.Backward(files) {
		isComment := field == events.FieldComment.WithKey(string(file.UID))
		if !isComment && file.TypeName == (*events.Commented).Type(nil).ShortName() {
			continue
		}
		e, err := tree.Event(file)
		if err != nil && !storage.IsUnreadable(err) {
			return events.Event{}, err
		}
		if isComment || slices.ContainsFunc(issue.ListWrites(e.Payload), func(w issue.Write) bool { return w.Field == field }) {
			return e, nil
		}
	}
	return events.Event{}, err
}
