package board_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// operationFunc builds an operation from the state that the transaction has.
type operationFunc func(tx *storage.Transaction) (*issue.Issue, error)

func (f operationFunc) Apply(tx *storage.Transaction) (*issue.Issue, error) { return f(tx) }

// remoteOperation is applied with --sync, and reviewerOperation by another actor.
type (
	remoteOperation   struct{ storage.Operation }
	reviewerOperation struct{ storage.Operation }
)

func newPlanOperation(text string, maxParallel int) *ops.ApplyPlan {
	return &ops.ApplyPlan{Plan: &workflow.Plan{
		PlanSpec: events.PlanSpec{Slug: "p", Goal: "goal", Limits: events.Limits{MaxParallel: maxParallel, MaxAttempts: 9}},
		Tasks:    []workflow.PlanTask{{TaskSpec: events.TaskSpec{Name: "task", Type: events.Worker, Verify: text}, Goal: text}},
	}}
}

// createIssues makes the issues that have the same uids in every clone: two with keys, and a plan with one task.
func (w *world) createIssues(c *clone) []events.UID {
	root := workflow.RootUID("p")
	w.applyOperation(c, newPlanOperation("from "+c.Actor().Name, 1))
	return []events.UID{
		w.applyOperation(c, &ops.Create{Title: "a", Key: "a"}), w.applyOperation(c, &ops.Create{Title: "b", Key: "b"}),
		workflow.TaskUID(root, "task"), root,
	}
}

// listOperations returns operations on one issue, in an order in which each is valid for a task.
func (w *world) listOperations(c *clone, uid events.UID, n int) []storage.Operation {
	ref, text := string(uid), fmt.Sprintf("text %d", len(w.acked))
	target, other := ops.Target{Ref: ref}, []string{string(w.refs[n%2])}
	setMetadata := func(key, value string) storage.Operation {
		return &ops.SetMetadata{Target: target, Values: map[string]events.Value{key: events.Text(value)}}
	}
	withIssue := func(build func(*issue.Issue) storage.Operation) storage.Operation {
		return operationFunc(func(tx *storage.Transaction) (*issue.Issue, error) {
			is, err := tx.Resolve(ref)
			if err != nil {
				return nil, err
			}
			return build(is).Apply(tx)
		})
	}
	editLastComment := operationFunc(func(tx *storage.Transaction) (*issue.Issue, error) {
		comments, err := tx.Tree.Comments(uid, 1)
		if len(comments) == 0 {
			return nil, err
		}
		return (&ops.EditComment{Ref: ref, Handle: string(comments[0].UID), Body: text + " edited"}).Apply(tx)
	})
	return []storage.Operation{
		&ops.Claim{Target: target, TTL: time.Hour},
		withIssue(func(is *issue.Issue) storage.Operation {
			return &ops.RenewAttempt{Ref: ref, Attempt: is.Claim().Event, TTL: 2 * time.Hour}
		}),
		&ops.Ask{Target: target, Text: text},
		&ops.Answer{Target: target, Text: text},
		withIssue(func(is *issue.Issue) storage.Operation {
			return &ops.MarkAnswerRead{Ref: ref, Question: cmp.Or(is.Work.Question, &issue.Question{}).ID, Asker: c.Actor().Name}
		}),
		withIssue(func(is *issue.Issue) storage.Operation { return &ops.EndAttempt{Ref: ref, Attempt: is.Claim().Event} }),
		&ops.Retry{Target: target},
		&ops.Claim{Target: target, Force: true},
		&ops.Handoff{Target: target, Status: events.Success, Text: text},
		reviewerOperation{&ops.Verdict{Target: target, Result: events.Fail, Text: text}},
		&ops.Edit{Target: target, Title: &text},
		&ops.Edit{Target: target, Title: new(text + " again"), Body: &text},
		&ops.Edit{Target: target, Body: new("")},
		&ops.Edit{Target: target, Priority: new(n % 5), Add: ops.Links{BlockedBy: other}},
		&ops.Edit{Target: target, ClearPriority: true, Remove: ops.Links{BlockedBy: other}},
		&ops.Edit{Target: target, Add: ops.Links{Parent: other[0]}},
		&ops.Edit{Target: target, Remove: ops.Links{Parent: other[0]}},
		&ops.Edit{Target: target, Add: ops.Links{Related: other}},
		&ops.Edit{Target: target, Remove: ops.Links{Related: other}},
		&ops.Label{Target: target, Add: []string{"x"}},
		&ops.Label{Target: target, Remove: []string{"x"}},
		setMetadata("k", text),
		&ops.SetMetadata{Target: target, Values: map[string]events.Value{"k": ""}},
		setMetadata(issue.AttentionKey, issue.Stuck),
		setMetadata(issue.AttentionMessageKey, text),
		setMetadata(issue.AttentionKey, issue.OK),
		&ops.Notify{Target: target, To: "lead", Message: &text},
		&ops.Comment{Ref: ref, Body: text},
		editLastComment,
		&ops.Comment{Ref: ref, Body: "@lead, see " + other[0]},
		&ops.ClearMentions{Address: "lead"},
		&ops.Attach{Target: target, Files: []ops.File{{Name: "log", Content: []byte(text)}}, Replace: true},
		&ops.Detach{Target: target, Name: "log"},
		&ops.Hold{Target: target, Reason: text},
		&ops.ClearHold{Target: target},
		newPlanOperation(text, 2+n%3),
		reviewerOperation{&ops.Close{Target: target, Reason: events.WontFix, Message: "No need for " + text}},
		&ops.Reopen{Target: target},
		&ops.Delete{Target: target},
		&ops.Restore{Target: target},
		&ops.Restore{Target: target},
		&ops.Assign{Target: target, Owner: text},
		&ops.Unassign{Target: target},
		&ops.Create{Title: text},
		&ops.ResolveConflict{Target: target},
		&ops.ResolveConflict{Target: target, Take: true},
		remoteOperation{&ops.Claim{Target: target}},
	}
}

// applyEveryOperation has one clone write every type of event on the task, which the other clones meet in later merges.
func (w *world) applyEveryOperation(c *clone) {
	task := w.refs[2]
	for _, operation := range w.listOperations(c, task, 0) {
		if _, isRemote := operation.(remoteOperation); !isRemote {
			w.applyOperation(c, operation)
		}
	}
	written := map[events.Type]bool{(*events.Conflict).Type(nil): true} // Only a merge writes a conflict.
	for _, e := range w.eventsIn(c, task) {
		written[e.Type] = true
	}
	for _, e := range w.eventsIn(c, w.refs[3]) {
		written[e.Type] = true
	}
	for _, payload := range events.ListPayloads() {
		switch {
		case written[payload.Type()]:
		case len(issue.ListWrites(payload)) > 0:
			w.Fatalf("%s overwrites a value: add its operation to listOperations, and its field to observeValues", payload.Type())
		default:
			w.applyOperation(c, operationFunc(func(tx *storage.Transaction) (*issue.Issue, error) {
				is, err := tx.Resolve(string(task))
				if err == nil {
					tx.Emit(is, payload)
				}
				return is, err
			}))
		}
	}
}

// applyOperation records the events of an operation, unless a rule refuses it. It returns the uid of its subject.
func (w *world) applyOperation(c *clone, operation storage.Operation) events.UID {
	b := c.Board
	switch wrapper := operation.(type) {
	case remoteOperation:
		b, operation = b.WithSync(true), wrapper.Operation
	case reviewerOperation:
		b, operation = b.WithActor("reviewer"), wrapper.Operation
	}
	outcome, err := b.ApplyOne(w.ctx, operation)
	if err != nil && !failure.Conflict.Is(err) && !failure.NotFound.Is(err) && !failure.Validation.Is(err) {
		w.Fatal(err)
	}
	for i, e := range outcome.Events {
		seen := slices.DeleteFunc(w.eventsIn(c, e.Issue), func(stored events.Event) bool {
			return slices.ContainsFunc(outcome.Events[i:], func(entry storage.Entry) bool { return entry.UID == stored.UID })
		})
		done, before := write{Event: e.Event, values: map[events.Field]string{}}, observeValues(seen)
		for _, earlier := range seen {
			if done.saw = append(done.saw, earlier.UID); e.UID <= earlier.UID {
				w.Fatalf("%s sorts before %s, which it saw", e.Type, earlier.Type)
			}
		}
		after := observeValues(append(seen, e.Event))
		for _, field := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
			if before[field] != after[field] {
				done.values[field] = after[field]
			}
		}
		w.acked[e.UID] = done
	}
	if outcome.Issue == nil {
		return ""
	}
	return outcome.UID
}

// observeValues reads every field but the owner from the fold of list. It does not use issue.ListWrites, which it checks.
func observeValues(list []events.Event) map[events.Field]string {
	is, _ := issue.Fold("", list)
	if is == nil {
		return nil
	}
	values := map[events.Field]string{
		events.FieldTitle: is.Title, events.FieldBody: is.Body, events.FieldParent: string(is.Parent), events.FieldHold: is.Work.Hold,
	}
	if is.Priority != nil {
		values[events.FieldPriority] = fmt.Sprint(*is.Priority)
	}
	if is.Close != nil {
		values[events.FieldStatus] = is.Close.Message
	}
	if is.Deleted() {
		values[events.FieldDeleted] = "deleted"
	}
	if is.Work.Plan != nil {
		values[events.FieldPlan] = fmt.Sprint(is.Work.Plan.MaxParallel)
	}
	if is.Work.Task != nil {
		values[events.FieldTask] = is.Work.Task.Verify
	}
	for _, label := range is.Labels {
		values[events.FieldLabel.WithKey(label)] = "present"
	}
	for kind, uids := range map[events.Field][]events.UID{events.FieldBlockedBy: is.BlockedBy, events.FieldRelated: is.Related} {
		for _, uid := range uids {
			values[kind.WithKey(string(uid))] = "present"
		}
	}
	for key, value := range is.Metadata {
		values[events.FieldMetadata.WithKey(key)] = string(value)
	}
	for _, attachment := range is.Attachments {
		values[events.FieldAttachment.WithKey(attachment.Name)] = string(attachment.File)
	}
	for _, comment := range issue.FoldComments(list) {
		values[events.FieldComment.WithKey(string(comment.UID))] = comment.Body
	}
	return values
}

// checkValues checks that each acknowledged value is in effect, superseded by a writer that saw it, or an open conflict.
func (w *world) checkValues(is *issue.Issue) {
	list := w.eventsIn(w.clones[0], is.UID)
	effective := observeValues(list)
	for _, e := range list {
		for _, replaced := range e.Replaces {
			if !slices.Contains(w.acked[e.UID].saw, replaced) {
				w.Fatalf("%s replaces %s, which it had not seen", e.Type, replaced)
			}
		}
		for field, value := range w.acked[e.UID].values {
			// A write of the current value changes nothing, and is known by the heads that it lists.
			isSuperseded := slices.ContainsFunc(list, func(later events.Event) bool {
				_, isChanged := w.acked[later.UID].values[field]
				writesField := slices.ContainsFunc(issue.ListWrites(later.Payload), func(write issue.Write) bool { return write.Field == field })
				return (isChanged || writesField) && slices.Contains(w.acked[later.UID].saw, e.UID)
			})
			isReported := slices.ContainsFunc(is.Conflicts, func(c events.Conflict) bool { return c.Field == field && c.Loser == e.UID })
			w.checkValue(e, field, value, effective[field], isSuperseded, isReported)
		}
	}
}

func (w *world) checkValue(e events.Event, field events.Field, value, effective string, isSuperseded, isReported bool) {
	update, isMetadata := e.Payload.(*events.MetadataUpdated)
	_, isCreate := e.Payload.(*events.Created)
	isAlarm := func(value string) bool { return value != "" && value != string(events.Text(issue.OK)) }
	switch {
	case isReported && (isSuperseded || value == effective):
		w.Fatalf("the %s %q is a conflict, although it is superseded or in effect", field, value)
	case isSuperseded || value == effective:
	case field == events.FieldMetadata.WithKey(issue.AttentionKey) && isAlarm(value) && !isAlarm(effective):
		w.Fatalf("the alarm %s was lost to %s", value, effective)
	case isMetadata && update.Implied && isReported:
		w.Fatalf("the implied %s is a conflict", field)
	case isMetadata && update.Implied:
	case isCreate && w.isCreateSuperseded(e, field):
	case !isReported:
		w.Fatalf("the %s %q from %s was overruled by %q without a conflict", field, value, e.Type, effective)
	}
}

// isCreateSuperseded reports whether the first create of e's issue, which every writer is taken to have seen, has e's value for field.
func (w *world) isCreateSuperseded(e events.Event, field events.Field) bool {
	list := w.eventsIn(w.clones[0], e.Issue)
	return w.acked[list[0].UID].values[field] == w.acked[e.UID].values[field]
}
