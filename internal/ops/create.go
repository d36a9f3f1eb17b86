package ops

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// Create adds an issue, and creates the board if there is none.
type Create struct {
	Title, Body string
	Owner       string
	Priority    *int
	Labels      []string
	Metadata    map[string]events.Value
	Links       Links
	// Key makes a retry return the issue that the first call created.
	Key string
	// ForceNew allows a title that an open sibling has.
	ForceNew bool
}

// CreatesBoard implements storage.BoardCreator.
func (op *Create) CreatesBoard() bool { return true }

// Validate implements storage.Validator.
func (op *Create) Validate() error {
	_, err := issue.ParseLabels(op.Labels)
	err = cmp.Or(issue.CheckTitle(strings.TrimSpace(op.Title)), issue.CheckText("body", op.Body, issue.MaxText), err,
		issue.CheckText("owner", strings.TrimSpace(op.Owner), issue.MaxName), issue.CheckPriority(op.Priority))
	if op.Key != "" {
		err = cmp.Or(err, issue.CheckNonBlank("idempotency key", op.Key, issue.MaxName))
	}
	_, metadataErr := new(issue.Issue).SetMetadata(op.Metadata)
	return cmp.Or(err, metadataErr, checkSpelling(nil, op.Metadata))
}

// Prepare loads the index if Apply will search it.
func (op *Create) Prepare(_ context.Context, snapshot *storage.Snapshot) (err error) {
	if op.Key != "" || !op.ForceNew {
		_, err = snapshot.LoadIndex()
	}
	return err
}

// Apply implements storage.Operation.
func (op *Create) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	labels, labelErr := issue.ParseLabels(op.Labels)
	refs := op.Links
	foreignRefs, splitErr := splitForeignBlockers(tx, &refs)
	metadata, foreignErr := resolveForeignBlockers(tx, "", foreignRefs)
	links, err := resolveLinks(tx, refs)
	owner, ownerErr := resolveOwner(tx, op.Owner)
	if err := cmp.Or(labelErr, splitErr, foreignErr, err, ownerErr); err != nil {
		return nil, err
	}
	maps.Copy(metadata, op.Metadata)
	p := events.Created{
		Title: strings.TrimSpace(op.Title), Body: op.Body, Owner: owner, Priority: op.Priority,
		Labels: labels, Metadata: metadata, Parent: links.parent, BlockedBy: links.blockedBy,
	}
	var existing *issue.Issue
	if op.Key != "" {
		p.Key = events.Key{Key: op.Key, Fingerprint: computeFingerprint(p, links)}
		existing, err = findByKey(tx, p.Key)
	} else if !op.ForceNew {
		err = checkDuplicateTitle(tx, p)
	}
	if existing != nil || err != nil {
		return existing, err
	}
	is, err := allocateIssue(tx, p.Key)
	if err != nil {
		return nil, err
	}
	if tx.Actor.Teammate != "" {
		p.Metadata = map[string]events.Value{issue.TeammateKey: events.Text(tx.Actor.Teammate)}
		maps.Copy(p.Metadata, metadata)
	}
	p.Related = links.selectStoredOn(is.UID, is.UID).Related
	tx.Emit(is, &p)
	return is, changeLinks(tx, is, linkSet{blocks: links.blocks, related: links.related}, linkSet{})
}

// computeFingerprint hashes every argument of a create, and not the actor.
func computeFingerprint(p events.Created, links linkSet) string {
	rest, _ := json.Marshal(struct {
		Priority                   *int                    `json:",omitempty"`
		Labels                     []string                `json:",omitempty"`
		Metadata                   map[string]events.Value `json:",omitempty"`
		Blocks, BlockedBy, Related []events.UID            `json:",omitempty"`
	}{p.Priority, p.Labels, p.Metadata, links.blocks, links.blockedBy, links.related})
	return issue.Fingerprint(p.Title, p.Body, p.Owner, string(p.Parent), string(rest))
}

// findByKey returns the issue whose idempotency key is key and has not expired, or nil.
func findByKey(tx *storage.Transaction, key events.Key) (*issue.Issue, error) {
	earlier, err := tx.FindAll(index.Query{Terms: []issue.Term{issue.KeyTerm(key.Key)}, Deleted: true})
	for _, is := range earlier {
		switch {
		case !is.IsKeyActive(tx.At):
		case is.Key != key:
			// Offline clones can have used one key for two requests, so a match may still follow.
			err = tx.NewKeyMismatchError(key.Key, is)
		case is.Deleted():
			return nil, failure.Conflict.New("the idempotency key %q made %s, which is deleted; run kata restore %[2]s, or use another key", key.Key, is.ShortID).
				WithCode("idempotency_deleted").WithDetails(failure.Details{Candidate: tx.NewCandidate(is)})
		default:
			_, err := tx.FindReplay(is, (*events.Created).Type(nil), key)
			return is, err
		}
	}
	return nil, err
}

func checkDuplicateTitle(tx *storage.Transaction, p events.Created) error {
	duplicates, err := tx.FindAll(index.Query{Terms: []issue.Term{issue.TitleTerm(p.Parent, p.Title)}})
	if err != nil || len(duplicates) == 0 {
		return err
	}
	return failure.Conflict.New("an open issue has that title: %s; use it, or add --force-new", storage.DescribeIssues(duplicates)).
		WithCode("duplicate_candidates").WithDetails(failure.Details{Candidates: tx.NewCandidates(duplicates)})
}

// allocateIssue returns an empty issue with an unused short id. With a key the uid is
// derived from it, so that two clones that run the same request create one issue.
func allocateIssue(tx *storage.Transaction, key events.Key) (*issue.Issue, error) {
	for attempt := 0; ; attempt++ {
		uid := events.NewUID(tx.At)
		if key.Key != "" {
			uid = events.DeriveUID("create", key.Key, key.Fingerprint, strconv.Itoa(attempt))
		}
		if taken, err := tx.Tree.IsShortIDTaken(uid); err != nil || !taken {
			return &issue.Issue{UID: uid, ShortID: uid.Short()}, err
		}
	}
}
