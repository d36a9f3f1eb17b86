package move

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/storage"
)

// destinationCheck refuses a repeated move that would revive an issue which the destination has since deleted or moved on.
type destinationCheck struct{ *transfer }

func (op *destinationCheck) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	is, err := tx.GetIssue(op.issues[0].UID)
	if op.isRepeat && is != nil && is.Deleted() {
		return nil, storage.NewDeletedError(is)
	}
	return nil, err
}

// arrival adapts the imported issues to the destination.
type arrival struct {
	*transfer
	droppedLinks []string
}

func (op *arrival) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	op.droppedLinks = nil
	var arrived []*issue.Issue
	for _, original := range op.issues {
		is, err := tx.GetIssue(original.UID)
		if err != nil {
			return nil, err
		}
		// An issue that moves back finds its own pointer.
		if arrived = append(arrived, is); is.Deleted() && !op.isRepeat {
			tx.Emit(is, &events.Restored{})
		}
	}
	for i, is := range arrived {
		metadata := map[string]events.Value{}
		if !op.isRepeat {
			metadata[issue.MovedToKey], metadata[issue.MovedFromKey] = "", events.Text(op.sourceProject+"#"+op.issues[i].ShortID)
		}
		if err := op.convertLinks(tx, is, metadata); err != nil {
			return nil, err
		}
	}
	tx.Subject = fmt.Sprintf("move %s from %s", op.issues[0].ShortID, op.sourceProject)
	if op.Comment == "" {
		return nil, nil
	}
	return (&ops.Comment{Ref: string(arrived[0].UID), Body: op.Comment}).Apply(tx)
}

// convertLinks removes the links to issues that stayed, and makes each open blocker among them a foreign blocker.
// It makes a foreign blocker on this board a link. It emits those changes together with metadata.
func (op *arrival) convertLinks(tx *storage.Transaction, is *issue.Issue, metadata map[string]events.Value) (err error) {
	isLocal := func(uid events.UID) bool {
		other, readErr := tx.GetIssue(uid)
		err = cmp.Or(err, readErr)
		return other != nil && !other.Deleted()
	}
	var dropped []string
	selectRemoved := func(kind string, uids ...events.UID) []events.UID {
		return slices.DeleteFunc(slices.Clone(uids), func(uid events.UID) bool {
			if uid == "" || isLocal(uid) {
				return true
			}
			if neighbor := op.neighbors[uid]; neighbor != nil && kind == "blocker" && neighbor.IsOpen() {
				metadata[issue.ForeignBlockerKey(op.sourceProject, neighbor.ShortID)] = events.Text(string(uid))
			} else if neighbor != nil {
				dropped = append(dropped, kind+" "+op.sourceProject+"#"+neighbor.ShortID)
			}
			return false
		})
	}
	remove := issue.Links{Parent: cmp.Or(selectRemoved("parent", is.Parent)...), BlockedBy: selectRemoved("blocker", is.BlockedBy...), Related: selectRemoved("related", is.Related...)}
	var add issue.Links
	for _, blocker := range is.ListForeignBlockers() {
		if strings.EqualFold(blocker.Project, op.destinationProject) && blocker.UID != "" && isLocal(blocker.UID) {
			add.BlockedBy, metadata[issue.ForeignBlockerKey(blocker.Project, blocker.ShortID)] = append(add.BlockedBy, blocker.UID), ""
		}
	}
	if len(dropped) > 0 {
		metadata[issue.MovedLinksKey] = events.Text(strings.Join(dropped, ", "))
		for _, link := range dropped {
			op.droppedLinks = append(op.droppedLinks, is.ShortID+": "+link)
		}
	}
	return cmp.Or(err, updateIssue(tx, is, add, remove, metadata))
}

func updateIssue(tx *storage.Transaction, is *issue.Issue, add, remove issue.Links, metadata map[string]events.Value) error {
	if p := is.ChangeLinks(add, remove); p != nil {
		tx.Emit(is, p)
	}
	p, err := is.SetMetadata(metadata)
	if p != nil {
		tx.Emit(is, p)
	}
	return err
}

// departure replaces the originals with pointers, if they are as they were copied.
type departure struct {
	storage.IndexReader
	*transfer
	// shortIDs has the ids at the destination.
	shortIDs map[events.UID]string
}

func (op *departure) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	issues, versions, err := op.selectIssues(tx.Snapshot)
	if err != nil {
		return nil, err
	} else if !maps.Equal(versions, op.versions) {
		return nil, errSourceChanged
	}
	for _, original := range issues {
		if err := op.relinkNeighbors(tx, original); err != nil {
			return nil, err
		}
		is, err := tx.GetIssue(original.UID)
		if err != nil {
			return nil, err
		} else if is.Deleted() && !is.HasConflict(events.FieldDeleted) { // The writes that the deletion hid have now been copied.
			continue
		}
		pointer := map[string]events.Value{issue.MovedToKey: events.Text(op.destinationProject + "#" + op.shortIDs[is.UID])}
		if err := updateIssue(tx, is, issue.Links{}, issue.Links{}, pointer); err != nil {
			return nil, err
		}
		tx.Emit(is, &events.Deleted{})
	}
	if len(tx.Events) > 0 {
		tx.Subject = fmt.Sprintf("move %s to %s", issues[0].ShortID, op.destinationProject)
	}
	return nil, nil
}

// relinkNeighbors keeps the dependents that stay blocked, and gives the children that stay to their grandparent.
func (op *departure) relinkNeighbors(tx *storage.Transaction, moved *issue.Issue) error {
	dependents, dependentErr := tx.FindAll(index.Query{Terms: []issue.Term{issue.BlockedByTerm(moved.UID)}})
	children, childErr := tx.FindAll(index.Query{Terms: []issue.Term{issue.ParentTerm(moved.UID)}})
	if err := cmp.Or(dependentErr, childErr); err != nil {
		return err
	}
	for _, neighbor := range slices.Concat(dependents, children) {
		if op.versions[neighbor.UID] != 0 {
			continue
		}
		is, err := tx.GetIssue(neighbor.UID)
		if err != nil {
			return err
		}
		var add, remove issue.Links
		metadata := map[string]events.Value{}
		if is.Parent == moved.UID {
			add.Parent, remove.Parent = moved.Parent, moved.UID
		}
		if moved.Status == issue.Open && issue.Has(is.BlockedBy, moved.UID) {
			remove.BlockedBy = []events.UID{moved.UID}
			metadata[issue.ForeignBlockerKey(op.destinationProject, op.shortIDs[moved.UID])] = events.Text(string(moved.UID))
		}
		if err := updateIssue(tx, is, add, remove, metadata); err != nil {
			return err
		}
	}
	return nil
}
