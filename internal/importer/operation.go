package importer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/projects"
	"github.com/git-kata/kata/internal/storage"
)

// Request adds an export, of kata or of another tracker, to the board.
type Request struct {
	// From is the file. Directory, if set, replaces it.
	From      io.Reader
	Directory fs.FS
	Options
	// Dry computes the report and writes nothing.
	Dry bool
	// Progress, if set, receives the number of issues processed.
	Progress func(done, total int)
}

// Result is the result of Import.
type Result struct {
	Report
	Dry bool
	// Changed means that there is a new commit.
	Changed bool
}

// flushInterval is the number of issues whose files an import buffers in memory.
const flushInterval = 16384

// Import adds a file in one commit. It parses the whole file before taking the
// lock, so that invalid input changes nothing and a slow pipe blocks no writer.
func Import(ctx context.Context, b *board.Board, req Request) (Result, error) {
	file, err := req.readSource()
	if err != nil {
		return Result{}, err
	}
	operation := &Operation{File: file, onProgress: req.Progress}
	applied, err := b.WithDryRun(req.Dry).Apply(ctx, operation)
	return Result{Report: operation.report, Dry: req.Dry, Changed: applied.Changed}, err
}

func (req Request) readSource() (*File, error) {
	if req.Directory != nil {
		return ReadBacklog(req.Directory, req.Options)
	}
	return Read(req.From, req.Options)
}

// Operation stores a parsed file.
type Operation struct {
	storage.IndexReader
	File *File
	// IsTransfer makes an omitted issue an error, and the imported issues visible to later operations of the transaction.
	IsTransfer bool

	onProgress func(done, total int)
	report     Report
}

// CreatesBoard implements storage.BoardCreator.
func (*Operation) CreatesBoard() bool { return true }

// Apply implements storage.Operation.
func (op *Operation) Apply(tx *storage.Transaction) (_ *issue.Issue, err error) {
	if tx.Tip == "" && projects.ValidateName(op.File.Project) == nil {
		tx.Manifest.Project = op.File.Project
	}
	tx.SkipStructureCheck = true // enforceStructure relaxes links instead.
	var lookupErr error
	flushedCount := 0
	target := Target{
		Tree: tx.Tree, Edit: tx.Edit, Now: tx.At,
		FindChildren: func(uid events.UID) []*issue.Issue {
			children, err := tx.FindAll(index.Query{Terms: []issue.Term{issue.ParentTerm(uid)}})
			lookupErr = cmp.Or(lookupErr, err)
			return children
		},
		FindByAlias: func(id string) map[events.UID]events.Time {
			matches, err := tx.FindAll(index.Query{Terms: []issue.Term{issue.AliasTerm(id)}, Deleted: true})
			lookupErr = cmp.Or(lookupErr, err)
			createdAt := map[events.UID]events.Time{}
			for _, is := range matches {
				createdAt[is.UID] = is.CreatedAt
			}
			return createdAt
		},
		GetIssue: func(uid events.UID) *issue.Issue {
			is, err := tx.PeekIssue(uid)
			lookupErr = cmp.Or(lookupErr, err)
			return is
		},
		OnProgress: func(done, total int) error {
			if op.onProgress != nil {
				op.onProgress(done, total)
			}
			if tx.IsDryRun || done-flushedCount < flushInterval {
				return tx.Context.Err()
			}
			flushedCount = done
			return cmp.Or(tx.Context.Err(), tx.Batch.Flush())
		},
	}
	if op.IsTransfer {
		target.OnStore = tx.PutIssue
	}
	op.report, err = op.File.Store(target)
	if err == nil && op.IsTransfer && op.report.Omitted[omittedIssue] > 0 {
		err = failure.Conflict.New("%s: %s; purge or redact it in both projects, or create a new issue", op.report.Warnings[0].ID, op.report.Warnings[0].Message)
	}
	tx.Subject = fmt.Sprintf("import from %s: %d created, %d updated", op.report.Format, op.report.Created, op.report.Updated)
	return nil, cmp.Or(lookupErr, err)
}
