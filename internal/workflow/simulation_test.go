package workflow

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// A memoryBoard is a board in memory, with a clock.
type memoryBoard struct {
	t      rapid.TB
	now    events.Time
	order  []events.UID
	issues map[events.UID]*issue.Issue
	log    map[events.UID][]events.Event
}

func newMemoryBoard(t rapid.TB) *memoryBoard {
	return &memoryBoard{t: t, now: 1e12, issues: map[events.UID]*issue.Issue{}, log: map[events.UID][]events.Event{}}
}

func (s *memoryBoard) Get(uid events.UID) *issue.Issue { return s.issues[uid] }

func (s *memoryBoard) Issues(term issue.Term) (list []*issue.Issue) {
	for _, uid := range s.order {
		if slices.Contains(s.issues[uid].Terms(), term) {
			list = append(list, s.issues[uid])
		}
	}
	return list
}

func (s *memoryBoard) newPhases() *Phases { return NewPhases(s, s.now) }

// actAs returns a function that carries out a decision for this actor.
func (s *memoryBoard) actAs(actor string) func(Steps, error) {
	return func(steps Steps, err error) {
		s.t.Helper()
		if err != nil {
			s.t.Fatalf("%s: %v", actor, err)
		}
		for _, step := range steps {
			is := s.issues[step.Issue]
			if is == nil {
				is = &issue.Issue{UID: step.Issue, ShortID: step.Issue.Short()}
				s.order = append(s.order, is.UID)
			}
			is = is.Clone()
			e := is.NewEvent(step.Payload, actor, s.now)
			is.Apply(e)
			s.issues[is.UID], s.log[is.UID] = is, append(s.log[is.UID], e)
		}
		s.now++
	}
}

func (s *memoryBoard) applyPlan(actor string, p *Plan, under *issue.Issue) events.UID {
	a, err := s.newPhases().Apply(p, under, func(events.UID) bool { return false })
	if err != nil {
		s.t.Fatal(err)
	}
	s.actAs(actor)(a.Steps, nil)
	return a.Root
}

// drawPlan draws plans until one passes Check, so that whatever Check lets through is run.
func drawPlan(t *rapid.T, prefix string, maxTasks int) *Plan {
	return rapid.Custom(func(t *rapid.T) *Plan {
		small := rapid.IntRange(1, 3)
		p := &Plan{PlanSpec: events.PlanSpec{Slug: "p", Goal: "goal", Limits: events.Limits{
			MaxParallel: small.Draw(t, "parallel"), MaxAttempts: small.Draw(t, "attempts"), MaxCycles: small.Draw(t, "cycles"),
		}}}
		n := rapid.IntRange(1, maxTasks).Draw(t, "tasks")
		name := rapid.Map(rapid.IntRange(0, n-1), func(i int) string { return fmt.Sprint(prefix, i) })
		for i := range n {
			spec := events.TaskSpec{
				Name:         fmt.Sprint(prefix, i),
				Type:         rapid.SampledFrom([]events.TaskType{events.Worker, events.Worker, events.Subplanner, events.Verifier}).Draw(t, "type"),
				PathsAllowed: rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a/b", "c"}), 0, 1).Draw(t, "paths"),
			}
			if on := name.Draw(t, "on"); on != spec.Name && rapid.Bool().Draw(t, "depends") {
				spec.DependsOn = []string{on}
			}
			if spec.Type == events.Verifier {
				if spec.Verifies = name.Draw(t, "target"); spec.Verifies == spec.Name {
					spec.Type, spec.Verifies = events.Worker, ""
				}
			}
			p.Tasks = append(p.Tasks, PlanTask{TaskSpec: spec, Goal: "goal"})
		}
		if p.Check(nil) != nil {
			t.Skip()
		}
		return p
	}).Draw(t, "plan")
}

// A simulation drives a plan as a launcher would, with agents that behave randomly.
type simulation struct {
	*memoryBoard
	draw   *rapid.T
	root   events.UID
	agents int
	// remainingFailures is how many more outcomes may be other than success.
	remainingFailures int
}

// runStep starts or finishes one attempt, and reports whether there was one to.
func (r *simulation) runStep() bool {
	g, actor := r.newPhases(), fmt.Sprint("agent-", r.agents)
	choices := slices.DeleteFunc(r.Issues(issue.TaskTerm), func(is *issue.Issue) bool { return !is.Running(r.now) && !g.Claimable(is, actor) })
	if len(choices) == 0 {
		return false
	}
	task := choices[rapid.IntRange(0, len(choices)-1).Draw(r.draw, "task")]
	if task.Running(r.now) {
		r.finishAttempt(task)
		return true
	}
	for _, uid := range task.BlockedBy {
		if s := g.Of(r.Get(uid)); uid != task.Work.Target() && !s.Phase.Done() {
			r.t.Fatalf("%s starts while its blocker is %v", task.Name(), s)
		}
	}
	r.agents++
	r.actAs(actor)(g.Start(task, &events.Assigned{Owner: actor, Claimed: true}, false))
	r.checkLimits()
	return true
}

func (r *simulation) checkLimits() {
	running := r.newPhases().Running()
	if limit := r.Get(r.root).Work.Plan.MaxParallel; len(running) > limit {
		r.t.Fatalf("%d attempts run, and the limit is %d", len(running), limit)
	}
	for i, a := range running {
		for _, b := range running[:i] {
			if x, y := a.Work.Task, b.Work.Task; x.Writes() && y.Writes() && Overlap(x.PathsAllowed, y.PathsAllowed) {
				r.t.Fatalf("%s and %s write the same paths", a.Name(), b.Name())
			}
		}
	}
}

func (r *simulation) finishAttempt(task *issue.Issue) {
	g, c, outcome := r.newPhases(), Caller{Name: task.Owner}, "success"
	if r.remainingFailures > 0 {
		r.remainingFailures--
		outcome = rapid.SampledFrom([]string{"success", "partial", "blocked", "crash", "expire", "ask", "plan", "hold", "amend"}).Draw(r.draw, "outcome")
	}
	switch do := r.actAs(c.Name); {
	case outcome == "crash":
		do(g.End(task, task.Work.Attempt.ID, false, ""), nil)
	case outcome == "expire":
		r.now = r.now.Add(DefaultLease + time.Second)
	case outcome == "ask":
		do(g.Ask(task, c, "which?", false))
	case outcome == "hold":
		do(Hold(r.Get(task.Parent), "wait"))
	case outcome == "plan" && task.Work.Task.Type == events.Subplanner:
		r.applyPlan(c.Name, drawPlan(r.draw, fmt.Sprint("s", r.remainingFailures, "-"), 3), task)
	case task.Work.Target() != "" && outcome == "amend":
		target := g.Target(task)
		if c.Name = target.Work.Handoff.Actor; g.hasValidHandoff(target) && !target.Running(r.now) {
			r.actAs(c.Name)(g.HandOff(target, c, &events.HandedOff{Status: events.Success, Text: "more"}))
		}
	case task.Work.Target() != "":
		result := map[string]events.Result{"partial": events.Inconclusive, "blocked": events.Fail}[outcome]
		if result == "" {
			result = events.Pass
		}
		do(g.RecordVerdict(g.Target(task), c, &events.Judged{Result: result, Text: "found"}, false))
	case outcome == "partial" || outcome == "blocked":
		do(g.HandOff(task, c, &events.HandedOff{Status: events.HandoffStatus(outcome), Text: "did"}))
	default:
		do(g.HandOff(task, c, &events.HandedOff{Status: events.Success, Text: "did"}))
	}
}

// applyRemedy follows a task's reasons to a question, a failure or a hold, and does what a person would.
func (r *simulation) applyRemedy(is *issue.Issue) {
	g, do := r.newPhases(), r.actAs("person")
	for range len(r.order) + 1 {
		switch s := g.Of(is); {
		case s.Reason == "":
			r.t.Fatalf("%s is %s, and does not say why", is.Name(), s.Phase)
		case s.Phase == Awaiting:
			do(Answer(is, "", "that one"))
			return
		case s.Phase == Failed:
			do(g.Retry(is, ""))
			return
		case s.On == nil:
			r.t.Fatalf("%s is stuck with no remedy: %v", is.Name(), s)
		case s.On.Work.Hold != "":
			do(Hold(s.On, ""))
			return
		default:
			is = s.On
		}
	}
	r.t.Fatalf("the reasons of %s go round in a circle", is.Name())
}

func TestPlanCompletesOrReportsRemedy(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := &simulation{memoryBoard: newMemoryBoard(t), draw: t, remainingFailures: rapid.IntRange(0, 25).Draw(t, "failures")}
		r.root = r.applyPlan("planner", drawPlan(t, "t", 6), nil)
		for range 2000 {
			if r.runStep() {
				continue
			}
			g := r.newPhases()
			if !g.IsDrained(r.Get(r.root)) {
				t.Fatal("nothing can be claimed, yet the plan is not drained")
			}
			remaining := slices.DeleteFunc(r.Issues(issue.TaskTerm), func(is *issue.Issue) bool { return g.Of(is).Phase.Done() })
			if done := g.Of(r.Get(r.root)).Phase.Done(); done != (len(remaining) == 0) {
				t.Fatalf("%d tasks are left, and the root is %v", len(remaining), g.Of(r.Get(r.root)))
			}
			if len(remaining) == 0 {
				return
			}
			r.applyRemedy(remaining[rapid.IntRange(0, len(remaining)-1).Draw(t, "stuck")])
		}
		t.Fatal("the run does not end")
	})
}
