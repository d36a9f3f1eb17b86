// Package doctor checks a board against its events, and repairs derived data.
package doctor

import (
	"cmp"
	"context"
	"fmt"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// Check is a category of findings.
type Check string

// The checks. A front end runs CheckHooks, since hooks are outside the board.
const (
	CheckFormat    Check = "format"
	CheckSnapshots Check = "snapshots"
	CheckEvents    Check = "events"
	CheckLinks     Check = "links"
	CheckIDs       Check = "ids"
	CheckWork      Check = "work"
	CheckCache     Check = "cache"
	CheckSync      Check = "sync"
	CheckHooks     Check = "hooks"
)

// Finding is an error or a warning.
type Finding struct {
	Check Check
	// Issue is a short id, if the finding concerns one issue.
	Issue   string
	Message string
	// Warning marks a state that may be intended or cannot be changed. It does not fail the check.
	Warning bool
	// Fixable means that Run can repair the finding, and Fixed that it did.
	Fixable, Fixed bool

	repair storage.Operation
}

// Diagnosis is the result of Run.
type Diagnosis struct {
	Issues, Events int
	Findings       []Finding
}

// CountErrors counts the findings that are neither warnings nor fixed.
func (d Diagnosis) CountErrors() (count int) {
	for _, f := range d.Findings {
		if !f.Warning && !f.Fixed {
			count++
		}
	}
	return count
}

// Run checks the whole board. With fix it repairs the Fixable findings, in one commit.
func Run(ctx context.Context, b *board.Board, fix bool) (Diagnosis, error) {
	d, err := board.Read(ctx, b, checkBoard)
	if err != nil {
		return d, err
	}
	syncFindings, err := checkSync(ctx, b.Replica(), fix)
	if d.Findings = append(d.Findings, syncFindings...); err != nil || !fix {
		return d, err
	}
	var repairs []storage.Operation
	for _, f := range d.Findings {
		if f.repair != nil {
			repairs = append(repairs, f.repair)
		}
	}
	if len(repairs) > 0 {
		if _, err := b.Apply(ctx, repairs...); err != nil {
			return d, err
		}
	}
	for i := range d.Findings {
		f := &d.Findings[i]
		if f.Fixed = f.Fixable; f.Check == CheckCache {
			err = cmp.Or(err, index.Drop(b.Session().Store))
		}
	}
	return d, err
}

func checkBoard(s *storage.Snapshot) (d Diagnosis, err error) {
	if err := s.CheckFormat(); err != nil {
		return Diagnosis{Findings: []Finding{{Check: CheckFormat, Message: err.Error()}}}, nil //nolint:nilerr // It is a finding.
	}
	checks, err := checkIssues(s)
	if err != nil {
		return d, err
	}
	issues := map[events.UID]*issue.Issue{}
	staleCount := 0
	for _, c := range checks {
		d.Issues, d.Events, issues[c.uid] = d.Issues+1, d.Events+c.eventCount, c.state
		d.Findings = append(d.Findings, c.findings...)
		if c.isCacheStale {
			staleCount++
		}
	}
	if staleCount > 0 {
		d.Findings = append(d.Findings, Finding{Check: CheckCache, Fixable: true, Message: fmt.Sprintf("the cache disagrees with the board on %d of its issues", staleCount)})
	}
	linkFindings, err := checkLinks(s, issues)
	d.Findings = append(d.Findings, linkFindings...)
	return d, err
}
