package index

import (
	"io"
	"slices"

	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/index/table"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
)

// A builder collects the rows of a new segment, in any order.
type builder struct {
	below    []*segment
	replaced rowSet // of the rows below
	tree     gitstore.ID

	entries  []entry
	postings map[issue.Term]*[]posting // rows are positions in entries
	size     int                       // roughly, of the file
}

type entry struct {
	facts facts
	row   []byte
}

func newBuilder(on stack, tree gitstore.ID) *builder {
	b := &builder{below: on.segments, replaced: newRowSet(on.countRows()), tree: tree, postings: map[issue.Term]*[]posting{}}
	copy(b.replaced, on.replaced)
	return b
}

func (b *builder) addEntry(e entry) int {
	b.entries = append(b.entries, e)
	b.size += len(e.facts) + len(e.row)
	return len(b.entries) - 1
}

func (b *builder) addPostings(term issue.Term, p ...posting) {
	list := b.postings[term]
	if list == nil {
		list = new([]posting)
		b.postings[term] = list
		b.size += len(term) + 24
	}
	*list = append(*list, p...)
	b.size += 4 * len(p)
}

// mergeSegments takes over the current rows of the segments below, from number keep up.
func (b *builder) mergeSegments(keep int) {
	for _, s := range b.below[keep:] {
		moved := make([]int, s.countRows())
		for i := range moved {
			if !b.replaced.hasRow(s.first + i) {
				moved[i] = b.addEntry(entry{s.facts.At(i), s.rows.At(i)})
			}
		}
		var kept []posting
		for t := range s.terms.Len() {
			kept = kept[:0]
			for p := range iteratePostings(s.postings.At(t)) {
				if !b.replaced.hasRow(s.first + p.getRow()) {
					kept = append(kept, newPosting(moved[p.getRow()], p.getWeight()))
				}
			}
			if len(kept) > 0 {
				b.addPostings(issue.Term(s.terms.At(t)), kept...)
			}
		}
	}
	b.below = b.below[:keep]
	b.replaced = b.replaced[:stack{segments: b.below}.countRows()/8]
}

// writeSegment writes the file that stack.pushSegment reads.
func (b *builder) writeSegment(out io.Writer, n segmentName) error {
	oldest := sortPositions(b.entries, query.ByOldest)
	entries, uids, moved := make([]entry, len(oldest)), make([]string, len(oldest)), make([]int, len(oldest))
	for row, i := range oldest {
		entries[row], uids[row], moved[i] = b.entries[i], string(b.entries[i].facts.getUID()), row
	}
	w := table.NewWriter(out)
	w.Part([]byte(n.String()))
	w.Part([]byte(b.tree))
	w.Part(b.replaced)
	w.Dict(uids)
	w.List(len(entries), func(row int) []byte { return entries[row].facts })
	for o := range query.Order(orderCount) {
		w.Part(table.AppendNumbers(nil, sortPositions(entries, o)))
	}
	w.Part(table.AppendNumbers(nil, findOpenChildRows(entries, uids)))
	b.writeTerms(w, moved)
	w.List(len(entries), func(row int) []byte { return entries[row].row })
	return w.Close()
}

func (b *builder) writeTerms(w *table.Writer, moved []int) {
	terms := make([]string, 0, len(b.postings))
	for term := range b.postings {
		terms = append(terms, string(term))
	}
	slices.Sort(terms)
	w.Dict(terms)
	var (
		list   []uint32
		stored []byte
	)
	w.List(len(terms), func(t int) []byte {
		list = list[:0]
		for _, p := range *b.postings[issue.Term(terms[t])] {
			list = append(list, uint32(newPosting(moved[p.getRow()], p.getWeight())))
		}
		slices.Sort(list)
		stored = table.AppendNumbers(stored[:0], slices.Compact(list))
		return stored
	})
}

// sortPositions returns the positions of the entries in an order.
func sortPositions(entries []entry, o query.Order) []uint32 {
	positions := make([]uint32, len(entries))
	for i := range positions {
		positions[i] = uint32(i)
	}
	slices.SortFunc(positions, func(a, b uint32) int { return compareFacts(o, entries[a].facts, entries[b].facts) })
	return positions
}
