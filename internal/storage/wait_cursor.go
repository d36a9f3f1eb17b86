package storage

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
)

// Checkpoint is the board at a commit and a time. The time matters because a lease expires without a commit.
type Checkpoint struct {
	Commit gitstore.ID
	At     events.Time
}

// GetCheckpoint returns the snapshot's commit and time.
func (s *Snapshot) GetCheckpoint() Checkpoint { return Checkpoint{s.Tip, s.At} }

// WaitCursor identifies what a wait has reported: everything up to From, and between From and To the items up to LastKey.
type WaitCursor struct {
	From, To Checkpoint
	LastKey  string
	// IsInitial means that there is no From, so the wait reports the conditions that hold at To.
	IsInitial bool
	// Drained has the short ids of the issues that were reported as drained, and still are.
	Drained []string
}

// WaitCursorPrefix distinguishes a WaitCursor from an EventCursor.
const WaitCursorPrefix = "w_"

func (c WaitCursor) String() string {
	return fmt.Sprintf("%s%s_%d_%s_%d_%s_%s", WaitCursorPrefix, c.From.Commit, int64(c.From.At), c.To.Commit, int64(c.To.At), c.LastKey, strings.Join(c.Drained, "."))
}

// SetDrained records whether an issue was reported as drained.
func (c *WaitCursor) SetDrained(uid events.UID, drained bool) {
	c.Drained = slices.DeleteFunc(c.Drained, func(id string) bool { return id == uid.Short() })
	if drained {
		c.Drained = append(c.Drained, uid.Short())
	}
}

// ParseWaitCursor reads a wait's cursor, or converts an EventCursor. The empty string is the initial cursor.
func (s *Session) ParseWaitCursor(text string) (c WaitCursor, err error) {
	rest, isWaitCursor := strings.CutPrefix(strings.TrimSpace(text), WaitCursorPrefix)
	if text == "" {
		return WaitCursor{IsInitial: true}, nil
	}
	if !isWaitCursor {
		return s.convertEventCursor(text)
	}
	parts := strings.Split(rest, "_")
	valid := len(parts) == 6
	parseCheckpoint := func(commit, at string) Checkpoint {
		id, ok := gitstore.ParseID(commit)
		milliseconds, err := strconv.ParseInt(at, 10, 64)
		valid = valid && (ok || commit == "") && err == nil
		return Checkpoint{id, events.Time(milliseconds)}
	}
	if valid {
		c = WaitCursor{From: parseCheckpoint(parts[0], parts[1]), To: parseCheckpoint(parts[2], parts[3]), LastKey: parts[4]}
		c.IsInitial, c.Drained = c.From == Checkpoint{}, strings.FieldsFunc(parts[5], func(r rune) bool { return r == '.' })
	}
	if !valid {
		return c, failure.Usage.New("%q is not a cursor; pass the whole cursor of an earlier wait, or 0 for the beginning", text)
	}
	return c, nil
}

func (s *Session) convertEventCursor(text string) (c WaitCursor, err error) {
	source, err := ParseEventCursor(text)
	if err != nil {
		return c, err
	}
	getCheckpoint := func(id gitstore.ID) Checkpoint {
		if id == "" {
			return Checkpoint{At: 1}
		}
		commit, readErr := s.Store.Commit(id)
		err = cmp.Or(err, readErr)
		return Checkpoint{id, events.TimeOf(commit.Committer.When)}
	}
	if c.From = getCheckpoint(source.From); source.To == "" || err != nil {
		return c, err
	}
	c.To = getCheckpoint(source.To)
	from, errFrom := boardtree.AtCommit(s.Store, source.From)
	to, errTo := boardtree.AtCommit(s.Store, source.To)
	if err := cmp.Or(err, errFrom, errTo); err != nil {
		return c, err
	}
	files, err := to.Added(from.ID())
	if readCount := min(source.Offset, len(files)); readCount > 0 {
		c.LastKey = fmt.Sprintf("%sz", files[readCount-1].UID)
	}
	return c, err
}
