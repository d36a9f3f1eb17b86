package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// checkLinks finds invalid links, which only a merge or a manual edit can produce. An unreadable issue is nil in issues.
func checkLinks(s *storage.Snapshot, issues map[events.UID]*issue.Issue) (findings []Finding, err error) {
	purged, err := s.Tree.TombstoneFiles()
	if err != nil {
		return nil, err
	}
	uids := slices.Sorted(maps.Keys(issues))
	for _, uid := range uids {
		is := issues[uid]
		if is == nil {
			continue
		}
		for _, target := range slices.Concat(listParent(is), is.BlockedBy, is.Related) {
			if _, present := issues[target]; !present && purged[target] == nil {
				findings = append(findings, Finding{
					Check: CheckLinks, Issue: is.ShortID, Message: "it has a link to " + string(target) + ", which is not on the board",
					Fixable: true, repair: removeDanglingLinks{uid, target},
				})
			}
		}
		if parent := issues[is.Parent]; parent != nil && is.IsOpen() && parent.Status == issue.Closed {
			findings = append(findings, Finding{Check: CheckLinks, Issue: is.ShortID, Warning: true, Message: "it is open, and its parent " + parent.ShortID + " is closed"})
		}
	}
	findings = append(findings, findCycles(uids, issues, "--remove-parent", listParent)...)
	findings = append(findings, findCycles(uids, issues, "--remove-blocked-by", func(is *issue.Issue) []events.UID { return is.BlockedBy })...)
	return append(findings, findDeadlocks(uids, issues, s.At)...), nil
}

// foldedBoard is a workflow.Source of folded issues. Issues supports only a ParentTerm.
type foldedBoard struct {
	byUID    map[events.UID]*issue.Issue
	byParent map[issue.Term][]*issue.Issue
}

func (b foldedBoard) Get(uid events.UID) *issue.Issue       { return b.byUID[uid] }
func (b foldedBoard) Issues(term issue.Term) []*issue.Issue { return b.byParent[term] }

// findDeadlocks finds the cycles of the wait graph that have both a blocker link and a parent link.
func findDeadlocks(uids []events.UID, issues map[events.UID]*issue.Issue, now events.Time) (findings []Finding) {
	source := foldedBoard{map[events.UID]*issue.Issue{}, map[issue.Term][]*issue.Issue{}}
	var starts []workflow.Milestone
	for _, uid := range uids {
		is := issues[uid]
		if is == nil || is.Deleted() {
			continue
		}
		source.byUID[uid], source.byParent[issue.ParentTerm(is.Parent)] = is, append(source.byParent[issue.ParentTerm(is.Parent)], is)
		if is.IsOpen() && len(is.BlockedBy) > 0 {
			starts = append(starts, workflow.Milestone{UID: uid})
		}
	}
	for _, cycle := range workflow.Cycles(starts, workflow.NewPhases(source, now).ListPrerequisites) {
		var names []string
		var blocked, blocker string
		hasParentLink := false
		for i, node := range cycle[:len(cycle)-1] {
			next := cycle[i+1]
			if names = append(names, issues[node.UID].ShortID); !node.IsFinish && next.IsFinish {
				blocked, blocker = issues[node.UID].ShortID, issues[next.UID].ShortID
			}
			hasParentLink = hasParentLink || node.IsFinish == next.IsFinish
		}
		if hasParentLink && blocked != "" {
			findings = append(findings, Finding{Check: CheckLinks, Issue: blocked, Message: fmt.Sprintf(
				"parent and blocker links form a deadlock, %s; break it, for example with kata edit %s --remove-blocked-by %s",
				strings.Join(slices.Compact(append(names, names[0])), " -> "), blocked, blocker)})
		}
	}
	return findings
}

func listParent(is *issue.Issue) []events.UID {
	if is.Parent == "" {
		return nil
	}
	return []events.UID{is.Parent}
}

func findCycles(uids []events.UID, issues map[events.UID]*issue.Issue, flag string, listEdges func(*issue.Issue) []events.UID) (findings []Finding) {
	listSuccessors := func(uid events.UID) []events.UID {
		if is := issues[uid]; is != nil {
			return listEdges(is)
		}
		return nil
	}
	for _, cycle := range workflow.Cycles(uids, listSuccessors) {
		names := make([]string, len(cycle))
		for i, uid := range cycle {
			names[i] = issues[uid].ShortID
		}
		findings = append(findings, Finding{
			Check: CheckLinks, Issue: names[0],
			Message: "links form a cycle, " + strings.Join(names, " -> ") + "; break it, for example with kata edit " + names[0] + " " + flag + " " + names[1],
		})
	}
	return findings
}
