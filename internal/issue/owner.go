package issue

import (
	"slices"

	"github.com/git-kata/kata/internal/events"
)

// Claim is a head of the owner field. Expires follows its renewals.
type Claim struct {
	Event           events.UID `yaml:"event"`
	events.Assigned `yaml:",inline"`
}

// Claim is the claim that wins: the latest that a remote accepted, else the
// earliest. One named by a conflict never does. Without any, the result has no
// Event, and the owner that the create gave, if that still stands.
func (is *Issue) Claim() Claim {
	winner := Claim{Assigned: events.Assigned{Owner: is.Owner}}
	for _, c := range is.Fold.Claims {
		if (winner.Event == "" || c.Accepted) && !is.isOverruled(events.FieldOwner, c.Event) {
			winner = c
		}
	}
	return winner
}

// Expired reports whether the claim has a lease that has expired.
func (c Claim) Expired(now events.Time) bool { return c.Expires != 0 && c.Expires <= now }

// Holder is the owner, unless the claim has expired.
func (is *Issue) Holder(now events.Time) string {
	if is.Claim().Expired(now) {
		return ""
	}
	return is.Owner
}

func (is *Issue) electOwner() {
	is.Owner = ""
	is.Owner = is.Claim().Owner
}

func (is *Issue) applyRenewed(p *events.Renewed) {
	is.updateClaims(func(c *Claim) {
		if c.Event == p.Claim && is.Status == Open {
			c.Expires = p.Expires
		}
	})
}

func (is *Issue) updateClaims(change func(*Claim)) {
	is.Fold.Claims = slices.Clone(is.Fold.Claims)
	for i := range is.Fold.Claims {
		change(&is.Fold.Claims[i])
	}
}
