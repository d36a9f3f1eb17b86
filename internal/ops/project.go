package ops

import (
	"cmp"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/projects"
	"github.com/git-kata/kata/internal/storage"
)

// NameProject creates the board, or confirms or changes the name of the existing one.
type NameProject struct {
	// Project defaults to the name of the remote, else of the directory.
	Project string
	// Replace allows Project to rename an existing board.
	Replace bool
}

// CreatesBoard implements storage.BoardCreator.
func (op *NameProject) CreatesBoard() bool { return true }

// Validate implements storage.Validator.
func (op *NameProject) Validate() error {
	if op.Project == "" {
		return nil
	}
	return projects.ValidateName(strings.TrimSpace(op.Project))
}

// Apply implements storage.Operation.
func (op *NameProject) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	name := cmp.Or(strings.TrimSpace(op.Project), tx.Manifest.Project)
	switch {
	case tx.Tip == "":
		tx.Manifest.Project, tx.Subject = name, "start the board of "+name
		return nil, nil
	case name == tx.Manifest.Project:
		return nil, nil
	case !op.Replace:
		return nil, failure.Conflict.New("this board belongs to project %q; add --replace to rename it to %q", tx.Manifest.Project, name).
			WithCode("project_binding_conflict")
	}
	formerNames := tx.Manifest.Names()
	tx.Manifest.Project, tx.Subject = name, "rename the project to "+name
	return nil, tx.Edit.PutManifest(name, formerNames...)
}
