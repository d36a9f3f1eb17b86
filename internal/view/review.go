package view

import (
	"cmp"
	"context"
	"slices"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// ReviewRequest selects a handoff and the part of its change to read.
type ReviewRequest struct {
	Ref string
	// Handoff defaults to the latest.
	Handoff events.UID
	// SinceVerdict compares with PreviousCommit instead of the base.
	SinceVerdict bool
	// SkipDiff leaves Base, Files and SinceVerdictFiles empty.
	SkipDiff bool
	coderepo.DiffOptions
}

// HandoffReview is a handoff with the evidence to judge it.
type HandoffReview struct {
	Row
	Handoff issue.Report
	// IsLatest is false once a newer handoff has replaced Handoff.
	IsLatest bool
	// Verdicts are those on Handoff, including the results of checks, oldest first.
	Verdicts []issue.Report
	// PreviousVerdict is the last verdict on an earlier handoff, and PreviousCommit the commit that it judged.
	PreviousVerdict *issue.Report
	PreviousCommit  string
	// MissingCommit is a commit that the diff needs and this clone lacks.
	MissingCommit string
	// Base is the commit that Files compares with. It is empty for a root commit.
	Base  string
	Files []coderepo.FileDiff
	// SinceVerdictFiles lists the files that differ from PreviousCommit, without hunks.
	SinceVerdictFiles []coderepo.FileDiff
}

// CanJudge reports whether a verdict on the handoff would have an effect.
func (r HandoffReview) CanJudge() bool {
	return r.IsLatest && r.IsOpen() && r.Work.Handoff.IsSuccessful()
}

// GetCheck returns the latest check of the handoff, or nil.
func (r HandoffReview) GetCheck() (check *events.Check) {
	for _, verdict := range r.Verdicts {
		check = cmp.Or(verdict.Check, check)
	}
	return check
}

// Review reads a handoff, its verdicts and its diff. A verifier's ref selects the task that it verifies.
func Review(ctx context.Context, b *board.Board, req ReviewRequest) (HandoffReview, error) {
	return readIssue(ctx, b, req.Ref, false, func(s *storage.Snapshot, is *issue.Issue) (r HandoffReview, err error) {
		if target := is.Work.Target(); target != "" {
			if is, err = s.Resolve(string(target)); err != nil {
				return r, err
			}
		}
		if r, err = readHandoff(s, is, req.Handoff); err != nil || r.Handoff.Commit == "" {
			return r, err
		}
		if req.SinceVerdict && r.PreviousCommit == "" {
			return r, failure.Conflict.New("no earlier handoff of %s has a verdict to compare with; show the whole change instead", is.ShortID).WithCode("no_verdict")
		}
		switch {
		case !hasCommit(ctx, s, r.Handoff.Commit):
			r.MissingCommit = r.Handoff.Commit
		case req.SinceVerdict && !hasCommit(ctx, s, r.PreviousCommit):
			r.MissingCommit = r.PreviousCommit
		case !req.SkipDiff:
			err = r.readDiff(ctx, s, req)
		}
		return r, err
	})
}

func readHandoff(s *storage.Snapshot, is *issue.Issue, handoff events.UID) (r HandoffReview, err error) {
	latest := is.Work.Handoff
	if latest == nil {
		return r, failure.Conflict.New("%s has no handoff; wait for one with: kata wait %[1]s --until handoff", is.ShortID).WithCode("no_handoff")
	}
	reports, err := s.ReadReports(is)
	if err != nil {
		return r, err
	}
	findHandoff := func(uid events.UID) int {
		return slices.IndexFunc(reports, func(report issue.Report) bool { return report.Kind == issue.HandoffReport && report.ID == uid })
	}
	index := findHandoff(cmp.Or(handoff, latest.ID))
	if index < 0 {
		return r, failure.NotFound.New("%s has no handoff %q; kata show %[1]s lists its reports", is.ShortID, cmp.Or(handoff, latest.ID))
	}
	r.Handoff, r.IsLatest = reports[index], reports[index].ID == latest.ID
	for _, report := range reports {
		if report.Kind != issue.VerdictReport {
			continue
		}
		// The result of a check never replaces a reviewer's verdict as the point of comparison.
		replacesPrevious := r.PreviousVerdict == nil || report.Check == nil || r.PreviousVerdict.Check != nil
		if judged := findHandoff(report.About); judged == index {
			r.Verdicts = append(r.Verdicts, report)
		} else if judged >= 0 && judged < index && reports[judged].Commit != "" && replacesPrevious {
			r.PreviousVerdict, r.PreviousCommit = &report, reports[judged].Commit
		}
	}
	r.Row, err = buildRow(s, is)
	return r, err
}

func hasCommit(ctx context.Context, s *storage.Snapshot, id string) bool {
	if !coderepo.IsID(id) {
		return false
	}
	_, ok := coderepo.ResolveCommit(ctx, s.Store, id)
	return ok
}

func (r *HandoffReview) readDiff(ctx context.Context, s *storage.Snapshot, req ReviewRequest) (err error) {
	git, commit := coderepo.Git{Dir: cmp.Or(s.Store.WorkTree(), s.Store.CommonDir()), Env: s.Env}, r.Handoff.Commit
	if req.SinceVerdict {
		r.Base = r.PreviousCommit
	} else if r.Base, err = r.findBase(ctx, s, git); err == nil && hasCommit(ctx, s, r.PreviousCommit) {
		r.SinceVerdictFiles, err = git.Diff(ctx, r.PreviousCommit, commit, coderepo.DiffOptions{Paths: req.Paths, OnlyCounts: true})
	}
	if err == nil {
		r.Files, err = git.Diff(ctx, r.Base, commit, req.DiffOptions)
	}
	return err
}

// findBase returns the newest ancestor of the handed-off commit that is not the issue's own work.
func (r *HandoffReview) findBase(ctx context.Context, s *storage.Snapshot, git coderepo.Git) (string, error) {
	commit := r.Handoff.Commit
	candidates := []string{r.Work.Base, r.Text(issue.StartKey), r.Text(issue.OntoKey)}
	dependencies, err := storage.EvaluateRules(s, func(phases *workflow.Phases) ([]*issue.Issue, error) { return phases.BuildsOn(r.Issue), nil })
	for _, other := range dependencies {
		// A subtask's commits are part of this change.
		if other.Work.Handoff != nil && other.Parent != r.UID {
			candidates = append(candidates, other.Work.Handoff.Commit)
		}
	}
	candidates = slices.DeleteFunc(candidates, func(id string) bool { return !hasCommit(ctx, s, id) })
	for _, branch := range []string{r.StartingRef, "main", "master", "origin/HEAD"} {
		if branch == "" {
			continue
		}
		if tip := git.ResolveCommit(ctx, branch); tip != "" {
			// A branch that has the commit no longer shows where the work began.
			if !git.Contains(ctx, tip, commit) {
				candidates = append(candidates, tip)
			}
			break
		}
	}
	if base := git.FindForkPoint(ctx, commit, candidates); base != "" {
		return base, err
	}
	return git.ResolveCommit(ctx, commit+"^"), err
}
