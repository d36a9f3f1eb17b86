package view

import (
	"cmp"
	"context"
	"slices"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/parallel"
	"github.com/git-kata/kata/internal/storage"
)

// SignatureStatus is the result of checking a commit's signature.
type SignatureStatus string

// The statuses. Only SignatureGood passes an audit.
const (
	SignatureGood         SignatureStatus = "good"
	SignatureUntrusted    SignatureStatus = "untrusted"
	SignatureExpired      SignatureStatus = "expired"
	SignatureRevoked      SignatureStatus = "revoked"
	SignatureUnverifiable SignatureStatus = "unverifiable"
	SignatureBad          SignatureStatus = "bad"
	SignatureMissing      SignatureStatus = "unsigned"
)

// CommitSignature is a commit of the board and the check of its signature.
type CommitSignature struct {
	Commit      gitstore.ID
	Status      SignatureStatus
	Key, Signer string
}

// SignedEvent is an event and the commit that added it.
type SignedEvent struct {
	CommitSignature
	events.Header
	ShortID string
}

// SignatureAudit is the result of AuditSignatures.
type SignatureAudit struct {
	// Events are in fold order.
	Events []SignedEvent
	// Tampering has the commits without a good signature that remove an event, or change an issue without adding one.
	Tampering []CommitSignature
}

// SignaturesRequest limits an audit.
type SignaturesRequest struct {
	// Since is a revision of the board. The events that it has are accepted and not listed.
	Since string
	// Ref selects one issue.
	Ref string
}

// AuditSignatures finds, for each event of the board, the commit that added that file with that content:
// one that has it while none of its parents has. So a signed merge vouches for no event of its parents.
func AuditSignatures(ctx context.Context, b *board.Board, request SignaturesRequest) (SignatureAudit, error) {
	return board.Read(ctx, b, func(s *storage.Snapshot) (SignatureAudit, error) {
		a := &signatureAuditor{Snapshot: s, commits: map[gitstore.ID]gitstore.Commit{}}
		if err := a.resolveRequest(ctx, request); err != nil {
			return SignatureAudit{}, err
		}
		ids, err := a.readAncestors(s.Tip)
		if err != nil {
			return SignatureAudit{}, err
		}
		changes := make([]commitChanges, len(ids))
		if err := parallel.For(len(ids), func(i int) (err error) {
			changes[i], err = a.diffCommit(ids[i])
			return cmp.Or(err, ctx.Err())
		}); err != nil {
			return SignatureAudit{}, err
		}
		changes = slices.DeleteFunc(changes, func(c commitChanges) bool { return len(c.added) == 0 && !c.isTampering })
		if err := a.verifySignatures(ctx, changes); err != nil {
			return SignatureAudit{}, err
		}
		return a.buildAudit(changes)
	})
}

type signatureAuditor struct {
	*storage.Snapshot
	// commits has every commit that readAncestors has visited.
	commits map[gitstore.ID]gitstore.Commit
	// baseline is the tree of SignaturesRequest.Since, and issue the selected issue. Each may be "".
	baseline gitstore.ID
	issue    events.UID
}

// commitChanges is what one commit did to the events.
type commitChanges struct {
	CommitSignature
	added       []boardtree.EventFile
	isTampering bool
}

func (a *signatureAuditor) resolveRequest(ctx context.Context, request SignaturesRequest) error {
	if request.Ref != "" {
		is, err := a.ResolveAny(request.Ref)
		if err != nil {
			return err
		}
		a.issue = is.UID
	}
	if request.Since == "" {
		return nil
	}
	since, ok := coderepo.ResolveCommit(ctx, a.Store, request.Since)
	if ok {
		relation, err := gitstore.CompareAncestry(a.Store, a.Tip, since)
		ok = err == nil && relation == gitstore.Ahead
	}
	if !ok {
		return failure.NotFound.New("%q is not a commit of the board's history; pick one from git log %s", request.Since, gitstore.BoardRef)
	}
	_, err := a.readAncestors(since)
	a.baseline = a.commits[since].Tree
	return err
}

// readAncestors returns tip and its ancestors, except those that an earlier call returned.
func (a *signatureAuditor) readAncestors(tip gitstore.ID) (ids []gitstore.ID, err error) {
	shallow := a.Store.Shallow()
	for stack := []gitstore.ID{tip}; len(stack) > 0; {
		id := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if _, visited := a.commits[id]; visited {
			continue
		}
		c, err := a.Store.Commit(id)
		if err != nil {
			return nil, err
		}
		if len(c.Parents) > 0 && slices.Contains(shallow, id) {
			return nil, failure.Unavailable.New("an audit needs the board's whole history, and this clone has only part of it; run kata sync to get the rest").
				WithCode("shallow_board")
		}
		c.Message = ""
		a.commits[id], ids, stack = c, append(ids, id), append(stack, c.Parents...)
	}
	return ids, nil
}

// listIssueFiles returns the events among the files that tree has and no baseline has, and whether there is any file of an issue.
func (a *signatureAuditor) listIssueFiles(tree gitstore.ID, baselines ...gitstore.ID) (list []boardtree.EventFile, changesIssue bool, err error) {
	files, err := gitstore.ListNewFiles(a.Store, tree, baselines...)
	for _, file := range files {
		if uid, ok := boardtree.ParseIssuePath(file.Path); !ok || a.issue != "" && uid != a.issue {
			continue
		}
		changesIssue = true
		if event, ok := boardtree.ParseEventPath(file); ok {
			list = append(list, event)
		}
	}
	return list, changesIssue, err
}

func (a *signatureAuditor) diffCommit(id gitstore.ID) (commitChanges, error) {
	c := a.commits[id]
	var parentTrees []gitstore.ID
	for _, parent := range c.Parents {
		parentTrees = append(parentTrees, a.commits[parent].Tree)
	}
	added, changesIssue, err := a.listIssueFiles(c.Tree, parentTrees...)
	// A merge writes a snapshot of the union without adding an event.
	changes := commitChanges{CommitSignature{Commit: id, Status: SignatureMissing}, added, changesIssue && len(added) == 0 && len(c.Parents) < 2}
	for _, parentTree := range parentTrees {
		replaced, _, errParent := a.listIssueFiles(parentTree, c.Tree)
		err = cmp.Or(err, errParent)
		for _, file := range replaced {
			current, errLookup := gitstore.Lookup(a.Store, c.Tree, file.Path())
			changes.isTampering, err = changes.isTampering || current.ID == "", cmp.Or(err, errLookup)
		}
	}
	return changes, err
}

func (a *signatureAuditor) verifySignatures(ctx context.Context, changes []commitChanges) error {
	var signed []*commitChanges
	var ids []gitstore.ID
	for i, c := range changes {
		if a.commits[c.Commit].IsSigned {
			signed, ids = append(signed, &changes[i]), append(ids, c.Commit)
		}
	}
	results, err := a.Store.VerifyCommits(ctx, ids)
	statuses := map[string]SignatureStatus{
		"G": SignatureGood, "U": SignatureUntrusted, "X": SignatureExpired, "Y": SignatureExpired, "R": SignatureRevoked, "B": SignatureBad,
	}
	for i, result := range results {
		signed[i].Status, signed[i].Key, signed[i].Signer = cmp.Or(statuses[result.Code], SignatureUnverifiable), result.Key, result.Signer
	}
	return err
}

func (a *signatureAuditor) buildAudit(changes []commitChanges) (audit SignatureAudit, err error) {
	// Two clones can add the same file, as two imports do. One good signature is enough.
	origins := map[boardtree.EventFile]CommitSignature{}
	for _, c := range changes {
		if c.isTampering && c.Status != SignatureGood {
			audit.Tampering = append(audit.Tampering, c.CommitSignature)
		}
		for _, file := range c.added {
			if origins[file].Status != SignatureGood {
				origins[file] = c.CommitSignature
			}
		}
	}
	files, _, err := a.listIssueFiles(a.Tree.ID(), a.baseline)
	if err != nil {
		return audit, err
	}
	boardtree.SortFiles(files)
	audit.Events = make([]SignedEvent, len(files))
	err = parallel.For(len(files), func(i int) error {
		e, err := a.Tree.Event(files[i])
		if storage.IsUnreadable(err) {
			e.Header, err = events.Header{UID: files[i].UID, Issue: files[i].Issue, Type: events.Type("issue." + files[i].TypeName)}, nil
		}
		audit.Events[i] = SignedEvent{CommitSignature: cmp.Or(origins[files[i]], CommitSignature{Status: SignatureMissing}), Header: e.Header}
		return err
	})
	for i, e := range audit.Events {
		audit.Events[i].ShortID = a.GetShortID(e.Issue)
	}
	return audit, err
}
