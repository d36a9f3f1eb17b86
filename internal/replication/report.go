package replication

import (
	"errors"
	"fmt"
	"slices"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/parallel"
	"github.com/git-kata/kata/internal/storage"
)

// MergeReport describes what merges changed on the local board.
type MergeReport struct {
	// Received counts events.
	Received int
	// Conflicts are the values that lost a merge, here or in another clone.
	Conflicts []Conflict
	// Purged and Redacted have the short ids of the issues that another clone purged or redacted.
	Purged, Redacted []string
}

// Conflict is a value that lost a merge.
type Conflict struct {
	events.Conflict
	Issue   events.UID
	ShortID string
}

func (c Conflict) String() string {
	return fmt.Sprintf("%s: the %s from %s lost a merge: %s", c.ShortID, c.DescribeLoser(), c.By, storage.FormatHeadline(c.Value, storage.LineWidth))
}

// maxVerifiedFiles limits the new files that a merge decodes only to warn about damage.
const maxVerifiedFiles = 200

// addMerge records a merge whose commit is now the board's tip.
func (report *MergeReport) addMerge(m *merge) error {
	snapshot, err := m.OpenSnapshot(m.Store, m.commit)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	files, err := snapshot.Tree.Added(m.ours.Tree.ID())
	if err != nil {
		return err
	}
	report.Received += len(files) - m.merged.ConflictCount
	for _, uid := range m.purged {
		report.Purged = append(report.Purged, m.ours.GetShortID(uid))
	}
	for _, uid := range m.redacted {
		report.Redacted = append(report.Redacted, m.ours.GetShortID(uid))
	}
	if len(files) > maxVerifiedFiles {
		files = slices.DeleteFunc(files, func(f boardtree.EventFile) bool { return !f.MayHaveType((*events.Conflict).Type(nil)) })
	}
	added, problems, err := snapshot.Tree.Read(files)
	for _, e := range added {
		// A clone's first merge reports only the conflicts that are still unresolved.
		if c, ok := e.Payload.(*events.Conflict); ok && (m.ours.Tip != "" || isUnresolved(snapshot, e.Issue, c)) {
			report.Conflicts = append(report.Conflicts, Conflict{*c, e.Issue, snapshot.GetShortID(e.Issue)})
		}
	}
	if m.ours.Tip != "" {
		problems = append(problems, findDamagedSnapshots(snapshot.Tree, m.ours.Tree)...)
		if oldName := m.ours.Manifest.Project; oldName != snapshot.Manifest.Project {
			m.Warnf("project %s is now named %s", oldName, snapshot.Manifest.Project)
		}
		err = errors.Join(err, warnOfViolations(snapshot, m.ours.Tree))
	}
	for _, problem := range m.merged.Problems {
		if !slices.Contains(problems, problem) {
			problems = append(problems, problem)
		}
	}
	m.WarnProblems(problems)
	return err
}

func isUnresolved(snapshot *storage.Snapshot, uid events.UID, c *events.Conflict) bool {
	is, _ := snapshot.GetIssue(uid)
	return is != nil && slices.ContainsFunc(is.Conflicts, func(open events.Conflict) bool { return open.Loser == c.Loser })
}

// findDamagedSnapshots returns the issue.yaml files that differ from those of before and cannot be read.
func findDamagedSnapshots(tree, before *boardtree.Tree) (problems []boardtree.Problem) {
	changes, _ := tree.Changed(before.ID()) // The caller has just made the same traversal.
	found := make([]*boardtree.Problem, min(len(changes), maxVerifiedFiles))
	_ = parallel.For(len(found), func(i int) error {
		if !changes[i].Removed {
			_, err := tree.Load(changes[i])
			errors.As(err, &found[i])
		}
		return nil
	})
	for _, problem := range found {
		if problem != nil {
			problems = append(problems, *problem)
		}
	}
	return problems
}

// reportMerge emits a report as warnings. Without OnWarning, as in a hook, the next command emits them.
func (r *Replica) reportMerge(report *MergeReport) {
	warn := r.OnWarning
	if warn == nil {
		warn = r.deferWarning
	}
	for _, c := range report.Conflicts[:min(len(report.Conflicts), storage.MaxListedIssues)] {
		warn(c.String())
	}
	if omittedCount := len(report.Conflicts) - storage.MaxListedIssues; omittedCount > 0 {
		warn(fmt.Sprintf("%d more values lost a merge; kata status lists their issues", omittedCount))
	}
	for _, id := range report.Purged {
		warn(id + " was purged in another clone; " + PruneAdvice)
	}
	for _, id := range report.Redacted {
		warn(id + " was redacted in another clone; " + PruneAdvice)
	}
}
