package view

import (
	"slices"

	"github.com/git-kata/kata/internal/events"
)

// Period selects events by their wall time and their actor.
type Period struct {
	// Since and Until are zero for no bound. Until itself is not included.
	Since, Until events.Time
	// Actors is empty for everyone.
	Actors []string
}

func (p Period) includesEvent(e events.Event) bool {
	return e.At >= p.Since && (p.Until == 0 || e.At < p.Until) && (len(p.Actors) == 0 || slices.Contains(p.Actors, e.Actor))
}
