package storage

import (
	"errors"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
)

// Snapshot is the board at one commit. It is not safe for concurrent use.
type Snapshot struct {
	Session
	// Tip is the commit, or "" in a repository with no board.
	Tip      gitstore.ID
	Tree     *boardtree.Tree
	Manifest boardtree.Manifest
	// At is the time at which leases and dates are evaluated.
	At events.Time
	// IsHistorical marks a commit that the board's ref does not name. Its index is not saved.
	IsHistorical bool
	// IsBehind means that fetched events could not be merged, because the write lock was held.
	IsBehind bool
	// loaded has one copy of each issue that was read from the tree; a transaction mutates that copy.
	loaded      map[events.UID]*issue.Issue
	modified    overlay
	index       *index.Index
	searchIndex *index.Index
	// foreign has the boards of other projects that were opened to read blockers, by lower-case name.
	foreign map[string]foreignProject
	// source memoizes the workflow rules until the next change.
	source *ruleSource
}

// NotABoard is the error code for a commit that has no board.yaml.
const NotABoard = "not_a_board"

// OpenSnapshot opens the board at a commit. The caller closes it.
func (s *Session) OpenSnapshot(objects gitstore.Reader, tip gitstore.ID) (*Snapshot, error) {
	tree, err := boardtree.AtCommit(objects, tip)
	if err != nil {
		return nil, err
	}
	manifest, err := tree.Manifest()
	if err != nil {
		return nil, err
	}
	if tip != "" && manifest.Format == 0 {
		return nil, failure.Validation.New("commit %s holds no board.yaml, so it is not a kata board; point %s at one that is", tip, gitstore.BoardRef).
			WithCode(NotABoard)
	}
	return &Snapshot{Session: *s, Tip: tip, Tree: tree, Manifest: manifest, At: s.Now(), loaded: map[events.UID]*issue.Issue{}}, nil
}

// Reload returns an unmodified snapshot of the current tip, and closes s unless it is reused.
func (s *Snapshot) Reload() (*Snapshot, error) {
	tip, err := s.Store.Ref(gitstore.BoardRef)
	if err == nil && tip == s.Tip {
		s.At, s.source, s.modified = s.Now(), nil, overlay{}
		clear(s.loaded)
		s.closeForeignProjects()
		return s, nil
	}
	s.Close()
	if err != nil {
		return nil, err
	}
	return s.OpenSnapshot(s.Store, tip)
}

// Close releases the indexes.
func (s *Snapshot) Close() {
	for _, ix := range []*index.Index{s.index, s.searchIndex} {
		if ix != nil {
			ix.Close()
		}
	}
	s.index, s.searchIndex = nil, nil
	s.closeForeignProjects()
}

// NewNoBoardError is the error for a repository that has no board.
func NewNoBoardError() error {
	return failure.NotFound.New("this repository has no board; fetch one with kata sync, or start one with kata init, create, import or plan apply").
		WithCode("project_not_initialized")
}

// CheckFormat refuses a board whose format is newer than this program's.
func (s *Snapshot) CheckFormat() error {
	if s.Manifest.Format > boardtree.Format {
		return failure.Unavailable.New("the board has format %d, and this kata knows up to %d; upgrade kata. Nothing was written", s.Manifest.Format, boardtree.Format).
			WithCode("format_too_new")
	}
	return nil
}

// LoadIndex returns the index of the snapshot's commit. It omits a transaction's changes, which FindAll includes.
func (s *Snapshot) LoadIndex() (_ *index.Index, err error) {
	switch {
	case s.index != nil:
	case s.IsHistorical || s.Tip == "":
		s.index, err = index.OpenUnsaved(s.Store, s.Tree)
	default:
		s.index, err = index.Open(s.Store, s.Tree)
	}
	return s.index, err
}

// LoadSearchIndex is LoadIndex for the index that also has the words of each issue.
func (s *Snapshot) LoadSearchIndex() (_ *index.Index, err error) {
	if s.searchIndex == nil {
		s.searchIndex, err = index.OpenSearchable(s.Store, s.Tree, s.IsHistorical || s.Tip == "")
	}
	return s.searchIndex, err
}

// GetIssue reads an issue from the tree, deleted or not. It returns nil if there is none.
func (s *Snapshot) GetIssue(uid events.UID) (*issue.Issue, error) {
	if is, ok := s.loaded[uid]; ok {
		return is, nil
	}
	is, err := s.Tree.Issue(uid)
	if err != nil {
		return nil, err
	}
	s.loaded[uid] = is
	return is, nil
}

// PeekIssue is GetIssue for a traversal of many issues: it reads the index, and its result must not be mutated.
func (s *Snapshot) PeekIssue(uid events.UID) (*issue.Issue, error) {
	if is, ok := s.loaded[uid]; ok {
		return is, nil
	}
	ix, err := s.LoadIndex()
	if err != nil {
		return nil, err
	}
	return ix.Get(uid)
}

// GetShortID returns the short id of an issue that may be missing or unreadable.
func (s *Snapshot) GetShortID(uid events.UID) string {
	if is, err := s.GetIssue(uid); err == nil && is != nil {
		return is.ShortID
	}
	return uid.Short()
}

// IsUnreadable reports whether err concerns one issue's files, and not the repository.
func IsUnreadable(err error) bool {
	_, ok := errors.AsType[*boardtree.Problem](err)
	return ok
}

// ListPurged returns the issues that have a tombstone in the commit later and none in earlier.
func (s *Session) ListPurged(earlier, later gitstore.ID) []events.UID {
	before, errBefore := boardtree.AtCommit(s.Store, earlier)
	after, errAfter := boardtree.AtCommit(s.Store, later)
	if errBefore != nil || errAfter != nil {
		return nil // The reader of the commit reports the error.
	}
	uids, _ := after.PurgedSince(before.ID())
	return uids
}
