package view

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/parallel"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
)

// Activity is an event of a period. Its payload is without a body, since a period can span the whole board.
type Activity struct {
	events.Event
	Project, ShortID, Title string
	// Parent is the short id of the parent at a close, and Unblocks names the issues that the close made ready.
	Parent   string
	Unblocks []string
}

// Digest lists what happened in a period.
func Digest(ctx context.Context, b *board.Board, p Period) ([]*Activity, error) {
	return board.Read(ctx, b, func(s *storage.Snapshot) ([]*Activity, error) {
		list, err := listActivities(s, p, "")
		for _, a := range list {
			if _, closed := a.Payload.(*events.Closed); closed && err == nil {
				a.Unblocks, err = listUnblocked(s, a.Header)
			}
		}
		return list, err
	})
}

// listActivities lists the period's events, of one type or with "" of all, in the order of their wall times.
func listActivities(s *storage.Snapshot, p Period, eventType events.Type) (list []*Activity, err error) {
	if p.Until != 0 && p.Until <= p.Since {
		return nil, failure.Validation.New("the period ends at %s, which is not after its start at %s", p.Until, p.Since)
	}
	byIssue, err := readActivity(s, eventType, p.Since)
	var problems []boardtree.Problem
	for _, a := range byIssue {
		problems = append(problems, a.Problems...)
		for _, e := range a.Events {
			if p.includesEvent(e) && cmp.Or(eventType, e.Type) == e.Type {
				list = append(list, &Activity{Event: e, Project: s.Manifest.Project, ShortID: a.ShortID, Title: a.Title})
			}
		}
	}
	s.WarnProblems(problems)
	slices.SortFunc(list, func(a, b *Activity) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.UID, b.UID)) })
	for _, a := range list {
		if p, closed := a.Payload.(*events.Closed); closed && p.Parent != "" {
			a.Parent = peekShortID(s, p.Parent)
		}
	}
	return list, err
}

// maxUncachedIssues is the number of changed issues up to which reading their events costs little, even on every call.
const maxUncachedIssues = 200

// readActivity returns the events of the issues that changed since a time. Only a long period builds the cache of all events.
func readActivity(s *storage.Snapshot, eventType events.Type, since events.Time) ([]index.Activity, error) {
	ix, err := s.LoadIndex()
	if err != nil {
		return nil, err
	}
	changed := index.Query{Deleted: true, Where: query.TimeRange{Field: query.UpdatedAt, From: since, To: math.MaxInt64}}
	if count, err := ix.Count(changed); err == nil && count > maxUncachedIssues {
		return index.ListActivity(s.Store, s.Tree, eventType, since)
	}
	issues, err := s.FindAll(changed)
	if err != nil {
		return nil, err
	}
	list := make([]index.Activity, len(issues))
	return list, parallel.For(len(issues), func(i int) (err error) {
		list[i], err = index.ReadActivity(s.Tree, issues[i], eventType, since)
		return err
	})
}

// AuditRequest selects close events.
type AuditRequest struct {
	Period
	// Parent is the ref of the parent that an issue had when it was closed.
	Parent string
	Reason string
	// NoEvidence keeps only the closes that have none.
	NoEvidence bool
}

// AuditCloses lists close events, those of issues since reopened included.
func AuditCloses(ctx context.Context, b *board.Board, req AuditRequest) ([]*Activity, error) {
	return board.Read(ctx, b, func(s *storage.Snapshot) (_ []*Activity, err error) {
		var rule issue.CloseRule
		if req.Reason != "" {
			rule, err = issue.ParseReason(req.Reason)
		}
		parent := new(issue.Issue)
		if req.Parent != "" && err == nil {
			parent, err = s.ResolveAny(req.Parent)
		}
		if err != nil {
			return nil, err
		}
		list, err := listActivities(s, req.Period, (*events.Closed).Type(nil))
		return slices.DeleteFunc(list, func(a *Activity) bool {
			p := a.Payload.(*events.Closed)
			return cmp.Or(rule.Reason, p.Reason) != p.Reason || cmp.Or(parent.UID, p.Parent) != p.Parent || req.NoEvidence && len(p.Evidence) > 0
		}), err
	})
}

// peekShortID is Snapshot.GetShortID for many issues.
func peekShortID(s *storage.Snapshot, uid events.UID) string {
	if is, _ := s.PeekIssue(uid); is != nil {
		return is.ShortID
	}
	return uid.Short()
}
