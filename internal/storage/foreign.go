package storage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
)

// maxMoveCount bounds the chain of moves that a blocker in another project is followed through.
const maxMoveCount = 8

// foreignProject holds a snapshot of each of a project's clones on this machine, or why there is none.
type foreignProject struct {
	snapshots []*Snapshot
	err       error
}

// GetForeignIssue reads a blocker on another project's board, and follows it if it was moved.
// It returns nil if the issue is deleted or purged, and an error if it cannot be read for any reason.
func (s *Snapshot) GetForeignIssue(blocker issue.ForeignBlocker) (*issue.Issue, error) {
	project, id := blocker.Project, cmp.Or(string(blocker.UID), blocker.ShortID)
	for range maxMoveCount {
		is, err := s.ResolveInProject(project, id)
		if err != nil || is == nil || !is.Deleted() {
			return is, err
		}
		if project, id = SplitRef(is.Text(issue.MovedToKey)); project == "" {
			return nil, nil
		}
	}
	return nil, fmt.Errorf("it was moved more than %d times", maxMoveCount)
}

// ResolveInProject is ResolveAny on the board of any project. Of several clones it returns
// the most recently updated copy. It returns nil if id is the uid of a purged issue.
func (s *Snapshot) ResolveInProject(name, id string) (newest *issue.Issue, err error) {
	project := foreignProject{snapshots: []*Snapshot{s}}
	if !strings.EqualFold(name, s.Manifest.Project) {
		project = s.loadForeignProject(strings.ToLower(name))
	}
	err = project.err
	for _, other := range project.snapshots {
		is, resolveErr := other.ResolveAny(id)
		if err = cmp.Or(err, resolveErr); failure.NotFound.Is(resolveErr) {
			purged, _ := other.Tree.PurgedSince("") // If the list is unreadable, resolveErr is returned.
			if slices.Contains(purged, events.UID(id)) {
				return nil, nil
			}
		}
		if resolveErr == nil && (newest == nil || is.UpdatedAt > newest.UpdatedAt) {
			newest = is
		}
	}
	if newest != nil {
		return newest, nil
	}
	return nil, err
}

func (s *Snapshot) loadForeignProject(name string) foreignProject {
	project, ok := s.foreign[name]
	if ok {
		return project
	}
	var roots []string
	if project.err = errors.New("other projects are not available here"); s.FindProjectRoots != nil {
		roots, project.err = s.FindProjectRoots(name)
	}
	for _, root := range roots {
		snapshot, err := openProjectSnapshot(root, s.Env.WithoutRepository())
		if project.err = cmp.Or(project.err, err); err == nil {
			project.snapshots = append(project.snapshots, snapshot)
		}
	}
	if s.foreign == nil {
		s.foreign = map[string]foreignProject{}
	}
	s.foreign[name] = project
	return project
}

func openProjectSnapshot(root string, env Env) (snapshot *Snapshot, err error) {
	session, err := OpenSession(root, env)
	if err != nil {
		return nil, err
	}
	tip, err := session.Store.Ref(gitstore.BoardRef)
	if err == nil {
		snapshot, err = session.OpenSnapshot(session.Store, tip)
	}
	if err != nil {
		return nil, errors.Join(err, session.Store.Close())
	}
	return snapshot, nil
}

func (s *Snapshot) closeForeignProjects() {
	for _, project := range s.foreign {
		for _, snapshot := range project.snapshots {
			snapshot.Close()
			_ = snapshot.Store.Close() // Nothing was written to it.
		}
	}
	s.foreign = nil
}
