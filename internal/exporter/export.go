// Package exporter writes a board in kata's own export format, which package importer reads.
package exporter

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	json "encoding/json/v2"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/parallel"
	"github.com/git-kata/kata/internal/storage"
)

// Summary counts the exported issues and events.
type Summary struct {
	Issues, Events int
	// Problems are the files that could not be read and were omitted.
	Problems []boardtree.Problem
}

// WriteTree writes a board as JSON lines: a header, every event by issue and in
// fold order, the tombstones, and a trailer. The output is deterministic.
func WriteTree(w io.Writer, tree *boardtree.Tree) (Summary, error) {
	return writeSubset(w, tree, nil)
}

// WriteIssues is WriteTree for some issues, without tombstones and named queries. It omits the events for which keepEvent is false.
func WriteIssues(w io.Writer, tree *boardtree.Tree, uids []events.UID, keepEvent func(events.Event) bool) (Summary, error) {
	return writeSubset(w, tree, &subset{slices.Sorted(slices.Values(uids)), keepEvent})
}

// subset restricts an export. A nil subset is the whole board.
type subset struct {
	uids      []events.UID
	keepEvent func(events.Event) bool
}

func writeSubset(w io.Writer, tree *boardtree.Tree, only *subset) (Summary, error) {
	var total Summary
	manifest, err := tree.Manifest()
	if err != nil {
		return total, err
	}
	issues, err := tree.Changed("")
	if err != nil {
		return total, err
	}
	issues = slices.DeleteFunc(issues, func(c boardtree.Change) bool { return only != nil && !issue.Has(only.uids, c.UID) })
	slices.SortFunc(issues, func(a, b boardtree.Change) int { return cmp.Compare(a.UID, b.UID) })
	header := Header{Version: Version, Format: manifest.Format, Project: manifest.Project}
	if only == nil {
		if header.Queries, total.Problems, err = listQueryVersions(tree); err != nil {
			return total, err
		}
	}
	if _, err := w.Write(appendLine(nil, header)); err != nil {
		return total, err
	}
	var text []byte
	for chunk := range slices.Chunk(issues, 512) {
		parts := make([]exportedIssue, len(chunk))
		if err := parallel.For(len(chunk), func(i int) error { return parts[i].encodeEvents(tree, chunk[i], only) }); err != nil {
			return total, err
		}
		text = text[:0]
		for _, part := range parts {
			text = append(text, part.text...)
			total.Issues += min(part.eventCount, 1)
			total.Events += part.eventCount
			total.Problems = append(total.Problems, part.problems...)
		}
		if _, err := w.Write(text); err != nil {
			return total, err
		}
	}
	if only != nil {
		_, err = w.Write(appendLine(nil, Trailer{true}))
		return total, err
	}
	return total, writeTrailer(w, tree)
}

// exportedIssue holds the encoded lines of one issue.
type exportedIssue struct {
	text       []byte
	eventCount int
	problems   []boardtree.Problem
}

func (x *exportedIssue) encodeEvents(tree *boardtree.Tree, c boardtree.Change, only *subset) error {
	files, err := tree.AddedTo(c)
	var last events.UID
	for _, f := range files {
		e, file, err := tree.EventWithFile(f)
		if problem, ok := errors.AsType[*boardtree.Problem](err); ok {
			x.problems = append(x.problems, *problem)
			continue
		} else if err != nil {
			return err
		}
		// The fold ignores all but the first event with a given uid.
		if e.UID == last || only != nil && !only.keepEvent(e) {
			continue
		}
		line := Line{Issue: c.UID}
		if canonical, _ := events.EncodeUnchecked(e); !bytes.Equal(canonical, file) {
			line.File = string(file)
		}
		if p, ok := e.Payload.(*events.Attached); ok {
			line.Attachment, err = tree.ReadAttachment(c.UID, p.File)
			if problem, ok := errors.AsType[*boardtree.Problem](err); ok {
				x.problems = append(x.problems, *problem)
			} else if err != nil {
				return err
			}
		}
		x.text, last = appendEventLine(slices.Grow(x.text, len(file)+256), line, e), e.UID
		x.eventCount++
	}
	return err
}

// writeTrailer writes the tombstones and the trailer.
func writeTrailer(w io.Writer, tree *boardtree.Tree) error {
	tombstones, err := tree.TombstoneFiles()
	if err != nil {
		return err
	}
	var text []byte
	for _, uid := range slices.Sorted(maps.Keys(tombstones)) {
		text = appendLine(text, Line{Issue: uid, Tombstone: string(tombstones[uid])})
	}
	_, err = w.Write(appendLine(text, Trailer{true}))
	return err
}

// appendEventLine appends line with e as its Event. A line with no other field bypasses json.Marshal, which would parse the event again.
func appendEventLine(text []byte, line Line, e events.Event) []byte {
	if line.File != "" || line.Attachment != nil {
		line.Event = events.AppendJSON(nil, e)
		return appendLine(text, line)
	}
	text = append(append(append(text, `{"issue":"`...), line.Issue...), `","event":`...)
	return append(events.AppendJSON(text, e), "}\n"...)
}

func appendLine[T Header | Line | Trailer](text []byte, line T) []byte {
	encoded, _ := json.Marshal(line, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) // These types always encode.
	return append(append(text, encoded...), '\n')
}

// Export writes the current board with WriteTree, and warns of unreadable files.
func Export(ctx context.Context, b *board.Board, w io.Writer) (Summary, error) {
	return board.Read(ctx, b, func(s *storage.Snapshot) (Summary, error) {
		summary, err := WriteTree(w, s.Tree)
		s.WarnProblems(summary.Problems)
		return summary, err
	})
}
