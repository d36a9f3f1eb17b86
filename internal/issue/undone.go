package issue

import (
	"github.com/git-kata/kata/internal/events"
)

// FindUndoneCreation returns the event that deleted an issue to undo its creation, if it is still in effect. list is in fold order.
func FindUndoneCreation(list []events.Event) (deletion events.Event, found bool) {
	for _, e := range list {
		switch p := e.Payload.(type) {
		case *events.Deleted:
			deletion, found = e, p.Undone
		case *events.Restored:
			found = false
		}
	}
	return deletion, found
}
