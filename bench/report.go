package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

type unit string

const (
	notMeasured   unit = ""
	failure       unit = "failed"
	inG           unit = "G"
	timesGit      unit = "× git"
	timesCommand  unit = "× the command"
	percentOfCore unit = "% of a core"
	megabytes     unit = "MB"
	perSecond     unit = "a second"
)

type result struct {
	unit    unit
	value   float64
	elapsed time.Duration
	fault   string // what went wrong, however fast it was
}

func (r result) String() string {
	switch r.unit {
	case notMeasured:
		return "–"
	case failure:
		return string(failure)
	case inG, inScans, inPushes, timesGit, timesByHand, timesCommand:
		return fmt.Sprintf("%s %s (%s)", formatNumber(r.value), r.unit, formatDuration(r.elapsed))
	default:
		return strings.TrimSuffix(fmt.Sprintf("%s %s; %s", formatNumber(r.value), r.unit, r.fault), "; ")
	}
}

func (r result) missesTarget(target float64) bool {
	switch {
	case r.unit == failure || r.fault != "":
		return true
	case r.unit == perSecond:
		return r.value < target
	default:
		return target > 0 && r.value > target
	}
}

func formatNumber(n float64) string {
	if n < 100 {
		return strconv.FormatFloat(n, 'f', 1, 64)
	}
	return formatThousands(int(n + 0.5))
}

func formatThousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", formatThousands(n/1000), n%1000)
}

func formatDuration(d time.Duration) string {
	if d >= time.Second {
		return formatNumber(d.Seconds()) + " s"
	}
	return formatNumber(d.Seconds()*1000) + " ms"
}

// A column is all the results from one board.
type column struct {
	tracker string
	size    int
	results map[job]result
	notes   []string
}

type report struct {
	out  io.Writer
	rows []row
}

func (p report) printf(format string, args ...any) { _, _ = fmt.Fprintf(p.out, format, args...) }

func (p report) printHeading(l *workspace) {
	s := shell{l, l.root, new(error)}
	p.printf("%s/%s, %d cores, %s, %s. G is the time of `git rev-parse HEAD`. Times are medians; **bold** misses its target.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), s.runGit("version"))
	if l.cpu {
		p.printf("Single commands are timed by their CPU time.\n")
	}
}

// printTable prints a line for each row that some column has measured.
func (p report) printTable(title string, heads []string, columns []column, cells func(row) []string) {
	p.printf("\n## %s\n\n| Work | %s |\n|---%s|\n", title, strings.Join(heads, " | "), strings.Repeat("|--:", len(heads)))
	for _, r := range p.rows {
		if slices.ContainsFunc(columns, func(c column) bool { return c.results[r.job].unit != notMeasured }) {
			p.printf("| %s | %s |\n", r.title, strings.Join(cells(r), " | "))
		}
	}
}

func (p report) printTargets(s shape, columns []column) {
	const small = 10_000
	heads := []string{"Target to 10,000", "Target at 100,000"}
	for _, c := range columns {
		heads = append(heads, formatThousands(c.size)+" issues")
	}
	p.printTable(s.title, heads, columns, func(r row) []string {
		cells := []string{r.formatTarget(r.small), r.formatTarget(r.large)}
		for _, c := range columns {
			actual, target := c.results[r.job], r.small
			if c.size > small {
				target = r.large
			}
			if cells = append(cells, actual.String()); actual.missesTarget(target) {
				cells[len(cells)-1] = "**" + actual.String() + "**"
			}
		}
		return cells
	})
	for _, c := range columns {
		if len(c.notes) > 0 {
			p.printf("\nAt %s issues: %s\n", formatThousands(c.size), strings.Join(c.notes, " "))
		}
	}
}

func (r row) formatTarget(n float64) string {
	if n == 0 {
		return ""
	}
	if n < 10 {
		return fmt.Sprint(n, " ", r.unit)
	}
	return formatThousands(int(n)) + " " + string(r.unit)
}

func (p report) printComparison(columns []column) {
	var heads []string
	for _, c := range columns {
		heads = append(heads, c.tracker)
	}
	p.printTable("Other trackers, at "+formatThousands(columns[0].size)+" issues", heads, columns[1:], func(r row) (cells []string) {
		for _, c := range columns {
			if actual := c.results[r.job]; actual.unit == inG {
				cells = append(cells, formatDuration(actual.elapsed))
			} else {
				cells = append(cells, actual.String())
			}
		}
		return cells
	})
}
