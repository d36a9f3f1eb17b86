package index

import (
	"io"
	"path/filepath"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/index/rowcodec"
	"github.com/git-kata/kata/internal/index/table"
)

// spanFile lists the events between two trees, for a reader who takes them page by page.
const spanFile = "span"

// spanPageSize is how many events one read of that file returns. A span that has no more left is not saved.
const spanPageSize = 1000

// ListFirstEvents is ListAddedEvents for the whole of the board's current tree, at a cost that follows offset and not the board.
// total is only a lower bound if it exceeds offset + len(files).
func ListFirstEvents(store *gitstore.Store, tree *boardtree.Tree, offset int) (files []boardtree.EventFile, total int, err error) {
	if offset >= spanPageSize {
		return ListAddedEvents(store, tree, "", offset)
	}
	const minPageSize = 128
	end := min(max(minPageSize, 4*offset), spanPageSize)
	files, err = mergeFirstEvents(store, tree, end+1)
	return files[min(offset, len(files)):min(end, len(files))], len(files), err
}

// ListAddedEvents gives some of the events that a tree has and the tree since has not, in fold order from
// an offset on, and how many there are in all. Listing them costs as much as the whole span, so
// the second page of a long one saves the list for the others.
func ListAddedEvents(store *gitstore.Store, tree *boardtree.Tree, since gitstore.ID, offset int) (files []boardtree.EventFile, total int, err error) {
	key := rowcodec.Shape[boardtree.EventFile]() + " " + string(since) + " " + string(tree.ID())
	if offset > 0 {
		if files, total = loadSpan(store, key, offset); total > 0 {
			return files, total, nil
		}
	}
	if files, err = tree.Added(since); err != nil {
		return nil, 0, err
	}
	if offset > 0 && len(files)-offset > spanPageSize {
		_ = store.WriteCache(spanFile, func(out io.Writer) error { return writeSpan(out, key, files) }) // The next page can list them again.
	}
	return files[min(offset, len(files)):], len(files), nil
}

func writeSpan(out io.Writer, key string, files []boardtree.EventFile) error {
	w := table.NewWriter(out)
	w.Part([]byte(key))
	var item []byte
	w.List(len(files), func(i int) []byte {
		item = rowcodec.Append(item[:0], &files[i])
		return item
	})
	return w.Close()
}

// loadSpan gives a total of 0 if the file is missing, damaged, or of another span.
func loadSpan(store *gitstore.Store, key string, offset int) (files []boardtree.EventFile, total int) {
	file, err := table.Open(filepath.Join(store.CacheDir(), spanFile))
	if err != nil {
		return nil, 0
	}
	defer file.Close()
	err = table.Guard(func() {
		table.Require(string(file.Part().Bytes()) == key)
		list := file.List()
		total = list.Len()
		for i := offset; i < total && len(files) < spanPageSize; i++ {
			files = append(files, *rowcodec.Decode[boardtree.EventFile](list.At(i)))
		}
	})
	if err != nil {
		return nil, 0
	}
	return files, total
}
