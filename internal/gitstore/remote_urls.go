package gitstore

import (
	"slices"
	"strings"
)

// urlRemotesNote lists the URLs and paths, without credentials, that have tracking refs and no remote's name.
const urlRemotesNote = "url-remotes"

func (s *Store) recordURLRemote(r Remote) {
	if r.Configured || r.Bundle {
		return
	}
	if source, known := stripCredentials(r.source), s.ListURLRemotes(); !slices.Contains(known, source) {
		_ = s.SetNote(urlRemotesNote, strings.Join(append(known, source), "\x00")) // A read-only repository cannot fetch either.
	}
}

// ListURLRemotes returns the URLs and paths that were given to Dial instead of a remote's name.
func (s *Store) ListURLRemotes() []string {
	return strings.FieldsFunc(s.Note(urlRemotesNote), func(r rune) bool { return r == 0 })
}
