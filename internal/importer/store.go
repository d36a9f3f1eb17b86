package importer

import (
	"cmp"
	"maps"
	"slices"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/parallel"
)

// Report summarizes an import.
type Report struct {
	Format                      Format
	Created, Updated, Unchanged int
	// Comments counts those that were added.
	Comments int
	// Warnings are in the order of the file.
	Warnings []Warning
	// Omitted counts the input that is not on the board, by kind.
	Omitted map[string]int
}

// Target is the board that a file is imported into.
type Target struct {
	// Tree is the board before the import.
	Tree *boardtree.Tree
	// FindByAlias returns the creation time of each issue that has the alias id.
	FindByAlias func(id string) map[events.UID]events.Time
	// GetIssue returns an issue, or nil.
	GetIssue func(events.UID) *issue.Issue
	// FindChildren returns the children of an issue, excluding deleted ones.
	FindChildren func(events.UID) []*issue.Issue
	// Now is the creation time of undated records in some formats.
	Now events.Time
	// OnStore, if set, receives the new state of each changed issue.
	OnStore func(*issue.Issue)
	// Edit receives the files.
	Edit *boardtree.Edit
	// OnProgress is called after each chunk of issues.
	OnProgress func(done, total int) error
}

// readEvents ignores errors: mergeEvents reads the same files and reports them.
func (t Target) readEvents(uid events.UID) []events.Event {
	files, _ := t.Tree.EventFiles(uid)
	existing, _, _ := t.Tree.Read(files)
	return existing
}

// issueImport is the import of one issue, with its result.
type issueImport struct {
	uid events.UID
	// source has the location and id for warnings.
	source *Record
	// buildEvents returns the events to add to an issue that has the existing events.
	buildEvents func(existing []events.Event) ([]encodedEvent, diagnostics)

	counter  *int
	comments int
	// stored is set if the issue changed and Target.OnStore is set.
	stored *issue.Issue
	diagnostics
}

// Store adds the file to a board. It does not modify f, so it can be retried on a newer tip.
func (f *File) Store(t Target) (Report, error) {
	purged, err := t.Tree.TombstoneFiles()
	if err != nil {
		return Report{}, err
	}
	present, err := t.Tree.Changed("")
	if err != nil {
		return Report{}, err
	}
	board := boardState{Target: t, issues: make(map[events.UID]bool, len(present)), purged: slices.Sorted(maps.Keys(purged))}
	for _, c := range present {
		board.issues[c.UID] = true
	}
	report := Report{Format: f.Format}
	imports, collected, err := f.planImports(board)
	if err != nil {
		return report, err
	}
	done := 0
	for chunk := range slices.Chunk(imports, 4096) {
		err := parallel.For(len(chunk), func(i int) error {
			if a := &chunk[i]; purged[a.uid] != nil {
				a.warnOmitted(omittedIssue, a.source, "skipped, because it was purged from this board")
				return nil
			}
			return chunk[i].mergeEvents(board, &report)
		})
		if err != nil {
			return report, err
		}
		for _, a := range chunk {
			if a.stored != nil {
				t.OnStore(a.stored)
			}
			if a.counter != nil {
				*a.counter++
			}
			report.Comments += a.comments
			collected.addAll(a.diagnostics)
		}
		done += len(chunk)
		if err := t.OnProgress(done, len(imports)); err != nil {
			return report, err
		}
	}
	for _, is := range f.native {
		switch {
		case is.tombstone == "" || purged[is.uid] != nil:
		case board.issues[is.uid]:
			collected.warnOmitted("purge", is.getSource(), "was purged where the export was made, and stays here; run kata purge to erase it")
		default:
			t.Edit.PutFile(boardtree.TombstonePath(is.uid), []byte(is.tombstone))
		}
	}
	slices.SortStableFunc(collected.warnings, func(a, b Warning) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line)) })
	report.Warnings, report.Omitted = collected.warnings, collected.omitted
	return report, f.storeQueries(t)
}

func (f *File) planImports(board boardState) ([]issueImport, diagnostics, error) {
	l := f.resolveLinks(board)
	if err := l.checkSameSource(); err != nil {
		return nil, diagnostics{}, err
	}
	list := make([]issueImport, 0, len(l.entries)+len(f.native))
	for _, e := range l.entries {
		list = append(list, issueImport{uid: e.uid, source: e.Record, buildEvents: func(existing []events.Event) ([]encodedEvent, diagnostics) {
			h := eventBuilder{entry: e, format: f.Format, linker: l}
			added := h.buildMissingEvents(existing)
			return added, h.diagnostics
		}})
	}
	for _, is := range slices.AppendSeq(slices.Clip(f.native), maps.Values(l.external)) {
		if is.tombstone == "" {
			list = append(list, issueImport{uid: is.uid, source: is.getSource(), buildEvents: is.findMissingEvents})
		}
	}
	var collected diagnostics
	collected.addAll(f.diagnostics)
	collected.addAll(l.diagnostics)
	return list, collected, nil
}

// buildMissingEvents returns the events of the record that an issue lacks.
func (h *eventBuilder) buildMissingEvents(existing []events.Event) []encodedEvent {
	var list []events.Event
	if len(existing) == 0 {
		list = h.buildInitialEvents()
	} else {
		list = append(h.buildUpdateEvents(existing), restoreUndone(existing)...)
	}
	added := make([]encodedEvent, len(list))
	for i, e := range list {
		added[i].Event = e
	}
	return added
}

// findMissingEvents returns the events of the export that an issue lacks.
func (is nativeIssue) findMissingEvents(existing []events.Event) ([]encodedEvent, diagnostics) {
	found := make(map[events.UID]bool, len(existing)+len(is.events))
	for _, e := range existing {
		found[e.UID] = true
	}
	var added []encodedEvent
	for _, e := range is.events {
		if !found[e.UID] {
			found[e.UID], added = true, append(added, e)
		}
	}
	if deletion, _ := issue.FindUndoneCreation(existing); !slices.ContainsFunc(is.events, func(e encodedEvent) bool { return e.UID == deletion.UID }) {
		for _, e := range restoreUndone(existing) {
			added = append(added, encodedEvent{Event: e})
		}
	}
	return added, diagnostics{}
}

// restoreUndone returns the event that restores an issue whose earlier import was undone, if it was.
func restoreUndone(existing []events.Event) []events.Event {
	deletion, isUndone := issue.FindUndoneCreation(existing)
	if !isUndone {
		return nil
	}
	is, err := issue.Fold(deletion.Issue, existing)
	if err != nil {
		return nil
	}
	return []events.Event{is.NewEvent(&events.Restored{}, deletion.Actor, deletion.At)}
}

func (is nativeIssue) getSource() *Record { return &Record{Location: is.Location, ID: is.uid.Short()} }

// mergeEvents adds the file's events to the issue and refolds it.
// It points a.counter at the field of report to increment.
func (a *issueImport) mergeEvents(board boardState, report *Report) error {
	var existing []events.Event
	if board.issues[a.uid] {
		files, err := board.Tree.EventFiles(a.uid)
		if a.counter = &report.Unchanged; err != nil || a.matchesFiles(files) {
			return err
		}
		if existing, _, err = board.Tree.Read(files); err != nil {
			return err
		}
	}
	added, collected := a.buildEvents(existing)
	if a.counter, a.diagnostics = &report.Unchanged, collected; len(added) == 0 {
		return nil
	}
	if a.mayRevertRedaction(existing, added) {
		a.counter, a.diagnostics = nil, diagnostics{}
		a.warnOmitted(omittedIssue, a.source, "skipped, because a text was redacted from it here, and the file may still have that text")
		return nil
	}
	all := slices.Grow(slices.Clone(existing), len(added))
	for _, e := range added {
		all = append(all, e.Event)
	}
	events.Sort(all)
	is, conflicts := boardtree.FoldWithConflicts(a.uid, all)
	if is == nil {
		a.counter = nil
		a.warnOmitted(omittedIssue, a.source, "skipped, because %v", issue.ErrNoCreate)
		return nil
	}
	for _, e := range conflicts {
		added = append(added, encodedEvent{Event: e})
		a.warnAbout(a.source, "conflicting edits: %s; kata show has both values", e.Payload.Summary())
	}
	if a.counter = &report.Created; len(existing) > 0 {
		a.counter = &report.Updated
	}
	if board.OnStore != nil {
		a.stored = is
	}
	if err := a.writeFiles(board.Edit, is, added); err != nil {
		return a.source.newError("%s: %w", a.source.ID, err)
	}
	return nil
}

// matchesFiles reports whether files are exactly the events of a first import.
// It compares only uids, so a repeated import reads no event files.
func (a *issueImport) matchesFiles(files []boardtree.EventFile) bool {
	own, _ := a.buildEvents(nil)
	slices.SortFunc(own, func(x, y encodedEvent) int { return cmp.Compare(x.UID, y.UID) })
	return slices.EqualFunc(own, files, func(e encodedEvent, f boardtree.EventFile) bool { return e.UID == f.UID })
}

func (a *issueImport) writeFiles(edit *boardtree.Edit, is *issue.Issue, added []encodedEvent) (err error) {
	for _, e := range added {
		if e.file == nil {
			if e.file, err = events.EncodeUnchecked(e.Event); err != nil {
				return err
			}
		}
		if _, comment := e.Payload.(*events.Commented); comment {
			a.comments++
		}
		if p, ok := e.Payload.(*events.Attached); ok && e.attachment != nil {
			if err := cmp.Or(issue.CheckAttachment(p.Name, len(e.attachment)), edit.PutAttachment(e.Issue, p.File, e.attachment)); err != nil {
				return err
			}
		}
		edit.PutFile(boardtree.EventPath(e.Header), e.file)
	}
	return edit.PutIssue(is, false)
}
