package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// The commonest words come first. Rarer ones are made up from syllables.
const commonWords = `the to a is and in of when it that for not on with this be as an we but from if are should after by no
test error file can fails so at or has run build new only does all each before one add use fix user value config
request cache branch command returns server update time output check path missing first retry client change version
lock timeout worker queue list empty release session token index commit schema migration handler flag default log
parser startup memory database upload login page status message network script remove support import export search
crash slow wrong flaky broken stale duplicate invalid nested remote local parallel large second again never still
render validate refresh rotate merge split rename restore cancel resume document measure reject accept ignore report
invoice payment account profile dashboard webhook scheduler gateway proxy socket buffer encoding locale timezone
permission certificate container pipeline artifact snapshot backup replica shard cursor deadline throttle metric
Windows macOS Linux JSON YAML HTTP TLS SQL API CLI OAuth UTF-8 café naïve Zürich 登录失败 设置页面 エラーが出る 検索結果`

// searchWord is in about one issue in ten.
const searchWord = "timeout"

// A writer makes text whose words follow Zipf's law, as those of real issues do.
type writer struct {
	*rand.Rand
	ranks  *rand.Zipf
	common []string
	titles map[string]bool
}

func newWriter(seed uint64) *writer {
	const vocabulary = 60_000
	r := rand.New(rand.NewPCG(seed, 0))
	return &writer{r, rand.NewZipf(r, 1.2, 3, vocabulary), strings.Fields(commonWords), map[string]bool{}}
}

func (w *writer) generateWord() string {
	const consonants, vowels = "bcdfghklmnprstvz", "aeiou"
	rank := int(w.ranks.Uint64())
	if rank < len(w.common) {
		return w.common[rank]
	}
	var made []byte
	for n := rank * 37; n > 0; n /= len(consonants) * len(vowels) {
		made = append(made, consonants[n%len(consonants)], vowels[n/len(consonants)%len(vowels)])
	}
	return string(made)
}

func (w *writer) generateWords(minCount, maxCount int) string {
	words := make([]string, minCount+w.IntN(maxCount-minCount+1))
	for i := range words {
		words[i] = w.generateWord()
	}
	return strings.Join(words, " ")
}

// generateTitle never repeats itself.
func (w *writer) generateTitle() string {
	for {
		title := w.pickOne("Fix", "Add", "Remove", "Investigate", "Speed up", "Document", "Refactor") + " " + w.generateWords(4, 10)
		if key := strings.ToLower(title); !w.titles[key] {
			w.titles[key] = true
			return title
		}
	}
}

// generateBody returns Markdown whose length in bytes is log-normal around median.
func (w *writer) generateBody(median int) string {
	size := int(float64(median) * math.Exp(min(0.9*w.NormFloat64(), 3)))
	var parts []string
	for size > 0 {
		var part string
		switch w.IntN(10) {
		case 0:
			part = "## " + w.generateWords(1, 3)
		case 1:
			part = "- " + w.generateWords(3, 9) + "\n- " + w.generateWords(3, 9) + "\n- [ ] " + w.generateWords(3, 9)
		case 2:
			part = fmt.Sprintf("```\ninternal/%s/%s.go:%d: %q\n\tat %07x\n```", w.generateWord(), w.generateWord(), w.IntN(900), w.generateWords(2, 6), w.IntN(1<<28))
		default:
			part = w.generateWords(6, 20) + ", " + w.generateWords(4, 14) + ": `" + w.generateWord() + "_" + w.generateWord() + "()`."
		}
		parts, size = append(parts, part), size-len(part)
	}
	return strings.Join(parts, "\n\n")
}

func (w *writer) pickOne(from ...string) string { return from[w.IntN(len(from))] }
