package shell

import (
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"
)

// Tag identifies every process that descends from one command, including those
// that leave its process group. It has an effect on Linux only. Zero tags nothing.
type Tag uint64

// minTag is far above any real resource limit, and keeps tags exact in JSON.
const minTag = 1 << 52

// NewTag returns a random tag.
func NewTag() Tag { return minTag + rand.N[Tag](minTag) }

// DeriveTag returns the same tag for each use of name.
func DeriveTag(name string) Tag { return minTag + Tag(xxhash.Sum64String(name)%minTag) }
