package main

import (
	"slices"
)

// bulkIssueCount is the number of issues that a bulk edit changes, on a board that has as many open ones.
const bulkIssueCount = 1000

func listBulkRows() []row {
	return []row{
		{"bulk-edit", "`edit --query` of 1,000 issues", inG, 150, 150, onlyKata(func(b *board) result { return measureBulkEdit(b, false) })},
		{"bulk-undo", "`undo` of that edit", inG, 150, 150, onlyKata(func(b *board) result { return measureBulkEdit(b, true) })},
	}
}

// measureBulkEdit alternates an edit and its undo, and times one of the two.
func measureBulkEdit(b *board, timeUndo bool) result {
	if len(b.ids) < bulkIssueCount {
		return result{}
	}
	b.runKata(slices.Concat([]string{"edit", "--add-label", "bulk"}, b.ids[:bulkIssueCount])...)
	return b.sampleMedian(min(b.runs, 5), func(int) sample {
		b.runJob(listJob, "") // so that neither command pays for indexing the other's commit
		editTime := b.timeCommand(b.kata, "edit", "--query", "label:bulk is:all", "--priority", "1", "--add-label", "triaged", "--json")
		b.runJob(listJob, "")
		if undoTime := b.timeCommand(b.kata, "undo", "--json"); timeUndo {
			return undoTime
		}
		return editTime
	})
}
