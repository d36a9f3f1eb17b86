package index

import (
	"cmp"
	"iter"
	"slices"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/words"
)

// OpenSearchable is Open for a cache that also has comments, and so supports Search and query.Text.
// It has its own files, so that only a search pays for reading comments and tokenizing text.
func OpenSearchable(store *gitstore.Store, tree *boardtree.Tree, unsaved bool) (*Index, error) {
	return openIndex(&Index{directory: newDirectory(store, searchable), tree: tree, unsaved: unsaved})
}

// Search is what to look for.
type Search struct {
	// Words must all occur, each in the title, the body or a comment.
	Words []words.Word
	// Among limits the issues. Its order holds only if Unranked is set.
	Among    Query
	Unranked bool
	// Identified, if set, selects issues that are hits whatever their text, and rank first.
	Identified query.Expr
}

// Hit is an issue that a search found.
type Hit struct {
	Issue *issue.Issue
	Match
}

// Match says how an issue fits a search.
type Match struct {
	Score float64  // higher is better
	In    []string // which of "id", "title", "body" and "comments" match
	// Excerpt is from the body or comment with most of the words, and "" if only the title has any.
	Excerpt string
}

// Search yields the hits, best first and then newest first.
func (ix *Index) Search(q Search) iter.Seq2[*Hit, error] {
	return streamResults(ix, func(st *stack) func() *Hit {
		scores := st.scoreRows(q.Words)
		st.boostIdentified(scores, q.Identified)
		next := st.iterateCandidates(q, scores)
		return func() *Hit {
			for at, ok := next(); ok; at, ok = next() {
				r, score := at.decodeRow(), float64(scores[at.first+at.row])
				hit := r.matchWords(q.Words)
				if score >= identifierScore {
					hit = cmp.Or(hit, &Hit{Issue: &r.Issue})
					hit.In = slices.Insert(hit.In, 0, "id")
				}
				if hit != nil {
					hit.Score = score
					return hit
				}
			}
			return nil
		}
	})
}

// identifierScore is above the highest score that words can give.
const identifierScore = 1e4

func (st stack) boostIdentified(scores []float32, identified query.Expr) {
	if scores == nil || identified == nil {
		return
	}
	for _, s := range st.segments {
		for i, bits := range st.matchRows(s, Query{Where: identified, Deleted: true}) {
			for row := 8 * i; bits != 0; row, bits = row+1, bits>>1 {
				scores[s.first+row] += identifierScore * float32(bits&1)
			}
		}
	}
}

func (st stack) iterateCandidates(q Search, scores []float32) cursor {
	if scores == nil {
		return mergeCursors(nil, nil)
	}
	cursors := make([]cursor, len(st.segments))
	compare := func(a, b facts) int { return compareFacts(query.ByOldest, b, a) }
	for i, s := range st.segments {
		set, scores := st.matchRows(s, q.Among), scores[s.first:][:s.countRows()]
		if !q.Unranked {
			cursors[i] = s.iterateByScore(set, scores)
			continue
		}
		for row, score := range scores {
			if score == 0 {
				set.removeRow(row)
			}
		}
		cursors[i], compare = s.iterateInOrder(q.Among.Order, set), factsComparator(q.Among.Order)
	}
	return mergeCursors(cursors, compare)
}

type field struct {
	name          string
	texts         []string
	weight        float64
	typicalLength float64 // in words
}

const titleField = "title"

func (r *row) listFields() [3]field {
	return [...]field{
		{titleField, []string{r.Issue.Title}, 4, 8},
		{"body", []string{r.Issue.Body}, 1, 120},
		{"comments", r.Comments, 0.6, 120},
	}
}

// matchWords says where the words are in the row. It returns nil if one is missing,
// which happens when the pairs of characters of a word are there but apart.
func (r *row) matchWords(query []words.Word) *Hit {
	hit := &Hit{Issue: &r.Issue}
	found, maxMatches := make([]bool, len(query)), 0
	for _, field := range r.listFields() {
		for _, text := range field.texts {
			offsets := findAll(query, words.Fold(text), found)
			if len(offsets) == 0 {
				continue
			}
			hit.In = append(hit.In, field.name)
			if field.name != titleField && len(offsets) > maxMatches {
				hit.Excerpt, maxMatches = words.Excerpt(text, offsets), len(offsets)
			}
			if maxMatches == len(query) {
				break // no later comment can add anything
			}
		}
	}
	if slices.Contains(found, false) {
		return nil
	}
	hit.In = slices.Compact(hit.In)
	return hit
}

// findAll returns the offsets of the words that are in folded, and marks them as found.
func findAll(query []words.Word, folded string, found []bool) (offsets []int) {
	for i, word := range query {
		if at := word.Find(folded); at >= 0 {
			found[i], offsets = true, append(offsets, at)
		}
	}
	return offsets
}
