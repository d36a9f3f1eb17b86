package issue

import "github.com/git-kata/kata/internal/events"

// NotReadyKey is the metadata key that keeps one issue, and not its descendants, from being ready. Its value is the reason.
const NotReadyKey = "not_ready"

// Outline is the part of an issue that a traversal of ancestors and blockers needs. The index has it without decoding the issue.
type Outline struct {
	UID, Parent    events.UID
	BlockedBy      []events.UID
	IsOpen, IsTask bool
	// HasCondition means that readiness may also depend on something else, such as a claim, a hold or a date.
	HasCondition bool
}

// GetOutline returns the issue's outline.
func (is *Issue) GetOutline() Outline {
	hasCondition := is.Work.Coordinated() || is.IsUnapproved() || is.Claim().Claimed || is.ListForeignBlockers() != nil ||
		is.Metadata[SomedayKey] != "" || is.Metadata[ScheduledKey] != "" || is.Metadata[NotReadyKey] != ""
	return Outline{UID: is.UID, Parent: is.Parent, BlockedBy: is.BlockedBy, IsOpen: is.IsOpen(), IsTask: is.IsTask(), HasCondition: hasCondition}
}
