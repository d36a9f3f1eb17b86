package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// A job is a piece of work, and the name of its row.
type job string

// The jobs that a tracker does with one command.
const (
	initJob     job = "init"
	importJob   job = "import"
	showJob     job = "show"
	metaGetJob  job = "meta-get"
	listJob     job = "list"
	filterJob   job = "list-labels"
	queryJob    job = "query"
	readyJob    job = "ready"
	nextJob     job = "next"
	searchJob   job = "search"
	listAllJob  job = "list-all"
	createJob   job = "create"
	metaSetJob  job = "meta-set"
	commentJob  job = "comment"
	commentsJob job = "comments" // prints all of an issue's
	claimJob    job = "claim"
	closeJob    job = "close"
)

// A row is a measurement and its targets, up to 10,000 issues and above. A target of 0 is none.
type row struct {
	job          job
	title        string
	unit         unit
	small, large float64
	work         func(*board, job) result
}

// listRows are in the order that they run in, since some add to the board.
func listRows() []row {
	return slices.Concat(readRows(), surveyRows(), writeRows(), mcpRows(), listBulkRows(), changeRows(), listFleetRows())
}

func readRows() []row {
	return []row{
		{importJob, "`import` of the whole board", inG, 1000, 10_000, func(b *board, _ job) result { return b.loaded }},
		{showJob, "`show`", inG, 4, 5, measureCommand},
		{metaGetJob, "`meta get`", inG, 4, 5, measureCommand},
		{listJob, "`list --limit 50`", inG, 6, 10, measureCommand},
		{filterJob, "The same, with two labels", inG, 6, 10, measureCommand},
		{queryJob, "The same, with a query of five terms", inG, 8, 8, measureCommand},
		{readyJob, "`ready --limit 50`", inG, 6, 6, measureCommand},
		{nextJob, "`next`", inG, 6, 10, measureCommand},
		{searchJob, "`search`, one word", inG, 6, 12, measureCommand},
		{listAllJob, "`list`, every open issue", inG, 15, 150, measureCommand},
	}
}

func writeRows() []row {
	return []row{
		{createJob, "`create`", inG, 9, 10, measureCommand},
		{metaSetJob, "`meta set`", inG, 8, 10, measureCommand},
		{commentJob, "`comment`", inG, 8, 10, measureCommand},
		{claimJob, "`claim`", inG, 8, 10, oncePerIssue},
		{"claim-any", "`claim --next` on the whole board", inG, 8, 10, onlyKata(measureClaimAny)},
		{closeJob, "`close`", inG, 8, 10, oncePerIssue},
		{"list-after-write", "`list --limit 50` straight after a write", inG, 8, 12, afterWrite(listJob)},
		{"search-after-write", "`search` straight after a write", inG, 0, 0, afterWrite(searchJob)},
		{"create-stream", "The slowest of 500 `create`s in a row", inG, 0, 0, onlyKata(measureSlowestCreate)},
		{"memory", "Peak memory of a one-issue command", megabytes, 25, 30, measurePeakMemory},
		{"wake", "From a writer's exit to `wait`'s exit", inG, 3, 3, onlyKata(measureWakeLatency)},
		{"watch", "From a writer's exit to `watch`'s line", inG, 3, 3, onlyKata(measureWatchLatency)},
		{"idle", "CPU time of a `wait` that is idle for 3 s", inG, 0, 0, onlyKata(measureIdleWait)},
		{"writers", "8 worktrees writing at once", perSecond, 150, 150, measureConcurrentWriters},
		{"rebuild", "Rebuilding the cache", inScans, 1.5, 1.5, relativeToScan(measureRebuild(listJob))},
		{"rebuild-search", "Rebuilding the cache for `search`", inScans, 2.5, 2.5, relativeToScan(measureRebuild(searchJob))},
		{"sync", "`sync` of 10 changes each way, against git's fetch and push", timesGit, 2, 2, onlyKata(measureSync)},
		{"sync-write", "`comment --sync`", inPushes, 2.5, 2.5, onlyKata(measureSyncedWrite)},
		{"claim-race", "16 clones racing `claim --next --sync`, per claim", inPushes, 6, 6, onlyKata(measureClaimRace)},
		{"ui-first", "Dashboard: from its start to the first page's HTML", inG, 100, 100, firstScreen(openDashboard)},
		{"ui-update", "Dashboard: from a writer's exit to the new HTML", inG, 50, 50, screenUpdate(openDashboard)},
		{"ui-review", "Dashboard: the HTML of a diff of 5,000 lines", inG, 100, 100, onlyKata(measureReviewPage)},
		{"tui-first", "Terminal UI: first screen", inG, 100, 100, firstScreen(openTerminal)},
		{"tui-update", "Terminal UI: from a writer's exit to the screen", inG, 50, 50, screenUpdate(openTerminal)},
		{"plan-apply", "`plan apply` of 1,000 tasks", inG, 200, 200, onlyKata(measurePlanApply)},
		{"claim-next", "`claim --next` in that plan", inG, 10, 10, onlyKata(measureClaimNext)},
		{"handoff", "From a handoff to its dependent's claim", inG, 10, 10, onlyKata(measureHandoffToClaim)},
	}
}

func (r row) measureRow(b *board) (result, error) {
	b.shell = b.withOwnError()
	actual := r.work(b, r.job)
	return actual, *b.err
}

func onlyKata(work func(*board) result) func(*board, job) result {
	return func(b *board, _ job) result {
		if b.tracker.name != kataName {
			return result{}
		}
		return work(b)
	}
}

func measureCommand(b *board, j job) result {
	if !b.supportsJob(j) {
		return result{}
	}
	b.runJob(j, b.anyID()) // warms the caches
	return b.sampleMedian(b.runs, func(int) sample { return b.timeCommand(b.buildArgv(j, b.anyID())...) })
}

// oncePerIssue times a command that would change nothing the second time.
func oncePerIssue(b *board, j job) result {
	if !b.supportsJob(j) {
		return result{}
	}
	ids := b.ids[reserved:]
	runs := min(b.runs, len(ids))
	return b.sampleMedian(runs, func(run int) sample { return b.timeCommand(b.buildArgv(j, ids[run*len(ids)/runs])...) })
}

func afterWrite(read job) func(*board, job) result {
	return onlyKata(func(b *board) result {
		b.runJob(read, "")
		return b.sampleMedian(b.runs, func(int) sample {
			b.runJob(metaSetJob, b.anyID())
			return b.timeCommand(b.buildArgv(read, "")...)
		})
	})
}

// measureSlowestCreate shows what a command pays when it folds the cache or starts maintenance.
func measureSlowestCreate(b *board) result {
	b.runJob(listJob, "")
	return b.sampleMedian(1, func(int) (slowest sample) {
		for range 500 {
			slowest = max(slowest, b.timeCommand(b.buildArgv(createJob, "")...))
		}
		return slowest
	})
}

func measureRebuild(read job) func(*board, job) result {
	return func(b *board, _ job) result {
		first := read
		if read == listJob && !b.supportsJob(read) {
			first = showJob
		}
		if b.tracker.cache == "" {
			return result{}
		}
		return b.sampleMedian(min(b.runs, 3), func(int) sample {
			b.checkError(os.RemoveAll(filepath.Join(b.dir, b.tracker.cache)))
			return b.timeCommand(b.buildArgv(first, b.anyID())...)
		})
	}
}

// measurePeakMemory is the most that any of several commands uses.
func measurePeakMemory(b *board, _ job) result {
	self, err := os.Executable()
	b.checkError(err)
	maxCount := 0
	for _, j := range []job{showJob, metaSetJob, commentJob, createJob} {
		for range 3 {
			if b.supportsJob(j) {
				peak, err := strconv.Atoi(b.runProgram(append([]string{self, peakArgument}, b.buildArgv(j, b.anyID())...)...))
				b.checkError(err)
				maxCount = max(maxCount, peak)
			}
		}
	}
	if maxCount == 0 {
		return result{}
	}
	return result{unit: megabytes, value: float64(maxCount) / 1e6}
}
