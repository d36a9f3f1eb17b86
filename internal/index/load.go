package index

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/index/rowcodec"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/parallel"
	"github.com/git-kata/kata/internal/words"
)

// A cacheKind has its own files, and catches up only when it is used.
type cacheKind string

const (
	listing    cacheKind = "rows"
	searchable cacheKind = "search"   // also holds comments, and has each word as a term
	eventFiles cacheKind = "files"    // holds only the names of each issue's events
	activity   cacheKind = "activity" // holds each issue's events without their bodies
)

// A row is what the cache holds of one issue.
type row struct {
	Issue    issue.Issue
	Comments []string
	// Encoded is the data of the kinds eventFiles and activity.
	Encoded []byte
	// Problem is set if the issue cannot be read. Only its uid is then known.
	Problem *boardtree.Problem
}

func (r *row) listTerms() []issue.Term {
	if r.Problem != nil {
		return []issue.Term{termProblem}
	}
	terms := append(r.Issue.Terms(), termStatus+issue.Term(r.Issue.Status))
	if r.Issue.Deleted() {
		terms = append(terms, termDeleted)
	}
	return terms
}

func (k cacheKind) loadRow(tree *boardtree.Tree, change boardtree.Change) (*row, []issue.Term, error) {
	if k == eventFiles {
		r, err := loadEventFilesRow(tree, change)
		return r, nil, err
	}
	var r row
	is, err := tree.Load(change)
	if problem, ok := errors.AsType[*boardtree.Problem](err); ok {
		r.Issue.UID, r.Problem = change.UID, problem
		return &r, r.listTerms(), nil
	} else if err != nil {
		return nil, nil, err
	}
	if r.Issue = *is; k == activity {
		return loadActivityRow(tree, is)
	}
	if k == searchable {
		var comments []boardtree.Comment
		comments, err = tree.Comments(is.UID, is.Comments)
		for _, comment := range comments {
			r.Comments = append(r.Comments, comment.Body)
		}
	}
	return &r, r.listTerms(), err
}

// loadAll adds the changed issues to b, on every core. Each goroutine fills its own postingBuffer.
func (k cacheKind) loadAll(b *builder, tree *boardtree.Tree, changes []boardtree.Change) error {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c boardtree.Change) bool { return c.Removed })
	entries, buffers := make([]entry, len(changes)), make(chan *postingBuffer, runtime.GOMAXPROCS(0))
	for range cap(buffers) {
		buffers <- &postingBuffer{terms: map[string]*termPostings{}, words: map[string]*termPostings{}}
	}
	const chunkSize = 32
	err := parallel.For((len(changes)+chunkSize-1)/chunkSize, func(chunk int) error {
		buffer := <-buffers
		defer func() { buffers <- buffer }()
		for i := chunk * chunkSize; i < min((chunk+1)*chunkSize, len(changes)); i++ {
			r, terms, err := k.loadRow(tree, changes[i])
			if err != nil {
				return err
			}
			buffer.encoded = rowcodec.Append(buffer.encoded[:0], r)
			entries[i] = entry{encodeFacts(r), bytes.Clone(buffer.encoded)}
			if buffer.addTerms(i, terms); k == searchable {
				buffer.addWords(i, r)
			}
		}
		return nil
	})
	for _, e := range entries {
		b.addEntry(e)
	}
	for range cap(buffers) {
		(<-buffers).flushTo(b)
	}
	return err
}

// A postingBuffer collects the postings of some of a new segment's rows.
type postingBuffer struct {
	terms, words map[string]*termPostings
	// The other fields are reused for each row.
	encoded  []byte
	tokens   []string
	rowWords []*termPostings
}

type termPostings struct {
	postings []posting
	// frequency is that of a word in the row being added.
	frequency float64
}

func ensurePostings(byTerm map[string]*termPostings, term string) *termPostings {
	list := byTerm[term]
	if list == nil {
		list = new(termPostings)
		byTerm[strings.Clone(term)] = list // A word must not keep its whole text alive.
	}
	return list
}

func (p *postingBuffer) addTerms(row int, terms []issue.Term) {
	for _, term := range terms {
		list := ensurePostings(p.terms, string(term))
		list.postings = append(list.postings, newPosting(row, 0))
	}
}

// addWords adds a posting for each word of r, with its frequency weighted by field.
func (p *postingBuffer) addWords(rowNumber int, r *row) {
	p.rowWords = p.rowWords[:0]
	for _, field := range r.listFields() {
		p.tokens = p.tokens[:0]
		for _, text := range field.texts {
			p.tokens = slices.AppendSeq(p.tokens, words.Tokens(text))
		}
		weight := field.getTokenWeight(len(p.tokens))
		for _, token := range p.tokens {
			word := ensurePostings(p.words, token)
			if word.frequency == 0 {
				p.rowWords = append(p.rowWords, word)
			}
			word.frequency += weight
		}
	}
	for _, word := range p.rowWords {
		word.postings, word.frequency = append(word.postings, newPosting(rowNumber, quantizeFrequency(word.frequency))), 0
	}
}

func (p *postingBuffer) flushTo(b *builder) {
	for term, list := range p.terms {
		b.addPostings(issue.Term(term), list.postings...)
	}
	for word, list := range p.words {
		b.addPostings(termWord+issue.Term(word), list.postings...)
	}
}
