package events

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"
)

// UID permanently identifies an issue or an event. It is a ULID in upper case.
type UID string

// UIDLength is the number of characters in a UID.
const UIDLength = ulid.EncodedSize

// NewUID makes a random UID whose time is t.
func NewUID(t Time) UID {
	var id ulid.ULID
	_, _ = rand.Read(id[:]) // It never fails.
	return setUIDTime(id, t)
}

// maxClockLag is how far now may be behind an issue's last uid before NewUIDAfter treats that uid as future-dated.
const maxClockLag = time.Second

// NewUIDAfter returns a random UID that sorts after last. Its time is now, unless last is not in the past.
func NewUIDAfter(last UID, now Time) UID {
	uid := NewUID(max(now, last.Time()+1))
	if last.Time().Sub(now) <= maxClockLag {
		return uid
	}
	// Every clone gives the next event the same time, so the leading random bytes hold now to order them.
	id := ulid.MustParse(string(uid))
	copy(id[6:], binary.BigEndian.AppendUint64(nil, uint64(max(now, 0)))[2:])
	return UID(id.String())
}

// DeriveUID hashes parts into a UID, identically in every clone. Its time component is meaningless.
func DeriveUID(parts ...string) UID {
	return UID(hashParts(parts).String())
}

// DeriveUIDAt is DeriveUID for an event, which must sort by its time t.
func DeriveUIDAt(t Time, parts ...string) UID {
	return setUIDTime(hashParts(parts), t)
}

func hashParts(parts []string) ulid.ULID {
	var in []byte
	for _, p := range parts {
		in = append(binary.BigEndian.AppendUint32(in, uint32(len(p))), p...)
	}
	sum := sha256.Sum256(in)
	return ulid.ULID(sum[:16])
}

func setUIDTime(id ulid.ULID, t Time) UID {
	_ = id.SetTime(min(uint64(max(t, 0)), ulid.MaxTime())) // The time is in range.
	return UID(id.String())
}

// ParseUID reads a ULID in either case.
func ParseUID(s string) (UID, bool) {
	if _, err := ulid.ParseStrict(s); err != nil {
		return "", false
	}
	return UID(strings.ToUpper(s)), true
}

// Valid reports whether u is a ULID in upper case.
func (u UID) Valid() bool {
	parsed, ok := ParseUID(string(u))
	return ok && parsed == u
}

// Time is the time inside u, or zero if u is empty.
func (u UID) Time() Time {
	id, _ := ulid.Parse(string(u))
	return Time(id.Time())
}

// Lower returns u in lower case, as used in paths.
func (u UID) Lower() string { return strings.ToLower(string(u)) }

// Tail is the last n characters of u, in lower case: a short id.
func (u UID) Tail(n int) string { return u[max(len(u)-n, 0):].Lower() }

// ShortLength is the length of a new issue's short id.
const ShortLength = 6

// Short is the short id that a new issue with this UID has.
func (u UID) Short() string { return u.Tail(ShortLength) }
