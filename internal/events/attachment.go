package events

// Attached adds a file to the issue, or replaces the one with the same name.
type Attached struct {
	Name string `yaml:"name"`
	// File names the content in the attachments directory.
	File      UID    `yaml:"file"`
	Size      int    `yaml:"size"`
	MediaType string `yaml:"media_type"`
}

// Type implements Payload.
func (*Attached) Type() Type { return "issue.attached" }

// Summary implements Payload.
func (p *Attached) Summary() string { return "attach " + p.Name }

// Detached removes an attachment from the issue. Its content stays on the board.
type Detached struct {
	Name string `yaml:"name"`
}

// Type implements Payload.
func (*Detached) Type() Type { return "issue.detached" }

// Summary implements Payload.
func (p *Detached) Summary() string { return "detach " + p.Name }
