package ops

import (
	"cmp"
	"fmt"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// ApplyPlan creates or updates a plan's issues.
type ApplyPlan struct {
	storage.IndexReader
	Plan *workflow.Plan
	// Under is the ref of the tasks' parent. Without it the plan has its own root, and may create the board.
	Under string

	result Applied
}

// Applied is the result of ApplyPlan.
type Applied struct {
	Root storage.Item
	// Tasks maps each task name of the plan to its short id. Added and Updated hold names.
	Tasks          map[string]string
	Added, Updated []string
	Changed        bool
	Cycle          int
	// Held means that Cycle exceeds the plan's limit, and waits for a person.
	Held bool
}

// CreatesBoard implements storage.BoardCreator.
func (op *ApplyPlan) CreatesBoard() bool { return op.Under == "" }

// Apply implements storage.Operation.
func (op *ApplyPlan) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	firstEvent := len(tx.Events)
	if err := op.restoreUndone(tx); err != nil {
		return nil, err
	}
	a, err := op.computeSteps(tx)
	if err == nil && len(a.Steps) > 0 {
		err = op.emitSteps(tx, a)
	}
	if err != nil {
		return nil, err
	}
	op.result = Applied{Tasks: map[string]string{}, Added: a.Added, Updated: a.Updated, Changed: len(tx.Events) > firstEvent, Cycle: a.Cycle, Held: a.Held}
	for _, task := range op.Plan.Tasks {
		if is, _ := tx.PeekIssue(workflow.TaskUID(a.Root, task.Name)); is != nil && !is.Deleted() {
			op.result.Tasks[task.Name] = is.ShortID
			if tx.IsModified(is.UID) && is.Work.Target() == "" && is.Work.Handoff.IsSuccessful() {
				tx.WarnOnce(string(is.Work.Handoff.ID), func() string {
					return fmt.Sprintf("%s was handed off before this change, and does not run again; if it should, run: kata verdict %s fail -m TEXT", is.Name(), is.ShortID)
				})
			}
		}
	}
	return tx.GetIssue(a.Root)
}

// BuildResult implements ResultBuilder.
func (op *ApplyPlan) BuildResult(outcome storage.Outcome) Applied {
	op.result.Root = outcome.Item
	return op.result
}

// restoreUndone restores the root and the tasks of the plan that an undo of an earlier application deleted.
func (op *ApplyPlan) restoreUndone(tx *storage.Transaction) error {
	root := workflow.RootUID(op.Plan.Slug)
	if op.Under != "" {
		parent, err := tx.Resolve(op.Under)
		if err != nil {
			return err
		}
		root = parent.UID
	}
	uids := []events.UID{root}
	for _, task := range op.Plan.Tasks {
		uids = append(uids, workflow.TaskUID(root, task.Name))
	}
	for _, uid := range uids {
		if is, _ := tx.PeekIssue(uid); is == nil || !is.Deleted() { // computeSteps reports any error.
			continue
		}
		is, readErr := tx.GetIssue(uid)
		list, _, err := tx.Tree.Events(uid)
		if err := cmp.Or(readErr, err); err != nil {
			return err
		}
		if _, isUndone := issue.FindUndoneCreation(list); isUndone {
			tx.Emit(is, &events.Restored{})
		}
	}
	return nil
}

func (op *ApplyPlan) computeSteps(tx *storage.Transaction) (_ *workflow.Application, err error) {
	var parent *issue.Issue
	if op.Under != "" {
		if parent, err = tx.Resolve(op.Under); err != nil {
			return nil, err
		}
	}
	purged, readErr := tx.Tree.TombstoneFiles()
	// An issue that is deleted, purged or unreadable must not be created again with the same uid.
	isRemoved := func(uid events.UID) bool {
		is, err := tx.GetIssue(uid)
		if !storage.IsUnreadable(err) {
			readErr = cmp.Or(readErr, err)
		}
		return is != nil && is.Deleted() || err != nil || purged[uid] != nil
	}
	a, err := storage.EvaluateRules(tx.Snapshot, func(phases *workflow.Phases) (*workflow.Application, error) {
		return phases.Apply(op.Plan, parent, isRemoved)
	})
	return a, cmp.Or(readErr, err)
}

// emitSteps dates new tasks one millisecond apart, after their siblings, so that a list by age has the plan's order.
func (op *ApplyPlan) emitSteps(tx *storage.Transaction, a *workflow.Application) error {
	at := max(tx.At, a.Newest+1)
	for _, step := range a.Steps {
		if _, creates := step.Payload.(*events.Created); creates {
			is := &issue.Issue{UID: step.Issue, ShortID: step.Issue.Short()}
			tx.AddEvent(is, is.NewEvent(step.Payload, tx.Actor.Name, at))
			at++
			continue
		}
		is, err := tx.GetIssue(step.Issue)
		if err != nil {
			return err
		}
		tx.Emit(is, step.Payload)
	}
	tx.Subject = fmt.Sprintf("%s: apply the plan %s (%d added, %d updated)", tx.GetShortID(a.Root), op.Plan.Slug, len(a.Added), len(a.Updated))
	return nil
}
