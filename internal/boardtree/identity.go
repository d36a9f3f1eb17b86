package boardtree

import (
	"strings"
)

// identityDir has one empty file for each marker, so a merge takes their union.
const identityDir = "identity"

// Marker is a fingerprint of the repository that a board was started in.
type Marker struct {
	Kind MarkerKind
	Hash string
}

// MarkerKind is what a Marker's hash was computed from.
type MarkerKind string

// The kinds. A root commit with no files is weaker evidence, because scripts make identical ones in unrelated repositories.
const (
	RootCommitMarker MarkerKind = "root"
	EmptyRootMarker  MarkerKind = "emptyroot"
	LocationMarker   MarkerKind = "location"
)

// ReadIdentity returns the board's markers. A board that an earlier kata started has none.
func (t *Tree) ReadIdentity() (markers []Marker, err error) {
	entries, err := t.listPath(identityDir)
	for _, entry := range entries {
		if kind, hash, ok := strings.Cut(entry.Name, "-"); ok {
			markers = append(markers, Marker{MarkerKind(kind), hash})
		}
	}
	return markers, err
}

// PutIdentity adds markers to the board.
func (e *Edit) PutIdentity(markers []Marker) {
	for _, marker := range markers {
		e.PutFile(identityDir+"/"+string(marker.Kind)+"-"+marker.Hash, nil)
	}
}
