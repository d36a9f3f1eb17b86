package index

import (
	"cmp"
	"math"
	"slices"

	"github.com/git-kata/kata/internal/index/table"
	"github.com/git-kata/kata/internal/words"
)

// Scores are BM25F. Lengths are normalized by fixed typical ones, not by
// the board's averages, so that a row's weights depend on that row alone.
const (
	saturation = 1.2
	// prefixShare is how much "crashes" counts for a query of "crash".
	prefixShare = 0.4
)

// getTokenWeight returns what each of a field's tokens adds to the frequency of its word.
func (f field) getTokenWeight(tokenCount int) float64 {
	return f.weight / (0.4 + 0.6*float64(tokenCount)/f.typicalLength)
}

// quantizeFrequency saturates a frequency, to fit a posting.
func quantizeFrequency(frequency float64) uint8 {
	return uint8(math.Ceil(math.MaxUint8 * frequency / (frequency + saturation)))
}

// scoreRows returns a score for each row of the stack. It is zero for a row that is
// out of date or lacks a token of some word.
func (st stack) scoreRows(query []words.Word) []float32 {
	current := 0
	for _, s := range st.segments {
		current += st.getCurrentRows(s).countRows()
	}
	var scores []float32
	weights := make([]uint8, st.countRows())
	for _, word := range query {
		tokens := word.Tokens()
		for _, token := range tokens {
			clear(weights)
			found := float64(st.fillWeights(weights, token, word.IsPrefix()))
			rarity := math.Log1p((float64(current) - found + 0.5) / (found + 0.5))
			scores = addScores(scores, weights, float32(rarity/math.MaxUint8/float64(len(tokens))))
		}
	}
	return scores
}

func addScores(scores []float32, weights []uint8, scale float32) []float32 {
	first := scores == nil
	if first {
		scores = make([]float32, len(weights))
	}
	for i, weight := range weights {
		if weight != 0 && (first || scores[i] != 0) {
			scores[i] += scale * float32(weight)
		} else if !first && scores[i] != 0 {
			scores[i] = 0
		}
	}
	return scores
}

// fillWeights sets the weight of token in each current row that has it, and counts those rows.
func (st stack) fillWeights(weights []uint8, token string, prefix bool) (found int) {
	term := string(termWord) + token
	for _, s := range st.segments {
		start, end := 0, 0
		if prefix {
			start, end = s.findTermRange(term)
		} else if t, ok := s.terms.Find(table.KeyOf(term)); ok {
			start, end = t, t+1
		}
		for t := start; t < end; t++ {
			exact := len(s.terms.At(t)) == len(term)
			for p := range iteratePostings(s.postings.At(t)) {
				row, weight := s.first+p.getRow(), p.getWeight()
				if st.replaced.hasRow(row) {
					continue
				}
				if !exact {
					weight = uint8(prefixShare*float32(weight)) + 1
				}
				if weights[row] == 0 {
					found++
				}
				weights[row] = max(weights[row], weight)
			}
		}
	}
	return found
}

// iterateByScore goes through the rows of a set that have a score, best first and then
// newest first. It sorts only as many as are taken, in ever larger batches.
func (s *segment) iterateByScore(set rowSet, scores []float32) cursor {
	var batch []uint64 // a positive float's bits sort as it does
	size, ceiling := 32, uint64(math.MaxUint64)
	return func() (candidate, bool) {
		if len(batch) == 0 {
			batch = selectTopRanks(set, scores, size, ceiling)
			size *= 8
		}
		if len(batch) == 0 {
			return candidate{}, false
		}
		ceiling, batch = batch[0], batch[1:]
		row := int(uint32(ceiling))
		return candidate{rowRef{s, row}, scores[row]}, true
	}
}

// selectTopRanks returns the n highest ranks below ceiling, descending. A rank is a score and then a row.
func selectTopRanks(set rowSet, scores []float32, n int, ceiling uint64) []uint64 {
	var (
		best  []uint64
		floor uint64
	)
	trim := func() {
		slices.SortFunc(best, func(a, b uint64) int { return cmp.Compare(b, a) })
		best = best[:min(n, len(best))]
	}
	for row, score := range slices.Backward(scores) {
		if rank := uint64(math.Float32bits(score))<<32 | uint64(row); score != 0 && floor < rank && rank < ceiling && set.hasRow(row) {
			if best = append(best, rank); len(best) == 2*n {
				trim()
				floor = best[n-1]
			}
		}
	}
	trim()
	return best
}
