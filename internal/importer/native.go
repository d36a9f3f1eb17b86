package importer

import (
	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/exporter"
)

// encodedEvent is an event with its file.
type encodedEvent struct {
	events.Event
	file []byte
	// attachment is the content that an issue.attached event names.
	attachment []byte
}

// nativeIssue holds one issue's lines of an export.
type nativeIssue struct {
	Location
	uid       events.UID
	events    []encodedEvent
	tombstone string
}

// nativePart is one parsed line: part of an issue, or the header or trailer of an export.
type nativePart struct {
	nativeIssue
	starts, ends bool
	queries      []exporter.QueryVersion
}

func (f *File) readNative(s *scanner, first object) error {
	position := map[events.UID]int{}
	header, err := decodeJSON[exporter.Header](first, first.text)
	if err != nil {
		return err
	}
	if header.Version > exporter.Version || header.Format > boardtree.Format {
		return first.newError("a newer kata wrote this export; upgrade kata to import it")
	}
	f.Project = header.Project
	// Exports can be concatenated.
	open, last := false, Location{}
	errTruncated := func() error {
		return last.newError("the export is truncated: its closing line is missing; export again")
	}
	err = decodeAll(s, first, parseNative, func(part nativePart) error {
		if part.starts && open {
			return errTruncated()
		}
		if err := f.addQueries(part); err != nil {
			return err
		}
		i, found := position[part.uid]
		switch open, last = !part.ends, part.Location; {
		case part.uid == "":
		case found:
			f.native[i].events = append(f.native[i].events, part.events...)
			f.native[i].tombstone += part.tombstone
		default:
			position[part.uid] = len(f.native)
			f.native = append(f.native, part.nativeIssue)
		}
		return nil
	})
	if err == nil && open {
		return errTruncated()
	}
	return err
}

func parseNative(o object) (nativePart, error) {
	line, err := decodeJSON[struct {
		exporter.Line
		exporter.Header
		exporter.Trailer
	}](o, o.text)
	part := nativePart{nativeIssue{Location: o.Location}, line.Version != 0, line.End, line.Queries}
	if err != nil || part.starts || part.ends {
		return part, err
	}
	if !line.Issue.Valid() {
		return part, o.newError("the issue %q is not an upper-case ULID; export again", line.Issue)
	}
	if part.uid, part.tombstone = line.Issue, line.Tombstone; part.tombstone != "" {
		return part, nil
	}
	var e encodedEvent
	if line.File != "" {
		e.file = []byte(line.File)
		e.Event, err = events.Decode(e.file)
	} else {
		e.Event, e.file, err = events.DecodeJSON(line.Event)
	}
	if err != nil {
		return part, o.newError("the event cannot be read (%v); export again", err)
	}
	e.Issue, e.attachment = line.Issue, line.Attachment
	part.events = []encodedEvent{e}
	return part, nil
}
