package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"
)

// A sample is the time of one piece of work.
type sample = time.Duration

// timeCommand runs a program with its output discarded.
func (s shell) timeCommand(argv ...string) sample {
	if !s.checkError(nil) {
		return 0
	}
	cmd := s.newCommand(argv...)
	start := time.Now()
	err := cmd.Run()
	elapsed := time.Since(start)
	if err != nil {
		s.runProgram(argv...) // to learn why
		s.checkError(fmt.Errorf("%.200s: %w", cmd, err))
		return 0
	}
	if s.cpu {
		return cpuTime(cmd)
	}
	return elapsed
}

// byClock returns a shell for work that has no CPU time of its own.
func (s shell) byClock() shell {
	l := *s.workspace
	l.cpu = false
	return shell{&l, s.dir, s.err}
}

func cpuTime(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// sampleMedian takes the median of up to runs samples, and of a G before each. Slow
// work stops early.
func (s shell) sampleMedian(runs int, work func(run int) sample) result {
	const (
		timeBudget      = 10 * time.Second
		minRuns         = 3
		minBaselineRuns = 15
	)
	var elapsed, units []sample
	g := func() { units = append(units, s.timeCommand(s.git, "rev-parse", "HEAD")) }
	for run, start := 0, time.Now(); run < runs && (run < minRuns || time.Since(start) < timeBudget); run++ {
		g()
		elapsed = append(elapsed, work(run))
	}
	for len(units) < minBaselineRuns {
		g()
	}
	return computeRatio(inG, elapsed, units)
}

func computeRatio(u unit, elapsed, units []sample) result {
	return result{unit: u, elapsed: computeMedian(elapsed), value: float64(computeMedian(elapsed)) / float64(computeMedian(units))}
}

func computeMedian(samples []sample) sample {
	slices.Sort(samples)
	return samples[len(samples)/2]
}

// peakArgument makes this program run another and print its peak memory. A
// child's figure starts from its parent's, so the parent must be a fresh process.
const peakArgument = "peak-memory-of"

func printPeak(argv []string) error {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return err
	}
	_, err := fmt.Println(peakBytes(cmd.ProcessState))
	return err
}
