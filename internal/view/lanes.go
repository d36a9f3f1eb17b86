package view

import (
	"cmp"
	"context"
	"slices"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// Stage is a column of the board. Every issue is in exactly one.
type Stage string

// The stages. An open issue's stage follows its phase, unless it has an alert.
const (
	StageAlert     Stage = "alert"
	StageWaiting   Stage = "waiting"
	StageReady     Stage = "ready"
	StageWorking   Stage = "working"
	StageHandedOff Stage = "handed-off"
	StageClosed    Stage = "closed"
)

// Lane holds the first issues of a stage: by priority, or by update time for closed issues.
type Lane struct {
	Stage Stage
	Rows  []Row
	Count int
	// Partial means that Count is a lower bound, because the scan limit was reached.
	Partial bool
}

// The scan limits of Lanes, which bound its time on a board of any size.
const maxFullScan, maxScanPerTerm = 2000, 300

// Lanes groups the issues that match by stage, and returns up to limit of each. The filter's status is ignored.
func Lanes(ctx context.Context, b *board.Board, filter query.Filter, limit int) ([]Lane, error) {
	filter.Status = ""
	return board.Read(ctx, b, func(s *storage.Snapshot) (lanes []Lane, err error) {
		selection, err := s.SelectFilter(filter)
		if err != nil {
			return nil, err
		}
		c := classifier{snapshot: s, stages: map[events.UID]Stage{}, members: map[Stage][]*issue.Issue{}, partial: map[Stage]bool{}}
		if err := c.classifyOpen(selection.Narrow(query.Status(issue.Open))); err != nil {
			return nil, err
		}
		for _, stage := range []Stage{StageAlert, StageWaiting, StageReady, StageWorking, StageHandedOff} {
			lane, err := c.buildLane(stage, limit)
			if err != nil {
				return nil, err
			}
			lanes = append(lanes, lane)
		}
		closed, err := listPage(s, selection.Narrow(query.Status(issue.Closed)), ListRequest{Limit: limit, Total: true})
		if err != nil {
			return nil, err
		}
		return append(lanes, Lane{Stage: StageClosed, Rows: closed.Rows, Count: *closed.Total}), nil
	})
}

type classifier struct {
	snapshot *storage.Snapshot
	stages   map[events.UID]Stage
	members  map[Stage][]*issue.Issue
	partial  map[Stage]bool
	// totals has the count of each stage that includes issues that are not in members.
	totals map[Stage]int
}

// classifyOpen reads all open issues if there are at most maxFullScan. Otherwise it samples
// those with each term that can exclude an issue from StageReady, and those with no such term.
func (c *classifier) classifyOpen(open *storage.Selection) error {
	if count, err := open.Count(); err != nil || count <= maxFullScan {
		_, scanErr := c.classifyFirst(open, maxFullScan)
		return cmp.Or(err, scanErr)
	}
	terms := append(listAlertTerms(),
		issue.OwnedTerm, issue.MetaValueTerm(issue.AttentionKey, issue.OK), issue.TaskTerm, issue.PlanTerm,
		issue.DependentTerm, issue.MetaTerm(issue.ScheduledKey), issue.MetaTerm(issue.SomedayKey),
	)
	for _, term := range terms {
		sampled, err := c.classifyFirst(open.Narrow(query.Term(term)), maxScanPerTerm)
		if err != nil {
			return err
		}
		for _, stage := range sampled {
			c.partial[stage] = true
		}
	}
	// The rest are ready or waiting, which the index can count.
	rest := open.Narrow(query.Not{Operand: query.AnyTerm(terms...)})
	ready := rest.Narrow(query.Ready)
	previousCounts := map[Stage]int{StageReady: len(c.members[StageReady]), StageWaiting: len(c.members[StageWaiting])}
	_, restErr := c.classifyFirst(rest, maxScanPerTerm)
	_, readyErr := c.classifyFirst(ready, maxScanPerTerm)
	restCount, restCountErr := rest.Count()
	readyCount, err := ready.Count()
	c.totals = map[Stage]int{StageReady: previousCounts[StageReady] + readyCount, StageWaiting: previousCounts[StageWaiting] + restCount - readyCount}
	return cmp.Or(restErr, readyErr, restCountErr, err)
}

// classifyFirst reads up to limit issues. If more remain, it returns the stage of each that it read.
func (c *classifier) classifyFirst(selection *storage.Selection, limit int) ([]Stage, error) {
	var sampled []Stage
	for is, err := range selection.Scan(query.ByPriority) {
		if err != nil || len(sampled) == limit {
			return sampled, err
		}
		if c.stages[is.UID] == "" {
			stage, err := getStage(c.snapshot, is)
			if err != nil {
				return nil, err
			}
			c.stages[is.UID], c.members[stage] = stage, append(c.members[stage], is)
		}
		sampled = append(sampled, c.stages[is.UID])
	}
	return nil, nil
}

func getStage(s *storage.Snapshot, is *issue.Issue) (Stage, error) {
	row, err := buildStateRow(s, is)
	if kind, _ := getAlert(row, s.At); kind != "" || err != nil {
		return StageAlert, err
	}
	progress, err := s.GetProgress(is)
	switch phase := progress.Phase; {
	case phase == workflow.HandedOff || phase == workflow.Accepted:
		return StageHandedOff, err
	case phase == workflow.Working || phase == workflow.Ready && !is.IsTask() && is.Attention() == issue.OK && !is.Work.Reported():
		return StageWorking, err
	case phase == workflow.Ready:
		return StageReady, err
	}
	return StageWaiting, err
}

func (c *classifier) buildLane(stage Stage, limit int) (Lane, error) {
	members := c.members[stage]
	slices.SortFunc(members, query.ByPriority.Compare)
	lane := Lane{Stage: stage, Count: max(len(members), c.totals[stage]), Partial: c.partial[stage]}
	for _, is := range members[:min(len(members), limit)] {
		row, err := buildRow(c.snapshot, is)
		if err != nil {
			return lane, err
		}
		lane.Rows = append(lane.Rows, row)
	}
	return lane, nil
}
