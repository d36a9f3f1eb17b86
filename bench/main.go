// Command bench builds boards of several sizes and shapes, times the real kata
// on them, and prints the results as Markdown. Run it from the module's root:
//
//	go run ./bench
//	go run ./bench -sizes 10000 -shapes all -rows show,list
//
// Machines are noisy, so each sample is interleaved with one of
// "git rev-parse HEAD", and times are given as multiples of that, called G.
// Beads (bd), git-bug and beadwork (bw) do the same work if they are on PATH.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

type options struct {
	sizes, peerSizes []int
	shapes           []shape
	rows             []row
	runs, writes     int
	kata, repo, keep string
	cpu              bool
}

func main() {
	log.SetFlags(log.Ltime)
	run := func() error { return runBenchmark(parseFlags(), os.Stdout) }
	if len(os.Args) > 1 && os.Args[1] == peakArgument {
		run = func() error { return printPeak(os.Args[2:]) }
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func parseFlags() options {
	o := options{sizes: []int{100, 1000, 10_000, 100_000}, peerSizes: []int{10_000}, shapes: listShapes()[:1], rows: listRows()}
	sizesFlag("sizes", "numbers of issues", &o.sizes)
	sizesFlag("peer-sizes", "those of the sizes at which to time other trackers; 0 for none", &o.peerSizes)
	choiceFlag("shapes", "kinds of board (default imported)", &o.shapes, listShapes(), func(s shape) string { return s.name })
	choiceFlag("rows", "what to measure (default all)", &o.rows, listRows(), func(r row) string { return string(r.job) })
	flag.IntVar(&o.runs, "runs", 31, "samples of each command; slow ones get fewer")
	flag.IntVar(&o.writes, "writes", 5, "writes for each issue of a grown board")
	flag.StringVar(&o.kata, "kata", "", "time this `program` instead of building ./cmd/kata")
	flag.StringVar(&o.repo, "repo", "", "put each board in a clone of this local `repository`, which is only read")
	flag.StringVar(&o.keep, "keep", "", "work in this new `directory` and leave the boards there")
	flag.BoolVar(&o.cpu, "cpu", false, "time single commands by CPU time, which a busy machine disturbs less")
	flag.Parse()
	return o
}

func sizesFlag(name, usage string, sizes *[]int) {
	const smallest = 100
	flag.Func(name, fmt.Sprintf("%s (default %v)", usage, *sizes), func(list string) error {
		*sizes = nil
		for text := range strings.SplitSeq(list, ",") {
			n, err := strconv.Atoi(text)
			if err != nil || n != 0 && n < smallest {
				return fmt.Errorf("expected numbers from %d up, with commas between", smallest)
			}
			if n != 0 {
				*sizes = append(*sizes, n)
			}
		}
		return nil
	})
}

func choiceFlag[T any](name, usage string, chosen *[]T, all []T, nameOf func(T) string) {
	var names []string
	for _, choice := range all {
		names = append(names, nameOf(choice))
	}
	flag.Func(name, usage+": all, or some of "+strings.Join(names, ","), func(list string) error {
		*chosen = nil
		for text := range strings.SplitSeq(list, ",") {
			if text != "all" && !slices.Contains(names, text) {
				return fmt.Errorf("there is no %q", text)
			}
		}
		for i, choice := range all { // in their own order, on which some rows depend
			if list == "all" || slices.Contains(strings.Split(list, ","), names[i]) {
				*chosen = append(*chosen, choice)
			}
		}
		return nil
	})
}

func runBenchmark(o options, w io.Writer) error {
	space, err := newWorkspace(o)
	if err != nil {
		return err
	}
	defer space.removeDirectory(space.root)
	out := report{w, o.rows}
	out.printHeading(space)
	var failed error
	for _, shape := range o.shapes {
		var ours []column
		var comparisons [][]column
		for _, size := range o.sizes {
			trackers := []tracker{newKataTracker(space.kata)}
			if shape.name == imported && slices.Contains(o.peerSizes, size) {
				trackers = append(trackers, installedPeers()...)
			}
			var columns []column
			for _, t := range trackers {
				c, err := space.measureBoard(t, shape, size)
				columns, failed = append(columns, c), errors.Join(failed, err)
			}
			if ours = append(ours, columns[0]); len(columns) > 1 {
				comparisons = append(comparisons, columns)
			}
		}
		out.printTargets(shape, ours)
		for _, columns := range comparisons {
			out.printComparison(columns)
		}
	}
	return failed
}

// measureBoard builds one board and runs every row on it. A row that fails does not stop the others.
func (l *workspace) measureBoard(t tracker, s shape, size int) (column, error) {
	c := column{tracker: t.name, size: size, results: map[job]result{}}
	name := fmt.Sprintf("%s-%s-%d", t.name, s.name, size)
	log.Printf("%s: building", name)
	b, err := l.newBoard(name, t, s, size)
	defer l.removeDirectory(filepath.Join(l.root, name))
	if err != nil {
		return c, fmt.Errorf("%s: %w", name, err)
	}
	c.notes = b.notes
	var failed error
	for _, r := range l.rows {
		actual, err := r.measureRow(b)
		if err != nil {
			actual, failed = result{unit: failure}, errors.Join(failed, fmt.Errorf("%s: %s: %w", name, r.job, err))
		}
		c.results[r.job] = actual
		log.Printf("%s: %s: %s", name, r.job, actual)
	}
	return c, failed
}
