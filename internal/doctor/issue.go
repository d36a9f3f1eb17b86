package doctor

import (
	"errors"
	"fmt"
	"strings"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/parallel"
	"github.com/git-kata/kata/internal/storage"
)

// issueCheck is the result of the checks that involve one issue.
type issueCheck struct {
	uid events.UID
	// state is the fold of the events, without the body. It is nil if the fold fails.
	state        *issue.Issue
	eventCount   int
	isCacheStale bool
	findings     []Finding
}

func checkIssues(s *storage.Snapshot) ([]issueCheck, error) {
	cache, err := s.LoadIndex()
	if err != nil {
		return nil, err
	}
	changes, err := s.Tree.Changed("")
	if err != nil {
		return nil, err
	}
	checks := make([]issueCheck, len(changes))
	return checks, parallel.For(len(changes), func(i int) error { return checks[i].checkFiles(s, cache, changes[i]) })
}

func (c *issueCheck) checkFiles(s *storage.Snapshot, cache *index.Index, change boardtree.Change) error {
	c.uid = change.UID
	list, problems, err := s.Tree.Events(c.uid)
	if err != nil {
		return err
	}
	c.eventCount = len(list)
	for _, p := range problems {
		c.addFinding(Finding{Check: CheckEvents}, "%s cannot be read (%s), so it decides nothing; repair it with git, or purge the issue", p.Path, p.Reason)
	}
	stored, err := s.Tree.Load(change)
	problem, isCorrupt := errors.AsType[*boardtree.Problem](err)
	if err != nil && !isCorrupt {
		return err
	}
	staleSnapshot := Finding{Check: CheckSnapshots, Fixable: true, repair: refoldIssue{c.uid}}
	folded, foldErr := issue.Fold(c.uid, list)
	switch c.state = folded; {
	case foldErr != nil:
		c.addFinding(Finding{Check: CheckEvents}, "%s has no readable issue.created event; repair it with git, or purge the issue", boardtree.IssuePath(c.uid))
		return nil //nolint:nilerr // It is a finding.
	case isCorrupt:
		c.addFinding(staleSnapshot, "%s cannot be read (%s)", problem.Path, problem.Reason)
		return nil
	case !folded.MatchesSnapshot(stored):
		c.addFinding(staleSnapshot, "%s is not what the issue's events make", boardtree.SnapshotPath(c.uid))
	}
	cached, err := cache.Get(c.uid)
	c.isCacheStale = cached == nil || !stored.MatchesSnapshot(cached) || cached.ShortID != stored.ShortID
	c.state.ShortID = stored.ShortID
	c.checkUsage(s.Store, list)
	c.state.Body = ""
	return err
}

// checkUsage warns of valid data that is likely to mislead.
func (c *issueCheck) checkUsage(store *gitstore.Store, list []events.Event) {
	is := c.state
	if is.ShortID != is.OwnShortID() {
		c.addFinding(Finding{Check: CheckIDs, Warning: true}, "another issue has the short id %s too, so this one goes by %s", is.OwnShortID(), is.ShortID)
	}
	if branch := is.Text(issue.BranchKey); branch != "" && is.IsOpen() && !coderepo.BranchExists(store, branch) {
		c.addFinding(Finding{Check: CheckWork, Warning: true}, "work.branch %s is not a branch in this clone", storage.FormatHeadline(branch, 100))
	}
	if actors := is.ListSignalActors(list); actors != nil {
		c.addFinding(Finding{Check: CheckWork, Warning: true}, "work.attention was set by %s; give each agent its own issue", strings.Join(actors, " and "))
	}
}

func (c *issueCheck) addFinding(f Finding, format string, args ...any) {
	if f.Issue, f.Message = c.uid.Short(), fmt.Sprintf(format, args...); c.state != nil {
		f.Issue = c.state.ShortID
	}
	c.findings = append(c.findings, f)
}
