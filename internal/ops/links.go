package ops

import (
	"cmp"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
)

// Links holds refs, relative to the issue that is created or edited.
type Links struct {
	Parent                     string
	Blocks, BlockedBy, Related []string
}

// Empty reports whether no ref is given.
func (l Links) Empty() bool {
	return l.Parent == "" && len(l.Blocks)+len(l.BlockedBy)+len(l.Related) == 0
}

// linkSet is Links with its refs resolved. Its lists are sorted.
type linkSet struct {
	parent                     events.UID
	blocks, blockedBy, related []events.UID
}

func editLinks(tx *storage.Transaction, is *issue.Issue, toAdd, toRemove Links) error {
	if err := editForeignBlockers(tx, is, &toAdd, &toRemove); err != nil {
		return err
	}
	add, addErr := resolveLinks(tx, toAdd)
	remove, removeErr := resolveRemovals(tx, is, toRemove)
	if err := cmp.Or(addErr, removeErr); err != nil {
		return err
	}
	if toRemove.Parent != "" && (is.Parent == "" || remove.parent != is.Parent) {
		return failure.Conflict.New("%q is not the parent of %s; see kata show %[2]s", toRemove.Parent, is.ShortID).WithCode("parent_mismatch")
	}
	if err := checkRemovalDirection(tx, is, add, remove); err != nil {
		return err
	}
	intersects := func(a, b []events.UID) bool {
		return slices.ContainsFunc(a, func(uid events.UID) bool { return issue.Has(b, uid) })
	}
	if intersects(add.blocks, remove.blocks) || intersects(add.blockedBy, remove.blockedBy) || intersects(add.related, remove.related) {
		return failure.Validation.New("one link is both added and removed; keep one of the two flags")
	}
	return changeLinks(tx, is, add, remove)
}

// checkRemovalDirection refuses to remove a blocker link that exists only in the opposite direction.
func checkRemovalDirection(tx *storage.Transaction, is *issue.Issue, add, remove linkSet) error {
	for _, uid := range slices.Concat(remove.blocks, remove.blockedBy) {
		other, _ := tx.GetIssue(uid) // A link to an unreadable issue can be removed.
		isBlocked, isBlocker := issue.Has(is.BlockedBy, uid), other != nil && issue.Has(other.BlockedBy, is.UID)
		switch {
		case issue.Has(add.blocks, uid) || issue.Has(add.blockedBy, uid):
		case isBlocked && !isBlocker && !issue.Has(remove.blockedBy, uid):
			return failure.Validation.New("%s is blocked by %s, and does not block it; run: kata edit %[1]s --remove-blocked-by %[2]s", is.ShortID, tx.GetShortID(uid))
		case isBlocker && !isBlocked && !issue.Has(remove.blocks, uid):
			return failure.Validation.New("%s blocks %s, and is not blocked by it; run: kata edit %[1]s --remove-blocks %[2]s", is.ShortID, other.ShortID)
		}
	}
	return nil
}

func resolveLinks(tx *storage.Transaction, links Links) (linkSet, error) {
	return links.mapRefs(func(ref string) (events.UID, error) {
		is, err := tx.Resolve(ref)
		if err != nil {
			return "", err
		}
		return is.UID, nil
	})
}

// resolveRemovals is resolveLinks for links to remove from is, whose other end may be deleted or missing.
func resolveRemovals(tx *storage.Transaction, is *issue.Issue, links Links) (linkSet, error) {
	return links.mapRefs(func(ref string) (events.UID, error) {
		other, err := tx.ResolveAny(ref)
		switch {
		case err == nil:
			return other.UID, nil
		case !failure.NotFound.Is(err) && !storage.IsUnreadable(err):
			return "", err
		}
		for _, uid := range slices.Concat([]events.UID{is.Parent}, is.BlockedBy, is.Related) {
			if len(ref) >= issue.MinShortLength && strings.HasSuffix(uid.Lower(), strings.ToLower(ref)) {
				return uid, nil
			}
		}
		if ref == links.Parent {
			return "", nil // editLinks reports parent_mismatch.
		}
		return "", failure.Validation.New("%q names no issue, so there is no such link to remove; kata show %s lists its links", ref, is.ShortID).WithCode("issue_not_found")
	})
}

func (l Links) mapRefs(resolveRef func(ref string) (events.UID, error)) (set linkSet, err error) {
	resolveAll := func(refs ...string) (uids []events.UID) {
		for _, ref := range refs {
			uid, resolveErr := resolveRef(ref)
			if err = cmp.Or(err, resolveErr); uid != "" {
				uids = append(uids, uid)
			}
		}
		slices.Sort(uids)
		return slices.Compact(uids)
	}
	if l.Parent != "" {
		set.parent = cmp.Or(resolveAll(l.Parent)...)
	}
	set.blocks, set.blockedBy, set.related = resolveAll(l.Blocks...), resolveAll(l.BlockedBy...), resolveAll(l.Related...)
	return set, err
}

// changeLinks emits an event on each issue that stores one of the links.
func changeLinks(tx *storage.Transaction, is *issue.Issue, add, remove linkSet) error {
	if slices.Contains(slices.Concat([]events.UID{add.parent}, add.blocks, add.blockedBy, add.related), is.UID) {
		return failure.Validation.New("%s cannot be linked to itself", is.ShortID)
	}
	holders := slices.Concat(add.blocks, remove.blocks, add.related, remove.related)
	slices.Sort(holders)
	for _, uid := range append([]events.UID{is.UID}, slices.Compact(holders)...) {
		holder, err := tx.GetIssue(uid)
		if err != nil && !storage.IsUnreadable(err) {
			return err
		}
		if holder == nil {
			continue
		}
		p := holder.ChangeLinks(add.selectStoredOn(uid, is.UID), remove.selectStoredOn(uid, is.UID))
		if p == nil {
			continue
		}
		tx.Emit(holder, p)
		if err := holder.CheckLinks(); err != nil && len(p.BlockedByAdded)+len(p.RelatedAdded) > 0 {
			return err
		}
	}
	return nil
}

// selectStoredOn returns those of subject's links that holder stores.
func (l linkSet) selectStoredOn(holder, subject events.UID) (stored issue.Links) {
	if holder == subject {
		related := slices.DeleteFunc(slices.Clone(l.related), func(uid events.UID) bool { return uid < subject })
		return issue.Links{Parent: l.parent, BlockedBy: l.blockedBy, Related: related}
	}
	if issue.Has(l.blocks, holder) {
		stored.BlockedBy = []events.UID{subject}
	}
	if holder < subject && issue.Has(l.related, holder) {
		stored.Related = []events.UID{subject}
	}
	return stored
}

// isForeignRef reports whether ref names an issue of another project. An imported id may contain a #, and takes precedence.
func isForeignRef(tx *storage.Transaction, ref string) bool {
	project, _ := storage.SplitRef(ref)
	if project == "" {
		return false
	}
	_, err := tx.ResolveAny(ref)
	return err != nil && failure.Of(err).Code == "project_not_found"
}

// splitForeignBlockers removes the blockers in other projects from links, and returns them.
func splitForeignBlockers(tx *storage.Transaction, links *Links) (foreignRefs []string, _ error) {
	var localRefs []string
	for _, ref := range links.BlockedBy {
		if isForeignRef(tx, ref) {
			foreignRefs = append(foreignRefs, ref)
		} else {
			localRefs = append(localRefs, ref)
		}
	}
	links.BlockedBy = localRefs
	for _, ref := range links.Blocks {
		if isForeignRef(tx, ref) {
			return nil, failure.NotFound.New("%q is in another project, whose board stores its blockers; run kata edit %s with --blocked-by %s",
				ref, sanitize.Quote(ref), sanitize.Quote(tx.Manifest.Project+"#REF")).WithCode("project_not_found")
		}
	}
	return foreignRefs, nil
}

// resolveForeignBlockers returns the metadata that adds blockers in other projects to the issue blocked, which is "" if it is new.
func resolveForeignBlockers(tx *storage.Transaction, blocked events.UID, refs []string) (map[string]events.Value, error) {
	values := map[string]events.Value{}
	for _, ref := range refs {
		project, id := storage.SplitRef(ref)
		blocker, err := tx.ResolveInProject(project, id)
		if err != nil {
			return nil, err
		}
		if blocker == nil || blocker.Deleted() {
			return nil, failure.NotFound.New("%s is deleted, so it blocks nothing", ref).WithCode("issue_not_found")
		}
		if blocked != "" && waitsFor(tx, project, blocker, blocked, map[events.UID]bool{}) {
			return nil, failure.Validation.New("%s already waits for %s, so neither could finish; remove that link first", ref, tx.GetShortID(blocked)).WithCode("link_cycle")
		}
		values[issue.ForeignBlockerKey(project, blocker.ShortID)] = events.Text(string(blocker.UID))
	}
	return values, nil
}

// waitsFor reports whether an open issue of project is target, or reaches it through blockers and ancestors on any readable board.
func waitsFor(tx *storage.Transaction, project string, is *issue.Issue, target events.UID, visited map[events.UID]bool) bool {
	if is == nil || !is.IsOpen() || visited[is.UID] {
		return false
	}
	visited[is.UID] = true
	next := is.ListForeignBlockers()
	for _, uid := range append([]events.UID{is.Parent}, is.BlockedBy...) {
		next = append(next, issue.ForeignBlocker{Project: project, UID: uid})
	}
	return is.UID == target || slices.ContainsFunc(next, func(link issue.ForeignBlocker) bool {
		other, _ := tx.GetForeignIssue(link) // An unreadable issue ends the path.
		return waitsFor(tx, link.Project, other, target, visited)
	})
}

// editForeignBlockers applies the blockers in other projects of toAdd and toRemove, and removes them from both.
func editForeignBlockers(tx *storage.Transaction, is *issue.Issue, toAdd, toRemove *Links) error {
	added, addErr := splitForeignBlockers(tx, toAdd)
	removed, removeErr := splitForeignBlockers(tx, toRemove)
	values, err := resolveForeignBlockers(tx, is.UID, added)
	if err := cmp.Or(addErr, removeErr, err); err != nil {
		return err
	}
	for _, ref := range removed {
		project, id := storage.SplitRef(ref)
		key := issue.ForeignBlockerKey(project, id)
		// The other board is needed only for a ref that is not spelled as the link is stored.
		if is.Metadata[key] == "" {
			other, err := tx.ResolveInProject(project, id)
			if other == nil {
				return failure.Validation.New("%s has no blocker %q (%v); kata show %[1]s lists its links", is.ShortID, ref, err).WithCode("issue_not_found")
			}
			key = issue.ForeignBlockerKey(project, other.ShortID)
		}
		if values[key] != "" {
			return failure.Validation.New("one link is both added and removed; keep one of the two flags")
		}
		values[key] = ""
	}
	p, err := is.SetMetadata(values)
	if p != nil {
		tx.Emit(is, p)
	}
	return err
}
