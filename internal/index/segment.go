package index

import (
	"bytes"
	"iter"
	"math/bits"
	"sort"

	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/index/table"
	"github.com/git-kata/kata/internal/issue"
)

// A segment is one immutable cache file. It holds the issues that changed since
// the segment below it, a row each, numbered from the oldest issue.
type segment struct {
	file  *table.File
	name  segmentName
	tree  gitstore.ID // the board that this segment and those below it describe
	first int         // the number in the stack of row 0

	uids         table.Dict
	facts        table.List
	sorted       [orderCount]table.Part // the row numbers in each Order
	openChildren table.Part             // see findOpenChildRows
	terms        table.Dict             // sorted
	postings     table.List             // for each term, the rows that have it, ascending
	rows         table.List
}

func (s *segment) countRows() int { return s.uids.Len() }

// getPostings returns the postings of a term.
func (s *segment) getPostings(term table.Key) table.Numbers {
	if i, ok := s.terms.Find(term); ok {
		return s.postings.At(i)
	}
	return nil
}

// findTermRange returns the range of the terms that begin with prefix.
func (s *segment) findTermRange(prefix string) (start, end int) {
	start = sort.Search(s.terms.Len(), func(i int) bool { return string(s.terms.At(i)) >= prefix })
	count := sort.Search(s.terms.Len()-start, func(i int) bool { return !bytes.HasPrefix(s.terms.At(start+i), []byte(prefix)) })
	return start, start + count
}

// A posting is a row's number, then a byte for how much the term weighs in it.
type posting uint32

func newPosting(row int, weight uint8) posting { return posting(row)<<8 | posting(weight) }
func (p posting) getRow() int                  { return int(p >> 8) }
func (p posting) getWeight() uint8             { return uint8(p) }

func iteratePostings(postings table.Numbers) iter.Seq[posting] {
	return func(yield func(posting) bool) {
		for i := range postings.Len() {
			if !yield(posting(postings.At(i))) {
				return
			}
		}
	}
}

// The index's own terms. No issue.Term begins with these bytes.
const (
	termStatus  issue.Term = "\x00status:"
	termDeleted issue.Term = "\x00deleted"
	termProblem issue.Term = "\x00problem"
	termWord    issue.Term = "\x01"
)

// A rowSet has a bit for each row.
type rowSet []byte

func newRowSet(rows int) rowSet      { return make(rowSet, (rows+7)/8) }
func (r rowSet) hasRow(row int) bool { return r[row>>3]&(1<<(row&7)) != 0 }
func (r rowSet) addRow(row int)      { r[row>>3] |= 1 << (row & 7) }
func (r rowSet) removeRow(row int)   { r[row>>3] &^= 1 << (row & 7) }

func (r rowSet) countRows() int {
	n := 0
	for _, b := range r {
		n += bits.OnesCount8(b)
	}
	return n
}

// truncateTo returns the set without any row from n up.
func (r rowSet) truncateTo(n int) rowSet {
	out := newRowSet(n)
	copy(out, r)
	for row := n; row < 8*len(out); row++ {
		out.removeRow(row)
	}
	return out
}

// countPostings returns how many of the postings are of rows in the set.
func (r rowSet) countPostings(postings table.Numbers) int {
	n := 0
	for p := range iteratePostings(postings) {
		if r.hasRow(p.getRow()) {
			n++
		}
	}
	return n
}
