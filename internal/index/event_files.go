package index

import (
	"math"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/index/rowcodec"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
)

// loadEventFilesRow makes a row whose creation time is that of its first event's uid, so that rows sort by their first event.
func loadEventFilesRow(tree *boardtree.Tree, change boardtree.Change) (*row, error) {
	files, err := tree.AddedTo(change.WithoutBase())
	r := &row{Issue: issue.Issue{UID: change.UID}, Encoded: rowcodec.Append(nil, &files)}
	if len(files) > 0 {
		r.Issue.CreatedAt = files[0].UID.Time()
	}
	return r, err
}

// mergeFirstEvents returns the first count events of a board in fold order, or all if there are fewer.
// Once its cache exists, the cost follows count and the changes since the last call.
func mergeFirstEvents(store *gitstore.Store, tree *boardtree.Tree, count int) (first []boardtree.EventFile, err error) {
	ix, err := openIndex(&Index{directory: newDirectory(store, eventFiles), tree: tree})
	if err != nil {
		return nil, err
	}
	defer ix.Close()
	keepFirst := func() {
		boardtree.SortFiles(first)
		first = first[:min(count, len(first))]
	}
	limit := events.Time(math.MaxInt64)
	for r, err := range ix.scanRows(Query{Order: query.ByOldest}) {
		if err != nil {
			return nil, err
		}
		if r.Issue.CreatedAt > limit {
			break
		}
		if first = append(first, *rowcodec.Decode[[]boardtree.EventFile](r.Encoded)...); len(first) >= count+count/4 {
			keepFirst()
			limit = first[count-1].UID.Time()
		}
	}
	keepFirst()
	return first, nil
}
