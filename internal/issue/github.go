package issue

import (
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
)

// Metadata keys that the GitHub bridge's events set.
const (
	GitHubURLKey = "github.url"
	// UnapprovedKey holds the author of untrusted text, a space, and the event that brought it.
	UnapprovedKey = "github.unapproved"
)

// GetUnapproved returns the author of a title or body that a member has yet to approve, and the event that brought it.
// The author is "" if there is none.
func (is *Issue) GetUnapproved() (author string, synced events.UID) {
	author, uid, _ := strings.Cut(is.Metadata[UnapprovedKey].String(), " ")
	return author, events.UID(uid)
}

// IsUnapproved reports whether the issue has text from GitHub that must not reach an agent.
func (is *Issue) IsUnapproved() bool { return is.Metadata[UnapprovedKey] != "" }

func (is *Issue) applyGitHubSynced(h events.Header, p *events.GitHubSynced) {
	if p.Unlinked {
		is.Aliases = removeMatching(is.Aliases, func(alias string) bool { return alias == p.GetAlias() })
		delete(is.Metadata, GitHubURLKey)
		return
	}
	if !slices.Contains(is.Aliases, p.GetAlias()) {
		is.Aliases = append(slices.Clip(is.Aliases), p.GetAlias())
	}
	if is.Metadata == nil {
		is.Metadata = map[string]events.Value{}
	}
	is.Metadata[GitHubURLKey] = events.Text(p.URL)
	if p.Untrusted != "" {
		is.Metadata[UnapprovedKey] = events.Text(p.Untrusted + " " + string(h.UID))
	}
}

func (is *Issue) applyGitHubApproved(p *events.GitHubApproved) {
	if _, synced := is.GetUnapproved(); synced == p.Synced {
		delete(is.Metadata, UnapprovedKey)
	}
}
