package boardtree

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/parallel"
)

// EventFile is an event's path and the information in its file name.
type EventFile struct {
	Issue events.UID
	UID   events.UID
	Blob  gitstore.ID
	// Directory and Name are the file's path inside its issue's directory.
	Directory, Name string
	// TypeName is the type that the name gives, if any.
	TypeName string
}

// Path is the file's path in the board's tree.
func (f EventFile) Path() string { return IssuePath(f.Issue) + "/" + f.Directory + "/" + f.Name }

// MayHaveType reports whether the file's name allows that it holds an event of this type.
func (f EventFile) MayHaveType(t events.Type) bool {
	return f.TypeName == "" || f.TypeName == t.ShortName()
}

// SortFiles puts event files in fold order.
func SortFiles(files []EventFile) {
	slices.SortFunc(files, func(a, b EventFile) int {
		return cmp.Or(cmp.Compare(a.UID, b.UID), cmp.Compare(a.Issue, b.Issue), cmp.Compare(a.Directory, b.Directory))
	})
}

// EventFiles lists an issue's events in fold order.
func (t *Tree) EventFiles(uid events.UID) ([]EventFile, error) {
	var all []EventFile
	for files, err := range t.iterateEventDirectories(uid) {
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	SortFiles(all)
	return all, nil
}

// iterateEventDirectories yields the files of each of an issue's event directories, the highest directory first.
func (t *Tree) iterateEventDirectories(uid events.UID) iter.Seq2[[]EventFile, error] {
	return func(yield func([]EventFile, error) bool) {
		entries, err := t.listPath(IssuePath(uid))
		if err != nil {
			yield(nil, err)
			return
		}
		dirs := slices.DeleteFunc(slices.Clone(entries), func(e gitstore.Entry) bool { return !isEventDirectory(e) })
		slices.SortFunc(dirs, func(a, b gitstore.Entry) int {
			return cmp.Or(cmp.Compare(len(b.Name), len(a.Name)), cmp.Compare(b.Name, a.Name))
		})
		for _, dir := range dirs {
			entries, err := t.readEntries(dir)
			if !yield(parseEventFiles(uid, dir.Name, entries), err) {
				return
			}
		}
	}
}

func isEventDirectory(e gitstore.Entry) bool {
	_, ok := parseDirectoryNumber(e.Name)
	return ok && e.Dir
}

func parseEventFiles(issue events.UID, directory string, entries []gitstore.Entry) []EventFile {
	files := make([]EventFile, 0, len(entries))
	for _, e := range entries {
		if uid, word, ok := parseEventName(e.Name); ok && !e.Dir {
			files = append(files, EventFile{Issue: issue, UID: uid, Blob: e.ID, Directory: directory, Name: e.Name, TypeName: word})
		}
	}
	return files
}

// Event reads one event.
func (t *Tree) Event(f EventFile) (events.Event, error) {
	e, _, err := t.EventWithFile(f)
	return e, err
}

// EventWithFile reads one event, and gives the bytes of its file too.
func (t *Tree) EventWithFile(f EventFile) (e events.Event, file []byte, err error) {
	err = t.decodeFile(f.Path(), gitstore.Entry{ID: f.Blob}, func(data []byte) (err error) {
		file = data
		if e, err = events.Decode(data); err == nil && e.UID != f.UID {
			return errors.New("its uid is not that of its name")
		}
		return err
	})
	e.Issue = f.Issue
	return e, file, err
}

// Read reads many events, keeping their order. Those that cannot be read are left out, as problems.
func (t *Tree) Read(files []EventFile) ([]events.Event, []Problem, error) {
	list := make([]events.Event, len(files))
	fileProblems := make([]*Problem, len(files))
	err := parallel.For(len(files), func(i int) (err error) {
		if list[i], err = t.Event(files[i]); errors.As(err, &fileProblems[i]) {
			list[i].Payload = nil
			return nil
		}
		return err
	})
	var problems []Problem
	for _, p := range fileProblems {
		if p != nil {
			problems = append(problems, *p)
		}
	}
	return slices.DeleteFunc(list, func(e events.Event) bool { return e.Payload == nil }), problems, err
}

// Events reads an issue's events in fold order: all of them, or those of the given types.
func (t *Tree) Events(uid events.UID, types ...events.Type) ([]events.Event, []Problem, error) {
	files, err := t.EventFiles(uid)
	if err != nil {
		return nil, nil, err
	}
	if len(types) == 0 {
		return t.Read(files)
	}
	list, problems, err := t.Read(slices.DeleteFunc(files, func(f EventFile) bool { return !slices.ContainsFunc(types, f.MayHaveType) }))
	return slices.DeleteFunc(list, func(e events.Event) bool { return !slices.Contains(types, e.Type) }), problems, err
}
