package storage

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
)

// EventCursor identifies the events read so far: all those of the commit From, and the first Offset of those
// that the commit To adds. It does not depend on event times, so an old event that arrives by merge is still after it.
type EventCursor struct {
	From, To gitstore.ID
	Offset   int
}

// FirstCursor is the cursor before every event.
const FirstCursor = "0"

func (c EventCursor) String() string {
	from := cmp.Or(string(c.From), FirstCursor)
	if c.To == "" {
		return from
	}
	return fmt.Sprintf("%s.%s.%d", from, c.To, c.Offset)
}

// ParseEventCursor is the inverse of String. The empty string is FirstCursor.
func ParseEventCursor(text string) (c EventCursor, err error) {
	parts := strings.Split(cmp.Or(strings.TrimSpace(text), FirstCursor), ".")
	ok := parts[0] == FirstCursor
	if !ok {
		c.From, ok = gitstore.ParseID(parts[0])
	}
	if ok && len(parts) == 3 {
		c.To, ok = gitstore.ParseID(parts[1])
		c.Offset, err = strconv.Atoi(parts[2])
	}
	if !ok || err != nil || c.Offset < 0 || len(parts) != 1 && len(parts) != 3 {
		return EventCursor{}, failure.Usage.New("%q is not a cursor; pass an event_id or next_after_id, or 0 for the beginning", text)
	}
	return c, nil
}
