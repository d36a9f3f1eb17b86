package forms

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/natefinch/atomic"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

// Draft is the unsent input of one form.
type Draft struct {
	// Name identifies the form. Issue is empty for a form about no issue.
	Name  string     `json:"name"`
	Issue events.UID `json:"issue,omitempty"`
	// Key is the idempotency key, which stays the same until the form is accepted.
	Key string `json:"key,omitempty"`
	// Fields has the edited fields. Pins has what the user saw before editing, such as a question's uid.
	Fields map[string]string `json:"fields,omitempty"`
	Pins   map[string]string `json:"pins,omitempty"`
	// Text is the prose in Fields, and Page the form's path, for display when the form no longer exists.
	Text string `json:"text,omitempty"`
	Page string `json:"page,omitempty"`
}

// draftLifetime is how long an unchanged draft is kept.
const draftLifetime = 30 * 24 * time.Hour

// DraftStore keeps one user's drafts in the git directory, outside the cache, in a directory for each issue.
type DraftStore struct {
	directory, prefix string
}

// NewDraftStore returns the drafts of an owner, which names both the actor and the front end.
func NewDraftStore(commonDir, owner string) DraftStore {
	return DraftStore{filepath.Join(commonDir, "kata-drafts"), issue.Fingerprint(owner) + "-"}
}

// Save replaces a draft, or deletes it if it has no fields.
func (s DraftStore) Save(d Draft) error {
	if d.Issue != "" && !d.Issue.Valid() {
		return failure.Validation.New("the draft's issue %q is not a uid", d.Issue)
	}
	path := filepath.Join(s.directory, cmp.Or(string(d.Issue), "none"), s.prefix+issue.Fingerprint(d.Name)+".json")
	if len(d.Fields) == 0 {
		return removeDraftFile(path)
	}
	data, err := json.Marshal(d)
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(data))
}

// List returns the readable drafts, and deletes the expired ones.
func (s DraftStore) List() (drafts []Draft) {
	paths, _ := fs.Glob(os.DirFS(s.directory), "*/"+s.prefix+"*.json") // The pattern is valid.
	for _, path := range paths {
		path = filepath.Join(s.directory, path)
		var d Draft
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > draftLifetime {
			_ = removeDraftFile(path)
		} else if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &d) == nil {
			drafts = append(drafts, d)
		}
	}
	return drafts
}

func removeDraftFile(path string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_ = os.Remove(filepath.Dir(path)) // It fails while the issue has other drafts.
	return nil
}
