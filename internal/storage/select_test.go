package storage

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/katatest"
	"github.com/git-kata/kata/internal/query"
)

// randomBoard is a board that changes at random, with a model of it that does not use the index or package workflow.
type randomBoard struct {
	*rand.Rand
	t        *testing.T
	uids     []events.UID
	issues   map[events.UID]*issue.Issue
	comments map[events.UID]string
	now      time.Time
}

func pickOne[T any](b *randomBoard, choices ...T) T { return choices[b.IntN(len(choices))] }

func (b *randomBoard) generateText() string {
	return strings.Join([]string{pickOne(b, "crash", "crashes", "slow"), pickOne(b, "login", "cache", "登录页面", "页面登录"), pickOne(b, "slow", "fast")}, " ")
}

// mutateIssues emits count random events. The links that it adds may form cycles, as those of a merge can.
func (b *randomBoard) mutateIssues(tx *Transaction, count int) {
	for range count {
		tx.At = events.TimeOf(b.now.AddDate(0, 0, -b.IntN(20)))
		uid := pickOne(b, b.uids...)
		is, err := tx.GetIssue(uid)
		if err != nil {
			b.t.Fatal(err)
		}
		var payload events.Payload = &events.Created{
			Title: b.generateText(), Body: strings.Repeat("- ", 400), Priority: pickOne(b, nil, new(0), new(2), new(4)),
			Labels: pickOne(b, nil, []string{"a"}, []string{"a", "b"}), Parent: pickOne(b, "", pickOne(b, b.uids...), pickOne(b, b.uids[:9]...)),
		}
		if is == nil {
			is = &issue.Issue{UID: uid, ShortID: uid.Short()}
		} else if payload = b.generateChange(is); payload == nil {
			continue
		}
		tx.Actor.Name = pickOne(b, "agent-a", "agent-b")
		tx.Emit(is, payload)
		b.issues[uid] = is.Clone()
	}
	tx.At, tx.Actor.Name = events.TimeOf(b.now), "agent-a"
}

func (b *randomBoard) generateChange(is *issue.Issue) events.Payload {
	setMetadata := func(key string, value events.Value) events.Payload {
		return &events.MetadataUpdated{Diff: map[string]events.Change{key: {From: is.Metadata[key], To: value}}}
	}
	switch b.IntN(16) {
	case 0, 1, 2:
		return &events.Closed{Reason: events.Done}
	case 3:
		return &events.Reopened{}
	case 4, 5, 6:
		return &events.LinksChanged{BlockedByAdded: []events.UID{pickOne(b, b.uids...)}}
	case 7:
		return &events.LinksChanged{ParentSet: pickOne(b, b.uids...)}
	case 8:
		return pickOne[events.Payload](b, &events.Held{Reason: "stop"}, &events.HoldCleared{}, &events.Deleted{}, &events.Restored{})
	case 9:
		return setMetadata(issue.ScheduledKey, events.Text(pickOne(b, "2001-01-01", "2999-01-01")))
	case 10, 11:
		expires := pickOne(b, 0, events.TimeOf(b.now)-1, events.TimeOf(b.now)+1)
		return &events.Assigned{Owner: pickOne(b, "agent-a", "agent-b"), Claimed: expires != 0 || b.IntN(2) == 0, Expires: expires}
	case 12, 13:
		text := b.generateText()
		b.comments[is.UID] += "\n-\n" + text
		return &events.Commented{Body: text}
	}
	return setMetadata("team", events.Text(pickOne(b, "web", "api")))
}

func (b *randomBoard) getLive(uid events.UID) *issue.Issue {
	if is := b.issues[uid]; is != nil && !is.Deleted() {
		return is
	}
	return nil
}

func (b *randomBoard) listAncestors(is *issue.Issue) (ancestors []*issue.Issue) {
	for up := b.getLive(is.Parent); up != nil && !slices.Contains(ancestors, up); up = b.getLive(up.Parent) {
		ancestors = append(ancestors, up)
	}
	return ancestors
}

func (b *randomBoard) isBlocked(is *issue.Issue) bool {
	for i, blocked := range append([]*issue.Issue{is}, b.listAncestors(is)...) {
		for _, uid := range blocked.BlockedBy {
			if blocker := b.getLive(uid); is.IsOpen() && blocked.IsOpen() && blocker != nil && blocker.IsOpen() && (i == 0 || !slices.Contains(b.listAncestors(blocker), blocked)) {
				return true
			}
		}
	}
	return false
}

func (b *randomBoard) isReady(is *issue.Issue) bool {
	for _, other := range b.issues {
		if other.IsOpen() && other.Parent == is.UID {
			return false
		}
	}
	isSuspended := func(is *issue.Issue) bool {
		return is.IsOpen() && (is.Work.Hold != "" || is.Text(issue.ScheduledKey) == "2999-01-01")
	}
	isClaimed := is.Holder(events.TimeOf(b.now)) != "" && is.Claim().Claimed
	return is.IsOpen() && !isClaimed && !b.isBlocked(is) && !slices.ContainsFunc(append(b.listAncestors(is), is), isSuspended)
}

type predicate = func(*issue.Issue) bool

// generateQuery returns query text and its naive evaluation.
func (b *randomBoard) generateQuery(depth int) (string, predicate) {
	if kind := b.IntN(4); depth > 0 && kind < 3 {
		firstText, first := b.generateQuery(depth - 1)
		secondText, second := b.generateQuery(depth - 1)
		return []string{"(" + firstText + " " + secondText + ")", "(" + firstText + " OR " + secondText + ")", "-(" + firstText + ")"}[kind],
			func(is *issue.Issue) bool {
				return []bool{first(is) && second(is), first(is) || second(is), !first(is)}[kind]
			}
	}
	var target *issue.Issue
	for target == nil {
		target = b.getLive(pickOne(b, b.uids[:20]...))
	}
	now, weekAgo := events.TimeOf(b.now), events.TimeOf(b.now.AddDate(0, 0, -7))
	containsText := func(text string) predicate {
		return func(is *issue.Issue) bool { return strings.Contains(is.Title+b.comments[is.UID], text) }
	}
	terms := map[string]predicate{
		"crash": containsText("crash"), `"login slow"`: containsText("login slow"), "登录页": containsText("登录页"),
		"is:ready": b.isReady, "is:blocked": b.isBlocked,
		"is:closed":              func(is *issue.Issue) bool { return is.Status == issue.Closed },
		"label:b,c":              func(is *issue.Issue) bool { return len(is.Labels) == 2 },
		"no:label":               func(is *issue.Issue) bool { return len(is.Labels) == 0 },
		"priority:<=2":           func(is *issue.Issue) bool { return is.Priority != nil && *is.Priority <= 2 },
		"(owner:@me OR label:c)": func(is *issue.Issue) bool { return is.Holder(now) == "agent-a" },
		"no:owner":               func(is *issue.Issue) bool { return is.Holder(now) == "" },
		"author:agent-b":         func(is *issue.Issue) bool { return is.Author == "agent-b" },
		"meta.team:web":          func(is *issue.Issue) bool { return is.Text("team") == "web" },
		"created:>=-7d":          func(is *issue.Issue) bool { return is.CreatedAt >= weekAgo },
		"updated:<-7d":           func(is *issue.Issue) bool { return is.UpdatedAt < weekAgo },
		"closed:>=-7d":           func(is *issue.Issue) bool { return is.Close != nil && is.Close.At >= weekAgo },
		"parent:REF":             func(is *issue.Issue) bool { return is.Parent == target.UID },
		"under:REF":              func(is *issue.Issue) bool { return is != target && slices.Contains(b.listAncestors(is), target) },
		"blocks:REF":             func(is *issue.Issue) bool { return slices.Contains(target.BlockedBy, is.UID) },
	}
	text := pickOne(b, slices.Sorted(maps.Keys(terms))...)
	return strings.Replace(text, "REF", target.ShortID, 1), terms[text]
}

func (b *randomBoard) assertSelection(s *Snapshot, text string, matches predicate) (count int) {
	order := query.Order(b.IntN(len(query.OrderNames())))
	var expected, actual []string
	for _, is := range slices.SortedFunc(maps.Values(b.issues), order.Compare) {
		if !is.Deleted() && matches(is) {
			expected = append(expected, is.ShortID)
		}
	}
	selection, err := s.SelectFilter(query.Filter{Query: text, AnyStatus: true})
	if err != nil {
		b.t.Fatal(text, err)
	}
	for is, err := range selection.Scan(order) {
		if err != nil {
			b.t.Fatal(err)
		}
		actual = append(actual, is.ShortID)
	}
	if count, err = selection.Count(); err != nil || count != len(expected) || !slices.Equal(actual, expected) {
		b.t.Fatalf("%s:\n  actual %v, counted as %d (%v)\nexpected %v", text, actual, count, err, expected)
	}
	return count
}

func TestSelectionMatchesNaiveEvaluation(t *testing.T) {
	for seed := range uint64(3) {
		repo := katatest.NewRepo(t)
		session, err := OpenSession(repo.Dir, repo.Env)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Store.Close()
		b := &randomBoard{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, issues: map[events.UID]*issue.Issue{}, comments: map[events.UID]string{}, now: time.Unix(2e9, 0).UTC()}
		session.Clock, session.Actor.Name = func() time.Time { return b.now }, "agent-a"
		for i := range 120 {
			b.uids = append(b.uids, events.DeriveUID(fmt.Sprint(seed, i)))
		}
		var tip gitstore.ID
		readyCount := 0
		// The small changes leave several segments in the index.
		for _, changeCount := range []int{260, 3, 2, 5, 40, 1, 4} {
			snapshot, err := session.OpenSnapshot(session.Store, tip)
			if err != nil {
				t.Fatal(err)
			}
			tx := snapshot.BeginTransaction(TransactionOptions{Context: t.Context()})
			for range min(len(b.issues), 25) {
				text, matches := b.generateQuery(3)
				b.assertSelection(snapshot, text, matches)
			}
			readyCount += b.assertSelection(snapshot, "is:ready", b.isReady)
			// A transaction sees its own changes. Its new comments are not searchable until the commit.
			b.mutateIssues(tx, changeCount)
			b.assertSelection(snapshot, "is:ready", b.isReady)
			b.assertSelection(snapshot, "is:blocked", b.isBlocked)
			if tx.Manifest.Project = "project"; tx.WriteCommit() != nil {
				t.Fatal("the commit failed")
			}
			tip = tx.Commit
			snapshot.Close()
		}
		if readyCount < 30 {
			t.Errorf("only %d issues were ready, so the comparison is too weak", readyCount)
		}
	}
}
