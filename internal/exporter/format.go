package exporter

import (
	"encoding/json/jsontext"

	"github.com/git-kata/kata/internal/events"
)

// Version is the version of the export format.
const Version = 1

// Header is the first line of an export.
type Header struct {
	Version int    `json:"kata_export"`
	Format  int    `json:"format"`
	Project string `json:"project"`
	// Queries is in the header so that an older kata ignores it.
	Queries []QueryVersion `json:"queries,omitzero"`
}

// QueryVersion is boardtree.QueryVersion with JSON keys.
type QueryVersion struct {
	Name     string       `json:"name"`
	UID      events.UID   `json:"uid"`
	Text     string       `json:"query,omitzero"`
	By       string       `json:"by"`
	At       events.Time  `json:"at"`
	Replaces []events.UID `json:"replaces,omitzero"`
}

// Trailer is the last line. A file without it is truncated.
type Trailer struct {
	End bool `json:"kata_export_end"`
}

// Line is any other line: an event, or the tombstone of a purged issue.
type Line struct {
	Issue events.UID     `json:"issue"`
	Event jsontext.Value `json:"event,omitzero"`
	// File is the stored event file, set only if encoding Event gives different bytes.
	File string `json:"file,omitzero"`
	// Attachment is the content of an issue.attached event.
	Attachment []byte `json:"attachment,omitzero"`
	Tombstone  string `json:"tombstone,omitzero"`
}
