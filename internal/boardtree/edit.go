package boardtree

import (
	"sync"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
)

const readme = `# kata board

This ref holds an issue tracker, not code. It is written by kata: https://github.com/git-kata/kata
Each issue is a folder under issues/, where issue.yaml is its present state and events-*/ all that happened to it.
Read it with "git log -p refs/kata/board", and change it only with kata.
`

// Edit accumulates changes to a tree. Its Put methods are safe for concurrent use.
type Edit struct {
	batch *gitstore.Batch
	base  gitstore.ID
	// getEmptyBlob returns the id of an empty file that is stored, or will be with batch.
	getEmptyBlob func() gitstore.ID

	mu      sync.Mutex
	changes []gitstore.Change
}

// NewEdit starts from the tree base, and puts its objects in batch.
func NewEdit(batch *gitstore.Batch, base gitstore.ID) *Edit {
	return &Edit{batch: batch, base: base, getEmptyBlob: sync.OnceValue(func() gitstore.ID { return findEmptyBlob(batch, base) })}
}

// PutManifest starts a board, or renames its project.
func (e *Edit) PutManifest(project string, formerly ...string) error {
	current, _ := Open(e.batch, e.base).Manifest() // An unreadable one is being replaced.
	data, err := events.Marshal(&Manifest{Format: max(current.Format, InitialFormat), Project: project, Formerly: formerly})
	e.PutFile(manifestFile, data)
	e.PutFile(readmeFile, []byte(readme))
	return err
}

// RaiseFormat makes a kata that does not know format refuse to write or merge the board.
func (e *Edit) RaiseFormat(format int) error {
	manifest, err := Open(e.batch, e.base).Manifest()
	if err != nil || manifest.Format >= format {
		return err
	}
	manifest.Format = format
	data, err := events.Marshal(&manifest)
	e.PutFile(manifestFile, data)
	return err
}

// PutEvent adds an event.
func (e *Edit) PutEvent(event events.Event) error {
	data, err := events.Encode(event)
	e.PutFile(EventPath(event.Header), data)
	return err
}

// PutIssue writes an issue's snapshot. With check it is decoded again first, which
// a bulk write can skip: its text has been checked in the events.
func (e *Edit) PutIssue(is *issue.Issue, check bool) error {
	changes, err := e.encodeSnapshot(is, check)
	for _, change := range changes {
		change.Path = IssuePath(is.UID) + "/" + change.Path
		e.Put(change)
	}
	return err
}

// PutFile writes a file as it is.
func (e *Edit) PutFile(path string, data []byte) {
	e.Put(gitstore.Change{Path: path, ID: e.batch.PutBlob(data)})
}

// Put adds an existing object at a path, or removes the path.
func (e *Edit) Put(change gitstore.Change) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.changes = append(e.changes, change)
}

// Tree returns the edited board, which reads through the batch. After an error from a Put it must not be used.
func (e *Edit) Tree() (*Tree, error) {
	id, err := e.batch.Edit(e.base, e.changes)
	return Open(e.batch, id), err
}
