package ops

import (
	"cmp"
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// listMovedCopies returns the qualified refs of the copies that moves of an issue left in other projects.
// It reads the events, since the metadata has only the latest move.
func listMovedCopies(tx *storage.Transaction, uid events.UID) (refs []string, err error) {
	list, err := tx.ReadEvents(uid, (*events.MetadataUpdated).Type(nil))
	for _, e := range list {
		update, ok := e.Payload.(*events.MetadataUpdated)
		if !ok {
			continue
		}
		for _, key := range [...]string{issue.MovedToKey, issue.MovedFromKey} {
			ref := update.Diff[key].To.String()
			if project, _ := storage.SplitRef(ref); project != "" && project != tx.Manifest.Project {
				refs = append(refs, ref)
			}
		}
	}
	slices.Sort(refs)
	return slices.Compact(refs), err
}

// listOtherOccurrences returns the short ids of the other issues of a recurring series, oldest first. Each copies its predecessor's text.
func listOtherOccurrences(tx *storage.Transaction, uid events.UID) (shortIDs []string, err error) {
	tombstones, err := tx.Tree.TombstoneFiles()
	if err != nil {
		return nil, err
	}
	getSuccessor := func(uid events.UID) events.UID {
		next := deriveOccurrenceUID(uid)
		for tombstones[next] != nil {
			next = deriveOccurrenceUID(next)
		}
		return next
	}
	recurring, err := tx.FindAll(index.Query{Terms: []issue.Term{issue.MetaTerm(issue.RecurrenceKey)}, Deleted: true})
	predecessors := map[events.UID]*issue.Issue{}
	for _, is := range recurring {
		predecessors[getSuccessor(is.UID)] = is
	}
	for is := predecessors[uid]; is != nil; is = predecessors[is.UID] {
		shortIDs = append(shortIDs, is.ShortID)
	}
	slices.Reverse(shortIDs)
	for next := getSuccessor(uid); ; next = getSuccessor(next) {
		files, readErr := tx.Tree.EventFiles(next)
		if len(files) == 0 {
			return shortIDs, cmp.Or(err, readErr)
		}
		shortIDs = append(shortIDs, tx.GetShortID(next))
	}
}
