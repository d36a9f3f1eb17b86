// Package move transfers issues to another project's board.
//
// Two boards cannot share a commit, so the copy is committed first and the original is deleted second.
// An interruption leaves the issue on both boards, and repeating the move completes it.
package move

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/exporter"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/importer"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
)

// Request names the issue to move.
type Request struct {
	Ref string
	// Single leaves the descendants behind.
	Single bool
	// Dry checks the move and writes nothing.
	Dry bool
	// Comment is added to the moved issue.
	Comment string
}

// Result describes a move.
type Result struct {
	// Issues has the requested issue first, and then its descendants.
	Issues []Moved
	// DroppedLinks describes the links that cannot cross projects.
	DroppedLinks []string
	Changed, Dry bool
}

// Moved has an issue's qualified refs before and after.
type Moved struct {
	UID             events.UID
	Title, From, To string
}

// maxAttempts limits the copies made while other writers keep changing the issues.
const maxAttempts = 5

var errSourceChanged = errors.New("the issues changed during the move")

// Move copies an issue and its descendants to destination with all their events, and leaves a pointer on source.
func Move(ctx context.Context, source, destination *board.Board, req Request) (result Result, err error) {
	project, err := destination.GetProject(ctx)
	if err != nil {
		return result, err
	}
	for range maxAttempts {
		p, err := board.Read(ctx, source, func(s *storage.Snapshot) (*transfer, error) { return planTransfer(s, req, project) })
		if err != nil {
			return result, err
		}
		hasChanged := result.Changed
		result, err = p.commitTransfer(ctx, source.WithDryRun(req.Dry), destination.WithDryRun(req.Dry))
		if result.Changed = result.Changed || hasChanged; !errors.Is(err, errSourceChanged) {
			return result, err
		}
		req.Comment = ""
	}
	return result, failure.Conflict.New("%w, and are now on both boards; repeat the command to complete it", errSourceChanged)
}

// transfer is a move as planned on one snapshot of the source.
type transfer struct {
	Request
	sourceProject, destinationProject string
	// issues are those to move. versions has the number of event files of each.
	issues   []*issue.Issue
	versions map[events.UID]int
	// neighbors are the issues that stay, and that those in issues link to.
	neighbors map[events.UID]*issue.Issue
	// isRepeat means that the source already points to the destination. Only later events are copied.
	isRepeat bool
	file     *importer.File
}

func planTransfer(s *storage.Snapshot, req Request, project string) (t *transfer, err error) {
	t = &transfer{Request: req, sourceProject: s.Manifest.Project, destinationProject: project, neighbors: map[events.UID]*issue.Issue{}}
	if strings.EqualFold(project, t.sourceProject) {
		return nil, failure.Validation.New("%s is already in project %s; name another from kata projects", req.Ref, project)
	}
	if t.issues, t.versions, err = t.selectIssues(s); err != nil {
		return nil, err
	}
	t.isRepeat = t.issues[0].Deleted()
	for _, is := range t.issues {
		if err := t.checkMovable(s, is); err != nil {
			return nil, err
		}
		for _, uid := range slices.Concat([]events.UID{is.Parent}, is.BlockedBy, is.Related) {
			if uid != "" && t.versions[uid] == 0 {
				if t.neighbors[uid], err = s.GetIssue(uid); err != nil {
					return nil, err
				}
			}
		}
	}
	var export bytes.Buffer
	summary, err := exporter.WriteIssues(&export, s.Tree, slices.Collect(maps.Keys(t.versions)), func(e events.Event) bool { return !t.isRepeat || !isDeparture(e) })
	if err != nil {
		return nil, err
	} else if len(summary.Problems) > 0 {
		return nil, failure.Validation.New("%w; repair it before the move, which would lose it", &summary.Problems[0])
	}
	t.file, err = importer.Read(&export, importer.Options{})
	return t, err
}

// selectIssues returns the issue and its descendants, parents first.
func (t *transfer) selectIssues(s *storage.Snapshot) (issues []*issue.Issue, versions map[events.UID]int, err error) {
	root, err := s.ResolveAny(t.Ref)
	if err != nil {
		return nil, nil, err
	}
	isSelected := func(is *issue.Issue) bool {
		project, _ := storage.SplitRef(is.Text(issue.MovedToKey))
		return is.Deleted() == root.Deleted() && (!is.Deleted() || strings.EqualFold(project, t.destinationProject))
	}
	if !isSelected(root) {
		return nil, nil, storage.NewDeletedError(root)
	}
	issues, versions = []*issue.Issue{root}, map[events.UID]int{}
	for i := 0; i < len(issues); i++ {
		files, err := s.Tree.EventFiles(issues[i].UID)
		if versions[issues[i].UID] = len(files); err != nil || t.Single {
			return issues, versions, err
		}
		children, err := s.FindAll(index.Query{Terms: []issue.Term{issue.ParentTerm(issues[i].UID)}, Deleted: true, Order: query.ByOldest})
		if err != nil {
			return nil, nil, err
		}
		issues = append(issues, slices.DeleteFunc(children, func(child *issue.Issue) bool { return !isSelected(child) || child.UID == root.UID })...)
	}
	return issues, versions, nil
}

func (t *transfer) checkMovable(s *storage.Snapshot, is *issue.Issue) error {
	switch {
	case t.isRepeat:
	case is.IsTask() && t.versions[is.Parent] == 0 || t.Single && is.Work.Plan != nil:
		return failure.Conflict.New("%s is part of a plan; move the plan's root with all its descendants", is.ShortID)
	case is.IsOpen() && is.Claim().Claimed && is.Holder(s.At) != "" && !s.ActorHolds(is):
		return failure.Conflict.New("%s is claimed by %s, whose commands would fail after the move; wait, or run kata unassign %[1]s", is.ShortID, is.Owner).WithCode("already_claimed")
	}
	return nil
}

// isDeparture reports whether e is one of the two events that leave the pointer, or a conflict with that deletion.
func isDeparture(e events.Event) bool {
	switch p := e.Payload.(type) {
	case *events.Deleted:
		return true
	case *events.Conflict:
		return p.HiddenBy != "" && p.Field == events.FieldDeleted
	case *events.MetadataUpdated:
		return p.Diff[issue.MovedToKey].To != ""
	}
	return false
}

func (t *transfer) commitTransfer(ctx context.Context, source, destination *board.Board) (result Result, err error) {
	arrive := &arrival{transfer: t}
	arrived, err := destination.Apply(ctx, &destinationCheck{t}, &importer.Operation{File: t.file, IsTransfer: true}, arrive)
	if err != nil {
		return result, fmt.Errorf("project %s: %w", t.destinationProject, err)
	}
	// A short id that the destination already uses is lengthened.
	shortIDs, err := board.Read(ctx, destination, func(s *storage.Snapshot) (map[events.UID]string, error) {
		shortIDs := map[events.UID]string{}
		for _, is := range t.issues {
			shortIDs[is.UID] = s.GetShortID(is.UID)
		}
		return shortIDs, nil
	})
	if err != nil {
		return result, err
	}
	result = Result{Dry: t.Dry, Changed: arrived.Changed, DroppedLinks: arrive.droppedLinks}
	for _, is := range t.issues {
		result.Issues = append(result.Issues, Moved{is.UID, is.Title, t.sourceProject + "#" + is.ShortID, t.destinationProject + "#" + shortIDs[is.UID]})
	}
	departed, err := source.Apply(ctx, &departure{transfer: t, shortIDs: shortIDs})
	if result.Changed = result.Changed || departed.Changed; err != nil && !t.Dry {
		err = fmt.Errorf("%w; %s is now on both boards, so repeat the command to complete the move", err, t.issues[0].ShortID)
	}
	return result, err
}
