package index

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
)

// facts is what is known of a row without decoding it.
type facts []byte

// The byte offset of each fact.
const (
	factCreated       = 0
	factUpdated       = 8
	factClosed        = 16
	factPriority      = 24
	factFlags         = 25
	factShortIDLength = 26
	factUID           = 27
	// The short id is followed by the uids of the parent, if flagChild is set, and of the blockers.
	factShortID = factUID + events.UIDLength
)

const (
	flagLive = 1 << iota
	flagClosed
	flagChild
	flagTask
	flagCondition
)

const noPriority = 255

func encodeFacts(r *row) facts {
	is := &r.Issue
	f := append(make(facts, factUID, factShortID+len(is.ShortID)+2*events.UIDLength), string(is.UID)+is.ShortID...)
	f.setTime(factCreated, is.CreatedAt)
	f.setTime(factUpdated, is.UpdatedAt)
	if is.Close != nil {
		f.setTime(factClosed, is.Close.At)
	}
	f[factPriority] = noPriority
	if is.Priority != nil {
		f[factPriority] = byte(*is.Priority)
	}
	setFlag := func(flag byte, applies bool) {
		if applies {
			f[factFlags] |= flag
		}
	}
	outline := is.GetOutline()
	setFlag(flagLive, r.Problem == nil && !is.Deleted())
	setFlag(flagClosed, is.Status == issue.Closed)
	setFlag(flagChild, is.Parent.Valid())
	setFlag(flagTask, outline.IsTask)
	setFlag(flagCondition, outline.HasCondition)
	f[factShortIDLength] = byte(len(is.ShortID))
	for _, uid := range append([]events.UID{is.Parent}, is.BlockedBy...) {
		if uid.Valid() {
			f = append(f, uid...)
		}
	}
	return f
}

func (f facts) setTime(at int, t events.Time) { binary.LittleEndian.PutUint64(f[at:], uint64(t)) }
func (f facts) getTime(at int) events.Time    { return events.Time(binary.LittleEndian.Uint64(f[at:])) }
func (f facts) isLive() bool                  { return f[factFlags]&flagLive != 0 }
func (f facts) getUID() []byte                { return f[factUID:factShortID] }

func (f facts) isOpen() bool { return f[factFlags]&(flagLive|flagClosed) == flagLive }

func (f facts) getLinksOffset() int { return factShortID + int(f[factShortIDLength]) }

func (f facts) getParent() []byte {
	if f[factFlags]&flagChild == 0 {
		return nil
	}
	return f[f.getLinksOffset():][:events.UIDLength]
}

func (f facts) toOutline() issue.Outline {
	ids := events.UID(f[factUID:])
	outline := issue.Outline{UID: ids[:events.UIDLength], IsOpen: f.isOpen(), IsTask: f[factFlags]&flagTask != 0, HasCondition: f[factFlags]&flagCondition != 0}
	links := ids[f.getLinksOffset()-factUID:]
	outline.Parent, links = links[:len(f.getParent())], links[len(f.getParent()):]
	for ; links != ""; links = links[events.UIDLength:] {
		outline.BlockedBy = append(outline.BlockedBy, links[:events.UIDLength])
	}
	return outline
}

func (f facts) toPeer() Peer {
	ids := string(f[factUID:f.getLinksOffset()])
	p := Peer{UID: events.UID(ids[:events.UIDLength]), ShortID: ids[events.UIDLength:], Status: issue.Open}
	if f[factFlags]&flagClosed != 0 {
		p.Status = issue.Closed
	}
	return p
}

const orderCount = int(query.ByStale) + 1

func factsComparator(o query.Order) func(a, b facts) int {
	return func(a, b facts) int { return compareFacts(o, a, b) }
}

// compareFacts is query.Order.Compare for rows that are not decoded.
func compareFacts(o query.Order, a, b facts) int {
	c := cmp.Compare(a.getTime(factCreated), b.getTime(factCreated))
	switch o {
	case query.ByUpdated:
		c = cmp.Compare(b.getTime(factUpdated), a.getTime(factUpdated))
	case query.ByStale:
		c = cmp.Compare(a.getTime(factUpdated), b.getTime(factUpdated))
	case query.ByNewest:
		c = -c
	case query.ByPriority:
		c = cmp.Or(cmp.Compare(a[factPriority], b[factPriority]), c)
	case query.ByOldest:
	}
	if c != 0 {
		return c
	}
	return bytes.Compare(a.getUID(), b.getUID())
}
