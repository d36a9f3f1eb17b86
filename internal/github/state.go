package github

import (
	"encoding/json/v2"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
)

const stateNote = "github"

// fullPassInterval is how often every issue is listed again, since a change of parent need not count as an update.
const fullPassInterval = 24 * time.Hour

// state lets a clone skip what has not changed. Without it a sync reads everything, with the same result.
type state struct {
	Repository string `json:"repository"`
	// Tip is a commit of the board whose changes have all been sent. PulledTip has all that the cursors have passed.
	Tip        gitstore.ID `json:"tip"`
	PulledTip  gitstore.ID `json:"pulled_tip"`
	Issues     listCursor  `json:"issues"`
	Comments   listCursor  `json:"comments"`
	FullPassAt time.Time   `json:"full_pass_at"`
	// Unpublished are the issues that an interrupted publish has yet to create.
	Unpublished []events.UID `json:"unpublished"`
}

// loadState discards what does not apply to this repository, or to a board at tip.
func loadState(store *gitstore.Store, repository string, tip gitstore.ID, isFull bool, now time.Time) (s state) {
	if json.Unmarshal([]byte(store.Note(stateNote)), &s) != nil || s.Repository != repository {
		s = state{Repository: repository}
	}
	if relation, err := gitstore.CompareAncestry(store, tip, s.PulledTip); isFull || err != nil || relation != gitstore.Ahead {
		s = state{Repository: repository, Unpublished: s.Unpublished}
	}
	if now.Sub(s.FullPassAt).Abs() > fullPassInterval {
		s.Issues, s.FullPassAt = listCursor{}, now
	}
	return s
}

func (s state) saveState(store *gitstore.Store) error {
	data, err := json.Marshal(s)
	if err != nil || string(data) == store.Note(stateNote) {
		return err
	}
	return store.SetNote(stateNote, string(data))
}
