package storage

import (
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// MayBeShortID reports whether text has the length and the alphabet of a short id or a uid.
func MayBeShortID(text string) bool {
	return len(text) >= issue.MinShortLength && len(text) <= events.UIDLength && strings.Trim(strings.ToLower(text), "0123456789abcdefghjkmnpqrstvwxyz") == ""
}

// MayBeRef reports whether text has the form of a short id, a uid, a qualified ref, or an imported id such as bd-a1b2 or 12.
func MayBeRef(text string) bool {
	return MayBeShortID(text) || strings.Contains(text, "#") || strings.ContainsAny(text, "-0123456789") && text != "-" && !strings.Contains(text, " ")
}
