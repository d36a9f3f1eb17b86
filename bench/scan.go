package main

// inScans is a multiple of the time that git takes to read every file of the board.
const inScans unit = "Scan"

// relativeToScan converts the result of work to multiples of a git grep of the board, timed straight after it.
func relativeToScan(work func(*board, job) result) func(*board, job) result {
	return func(b *board, j job) result {
		measured := work(b, j)
		if b.tracker.name != kataName || measured.elapsed == 0 {
			return measured
		}
		scan := b.sampleMedian(min(b.runs, 5), func(int) sample { return b.timeCommand(b.git, "grep", "-c", searchWord, "refs/kata/board") })
		return computeRatio(inScans, []sample{measured.elapsed}, []sample{scan.elapsed})
	}
}

// withTarget returns a row with a target at every size.
func (r row) withTarget(u unit, target float64) row {
	if r.unit, r.small, r.large = u, target, target; u == inScans {
		r.work = relativeToScan(r.work)
	}
	return r
}

// measureClaimAny times claim --next on the whole board.
func measureClaimAny(b *board) result {
	b.runJob(readyJob, "")
	return b.sampleMedian(min(b.runs, len(b.ids)/4), func(int) sample { return b.timeCommand(b.kata, "claim", "--next", "--json") })
}
