package events

// Imported marks an import from another tracker. Its time is that of the
// source's last change; it has no other effect on the fold.
type Imported struct {
	Source string `yaml:"source"`
	// Updated is the last update or comment at the source, which orders its versions.
	Updated Time `yaml:"updated,omitempty"`
	// Events are those that the import added, excluding new comments. Their fold is the
	// source's version of the issue, from which a later import detects local edits.
	Events []UID `yaml:"events,omitempty"`
}

// Type implements Payload.
func (*Imported) Type() Type { return "issue.imported" }

// Summary implements Payload.
func (p *Imported) Summary() string { return "import from " + p.Source }
