// Package boardtree defines the paths of issues and events in the board's tree, and the merge of two such trees.
package boardtree

import (
	"errors"
	"fmt"
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
)

// Format is the newest version of the stored format that this kata writes and merges.
const Format = 2

// InitialFormat is that of a new board. The first write that needs a later one raises it.
const InitialFormat = 1

// Tree is the board at one moment. It is safe for concurrent use.
type Tree struct {
	objects gitstore.Reader
	id      gitstore.ID
}

// Open returns the board held by a git tree. An empty id is a board with nothing in it.
func Open(objects gitstore.Reader, id gitstore.ID) *Tree {
	return &Tree{objects: objects, id: id}
}

// AtCommit returns the board held by a commit, or an empty one for an empty id.
func AtCommit(objects gitstore.Reader, commit gitstore.ID) (*Tree, error) {
	if commit == "" {
		return Open(objects, ""), nil
	}
	c, err := objects.Commit(commit)
	if err != nil {
		return nil, fmt.Errorf("reading the board: %w", err)
	}
	return Open(objects, c.Tree), nil
}

// ID is the git tree that holds the board.
func (t *Tree) ID() gitstore.ID { return t.id }

// Problem is a file of the board that cannot be read. Unless it is board.yaml, it affects only its own issue.
type Problem struct {
	Path   string
	Reason string
}

func (p *Problem) Error() string {
	if p.Path == manifestFile {
		return fmt.Sprintf("%s cannot be read (%s); point %s at an earlier commit, or if this is a remote's board, run kata sync in a clone that has a valid one",
			p.Path, p.Reason, gitstore.BoardRef)
	}
	return fmt.Sprintf("%s on the board cannot be read (%s); run kata doctor", p.Path, p.Reason)
}

// Manifest is the content of board.yaml.
type Manifest struct {
	Format  int    `yaml:"format"`
	Project string `yaml:"project"`
	// Formerly has the project's earlier names. In a merge, the longer list marks the later name.
	Formerly []string `yaml:"formerly,omitempty"`
}

// Names are all that the project has had, the present one last.
func (m Manifest) Names() []string { return append(slices.Clip(m.Formerly), m.Project) }

// Manifest reads board.yaml. The zero Manifest means that the tree holds no board.
func (t *Tree) Manifest() (Manifest, error) {
	entry, err := gitstore.Lookup(t.objects, t.id, manifestFile)
	if err != nil || entry.ID == "" {
		return Manifest{}, err
	}
	return t.readManifest(entry)
}

func (t *Tree) readManifest(entry gitstore.Entry) (m Manifest, err error) {
	err = t.decodeFile(manifestFile, entry, func(data []byte) error {
		switch err := events.Unmarshal(data, &m); {
		case m.Format > Format:
			return nil // Its other keys may have any shape.
		case err == nil && m.Format < 1:
			return errors.New("it names no format")
		default:
			return err
		}
	})
	return m, err
}

// decodeFile passes a file's bytes to parse. An invalid file gives a
// *Problem; any other error is the repository's.
func (t *Tree) decodeFile(path string, file gitstore.Entry, parse func([]byte) error) error {
	if file.Dir {
		return &Problem{path, "it is a directory"}
	}
	data, err := t.objects.Blob(file.ID, events.MaxFileSize)
	if errors.Is(err, gitstore.ErrTooLarge) {
		return &Problem{path, fmt.Sprintf("it is over the limit of %d MiB", events.MaxFileSize>>20)}
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	if err := parse(data); err != nil {
		return &Problem{path, err.Error()}
	}
	return nil
}

// listPath returns the entries of a directory, and none if there is no such directory.
func (t *Tree) listPath(path string) ([]gitstore.Entry, error) {
	dir, err := gitstore.Lookup(t.objects, t.id, path)
	if err != nil {
		return nil, err
	}
	return t.readEntries(dir)
}

func (t *Tree) readEntries(dir gitstore.Entry) ([]gitstore.Entry, error) {
	if !dir.Dir || dir.ID == "" {
		return nil, nil
	}
	return t.objects.Tree(dir.ID)
}
