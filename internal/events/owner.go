package events

// Assigned gives the issue an owner. Its uid names the claim.
type Assigned struct {
	Owner string `yaml:"owner"`
	// Claimed distinguishes a claim by the owner from an assignment by someone else.
	Claimed bool `yaml:"claimed,omitempty"`
	// Expires ends the claim, unless it is renewed.
	Expires Time `yaml:"expires,omitempty"`
	// Worktree is a hash that distinguishes agents that share a login.
	Worktree string `yaml:"worktree,omitempty"`
	// Accepted marks a claim that took effect by a successful push to a remote.
	Accepted bool `yaml:"accepted,omitempty"`
	// Base is the commit that the claimer had checked out. Its ancestors are not the task's work.
	Base string `yaml:"base,omitempty"`
	// Head is the same commit for every claim, and tells old commits from the claimer's own.
	Head string `yaml:"head,omitempty"`
	// Judges is the handoff that a verifier is started on.
	Judges UID `yaml:"judges,omitempty"`
}

// Type implements Payload.
func (*Assigned) Type() Type { return "issue.assigned" }

// Summary implements Payload.
func (p *Assigned) Summary() string {
	if p.Claimed {
		return "claim"
	}
	return "assign to " + p.Owner
}

// Unassigned removes the owner.
type Unassigned struct {
	Previous string `yaml:"previous_owner,omitempty"`
}

// Type implements Payload.
func (*Unassigned) Type() Type { return "issue.unassigned" }

// Summary implements Payload.
func (*Unassigned) Summary() string { return "unassign" }

// Renewed changes the expiry of a claim. It is not a claim itself.
type Renewed struct {
	Claim      UID    `yaml:"claim"`
	Owner      string `yaml:"owner"`
	Expires    Time   `yaml:"expires,omitempty"`
	OldExpires Time   `yaml:"old_expires,omitempty"`
}

// Type implements Payload.
func (*Renewed) Type() Type { return "issue.assignment_renewed" }

// Summary implements Payload.
func (*Renewed) Summary() string { return "renew the claim" }
