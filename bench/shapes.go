package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A shape is a way for a board to have come about.
type shape struct {
	name, title string
	fill        func(*board)
}

const imported = "imported"

func listShapes() []shape {
	return []shape{
		{imported, "Imported", (*board).importRecords},
		{"packed", "After git gc", fillPacked},
		{"grown", "Grown write by write, with no manual maintenance", fillGrown},
		{"deep", "In trees 100 levels deep", fillDeep},
		{"nested", "With parents ten deep", fillNested},
		{"long", "With bodies of about 15 KB", fillLong},
		{"busy", "On an issue of 5,000 events", fillBusy},
	}
}

func fillPacked(b *board) {
	b.importRecords()
	b.runGit("gc", "--quiet", "--prune=now")
}

// fillDeep makes the open issues into spines of 100, each with a leaf at every level.
func fillDeep(b *board) {
	for i := 3; i < len(b.records); i += 2 {
		parent := i - 4 + i%4/3*2
		if i%400 != 1 {
			b.records[i].Links = nil
			b.records[i].addLink(parentLink, b.records[parent])
		}
	}
	b.importRecords()
}

// fillNested makes the open issues into chains of ten ancestors and two leaves. They keep their blockers,
// so that most leaves have a blocked ancestor, and ready must skip many issues for each that it lists.
func fillNested(b *board) {
	const depth, groupSize = 10, 12
	for i := 1; i < len(b.records); i += 2 {
		r, level := &b.records[i], i/2%groupSize
		first := i - 2*level
		// A blocker in the issue's own chain could be a deadlock.
		r.Links = slices.DeleteFunc(r.Links, func(l link) bool {
			return slices.ContainsFunc(b.records[first:i], func(other record) bool { return other.ID == l.To })
		})
		if level > 0 {
			r.addLink(parentLink, b.records[first+2*(min(level, depth)-1)])
		}
	}
	b.importRecords()
}

func fillLong(b *board) {
	for i := range b.records {
		b.records[i].Body = b.text.generateBody(10_000)
	}
	b.importRecords()
}

func fillBusy(b *board) {
	r := &b.records[1]
	r.Links, r.Comments = nil, nil
	r.addComments(b.text, 5000)
	b.importRecords()
	b.subject = b.tracker.ids(b)[r.Title]
}

// fillGrown makes each issue and event with a command of its own.
func fillGrown(b *board) {
	before := measureDiskUsage(b.dir)
	var elapsed []time.Duration
	write := func(argv ...string) string {
		start := time.Now()
		out := b.runProgram(argv...)
		elapsed = append(elapsed, time.Since(start))
		return out
	}
	ids := map[string]string{}
	for i, r := range b.records {
		args := []string{b.kata, "create", r.Title, "--body=" + r.Body, "--priority", strconv.Itoa(r.Priority), "--json"}
		for _, label := range r.Labels {
			args = append(args, "--label", label)
		}
		for _, l := range r.Links {
			args = append(args, "--blocked-by", ids[l.To])
		}
		var created struct{ Issue listed }
		b.checkError(json.Unmarshal([]byte(write(args...)), &created))
		ids[r.ID] = created.Issue.ShortID
		for n := 1; n < b.writes; n++ {
			job, id := []job{metaSetJob, commentJob}[n%2], ids[b.records[i-b.text.IntN(min(i+1, 50))].ID]
			if n == 1 && !r.Closed.IsZero() {
				job, id = closeJob, ids[r.ID]
			}
			write(b.buildArgv(job, id)...)
		}
		if !b.checkError(nil) {
			return
		}
	}
	slices.Sort(elapsed)
	b.notes = append(b.notes,
		fmt.Sprintf("%s writes took %s at the median, %s at the 99th percentile and %s at worst.",
			formatThousands(len(elapsed)), formatDuration(elapsed[len(elapsed)/2]), formatDuration(elapsed[len(elapsed)*99/100]), formatDuration(elapsed[len(elapsed)-1])),
		b.describeStorage(before))
}

func (b *board) describeStorage(before int64) string {
	const mb = 1e6
	counts := map[string]string{}
	for line := range strings.Lines(b.runGit("count-objects", "-v")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		counts[name] = value
	}
	entries, widest := map[string]int{}, 0
	for path := range strings.Lines(b.runGit("ls-tree", "-r", "-t", "--name-only", "refs/kata/board")) {
		directory := path[:strings.LastIndex(path, "/")+1]
		entries[directory]++
		widest = max(widest, entries[directory])
	}
	return fmt.Sprintf("`.git` grew by %.1f MB, of which %.1f MB is cache. It has %s loose objects and %s packs, and the widest tree has %d entries.",
		float64(measureDiskUsage(b.dir)-before)/mb, float64(measureDiskUsage(filepath.Join(b.dir, b.tracker.cache)))/mb, counts["count"], counts["packs"], widest)
}

// measureDiskUsage counts files in whole blocks. Files that maintenance removes meanwhile are left out.
func measureDiskUsage(dir string) (total int64) {
	const block = 4096
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				total += (info.Size() + block - 1) / block * block
			}
		}
		return nil
	})
	return total
}
