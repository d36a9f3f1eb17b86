package events

// Reason is why an issue was closed.
type Reason string

// The reasons.
const (
	Done          Reason = "done"
	WontFix       Reason = "wontfix"
	Duplicate     Reason = "duplicate"
	Superseded    Reason = "superseded"
	AuditNoChange Reason = "audit-no-change"
)

// EvidenceType says what a piece of evidence is.
type EvidenceType string

// The types of evidence.
const (
	EvidenceCommit       EvidenceType = "commit"
	EvidencePR           EvidenceType = "pr"
	EvidenceTest         EvidenceType = "test"
	EvidenceReviewed     EvidenceType = "reviewed-paths"
	EvidenceExternal     EvidenceType = "external"
	EvidenceAudit        EvidenceType = "no-change-audit"
	EvidenceDuplicateOf  EvidenceType = "duplicate-of"
	EvidenceSupersededBy EvidenceType = "superseded-by"
)

// Evidence is one item that supports a close.
type Evidence struct {
	Type  EvidenceType `yaml:"type"`
	Value string       `yaml:"value"`
	// Unverified marks a commit that the closing clone did not have.
	Unverified bool `yaml:"unverified,omitempty"`
}

// String is the form that --evidence takes.
func (e Evidence) String() string { return string(e.Type) + ":" + e.Value }

// Closed closes the issue.
type Closed struct {
	Reason   Reason     `yaml:"reason"`
	Message  string     `yaml:"message,omitempty"`
	Evidence []Evidence `yaml:"evidence,omitempty"`
	// Parent is the parent at the time.
	Parent UID `yaml:"parent,omitempty"`
	Key    Key `yaml:"idempotency,omitempty"`
}

// Type implements Payload.
func (*Closed) Type() Type { return "issue.closed" }

// Summary implements Payload.
func (p *Closed) Summary() string { return "close as " + string(p.Reason) }

// Reopened opens the issue again.
type Reopened struct{}

// Type implements Payload.
func (*Reopened) Type() Type { return "issue.reopened" }

// Summary implements Payload.
func (*Reopened) Summary() string { return "reopen" }

// Deleted hides the issue. Its events stay.
type Deleted struct {
	// Undone means that the creation was undone. Repeating the plan or the import restores it.
	Undone bool `yaml:"undone,omitempty"`
}

// Type implements Payload.
func (*Deleted) Type() Type { return "issue.soft_deleted" }

// Summary implements Payload.
func (*Deleted) Summary() string { return "delete" }

// Restored undoes Deleted.
type Restored struct{}

// Type implements Payload.
func (*Restored) Type() Type { return "issue.restored" }

// Summary implements Payload.
func (*Restored) Summary() string { return "restore" }
