package events

import "strconv"

// GitHubSynced records values on which the board and a GitHub issue agree. They are the base of the next merge.
type GitHubSynced struct {
	// Repository is the host and the repository's numeric id.
	Repository string `yaml:"repository"`
	Number     int    `yaml:"number"`
	// ID is the id in GitHub's API.
	ID  int    `yaml:"id"`
	URL string `yaml:"url"`
	// Unlinked ends the link, because another issue of the board has it.
	Unlinked bool `yaml:"unlinked,omitempty"`
	// Untrusted is the author, if the title or the body came from GitHub and that author has no write access.
	Untrusted string        `yaml:"untrusted,omitempty"`
	Values    []SyncedValue `yaml:"values,omitempty"`
}

// SyncedValue is one field of a GitHubSynced.
type SyncedValue struct {
	Field Field `yaml:"field"`
	// Value is GitHub's. Local is the board's, if GitHub did not accept it as it is.
	Value string  `yaml:"value,omitempty"`
	Local *string `yaml:"local,omitempty"`
	// Placeholders counts those of redactions that Value had when it was written.
	Placeholders int `yaml:"placeholders,omitempty"`
	// CommentID is GitHub's id of a comment.
	CommentID int `yaml:"comment_id,omitempty"`
	// Events are the writes of the field that came from GitHub, or have reached it.
	Events []UID `yaml:"events,omitempty"`
}

// Type implements Payload.
func (*GitHubSynced) Type() Type { return "issue.github_synced" }

// Summary implements Payload.
func (p *GitHubSynced) Summary() string { return "sync with " + p.GetAlias() }

// GetAlias returns the ref under which the issue is found.
func (p *GitHubSynced) GetAlias() string { return "gh-" + strconv.Itoa(p.Number) }

// GitHubApproved accepts the untrusted text that the event Synced brought.
type GitHubApproved struct {
	Synced UID `yaml:"synced"`
}

// Type implements Payload.
func (*GitHubApproved) Type() Type { return "issue.github_approved" }

// Summary implements Payload.
func (*GitHubApproved) Summary() string { return "approve the text from GitHub" }
