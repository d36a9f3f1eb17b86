package ops

import (
	"cmp"
	"context"
	"fmt"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
)

// TargetOperation is an operation that embeds Target.
type TargetOperation interface {
	storage.Operation
	RequireRevision(revision *int)
	getTarget() *Target
}

// RequireRevision sets IfMatch.
func (t *Target) RequireRevision(revision *int) { t.IfMatch = revision }

func (t *Target) getTarget() *Target { return t }

// Bulk applies one operation to several issues, to all or to none. It has one outcome per issue.
type Bulk struct {
	// Refs names the issues, or else Query selects them. A blank query selects none.
	Refs  []string
	Query *string
	// Operation is applied with each issue as its Ref.
	Operation TargetOperation

	expr query.Expr
}

// Validate implements storage.Validator.
func (op *Bulk) Validate() (err error) {
	switch {
	case (op.Query == nil) == (len(op.Refs) == 0):
		return failure.Usage.New("name the issues by their refs or by a query, and not by both")
	case op.Operation.getTarget().IfMatch != nil && len(op.Refs) != 1:
		return failure.Usage.New("a revision to match belongs to one issue; give one ref, or leave the revision out")
	case op.Query != nil:
		op.expr, err = query.Parse(*op.Query)
	}
	if validator, ok := op.Operation.(storage.Validator); ok {
		err = cmp.Or(err, validator.Validate())
	}
	return err
}

// Prepare implements storage.Preparer.
func (op *Bulk) Prepare(ctx context.Context, snapshot *storage.Snapshot) (err error) {
	if preparer, ok := op.Operation.(storage.Preparer); ok {
		err = preparer.Prepare(ctx, snapshot)
	}
	if op.Query != nil && err == nil {
		_, err = snapshot.LoadIndex()
	}
	return err
}

// Apply selects every issue before it changes any, so that no change affects the selection.
func (op *Bulk) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	uids, err := op.SelectIssues(tx.Snapshot)
	if err != nil {
		return nil, err
	}
	tx.PreloadIssues(uids)
	changedCount, firstEvent := 0, len(tx.Events)
	for _, uid := range uids {
		eventCount := len(tx.Events)
		op.Operation.getTarget().Ref = string(uid)
		if err := tx.ApplyNested(op.Operation); err != nil && len(uids) > 1 {
			return nil, fmt.Errorf("none of the %d issues was changed, because of %s: %w", len(uids), tx.GetShortID(uid), err)
		} else if err != nil {
			return nil, err
		}
		if len(tx.Events) > eventCount {
			changedCount++
		}
	}
	if changedCount > 1 {
		tx.Subject = fmt.Sprintf("%d issues: %s", changedCount, tx.Events[firstEvent].Payload.Summary())
	}
	return nil, tx.ApplyNested() // An empty selection has no outcome either.
}

// SelectIssues returns the issues that Refs or Query names. It follows Validate.
func (op *Bulk) SelectIssues(s *storage.Snapshot) (uids []events.UID, err error) {
	if op.Query == nil {
		seen := map[events.UID]bool{}
		for _, ref := range op.Refs {
			is, err := s.Resolve(ref)
			if err != nil {
				return nil, err
			}
			if !seen[is.UID] {
				seen[is.UID], uids = true, append(uids, is.UID)
			}
		}
		return uids, nil
	}
	isCondition := func(leaf query.Expr) bool {
		_, isSort := leaf.(query.Sort)
		return !isSort && leaf != query.Expr(query.OpenByDefault{})
	}
	if !query.Contains(op.expr, isCondition) {
		return nil, nil
	}
	selection, err := s.Select(op.expr)
	if err != nil {
		return nil, err
	}
	for is, err := range selection.Scan(query.ByOldest) {
		if err != nil {
			return nil, err
		}
		uids = append(uids, is.UID)
	}
	return uids, nil
}
