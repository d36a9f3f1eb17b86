package workflow

import (
	"fmt"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// newSamplePlan has a worker "a" with its verifier "v", a worker "b" on overlapping paths, and "c", which depends on "a".
func newSamplePlan() *Plan {
	p := &Plan{PlanSpec: events.PlanSpec{Slug: "p", Goal: "goal"}}
	for _, spec := range []events.TaskSpec{
		{Name: "a", Type: events.Worker, PathsAllowed: []string{"src"}, PathsForbidden: []string{"src/vendor"}},
		{Name: "v", Type: events.Verifier, Verifies: "a"},
		{Name: "b", Type: events.Worker, PathsAllowed: []string{"src/b"}},
		{Name: "c", Type: events.Worker, DependsOn: []string{"a"}},
	} {
		p.Tasks = append(p.Tasks, PlanTask{TaskSpec: spec, Goal: "goal"})
	}
	return p
}

func (s *memoryBoard) getTask(name string) *issue.Issue { return s.Get(TaskUID(RootUID("p"), name)) }

func getError[T any](_ T, err error) error { return err }

func TestOperationsRejectInvalidTransitions(t *testing.T) {
	s := newMemoryBoard(t)
	s.applyPlan("planner", newSamplePlan(), nil)
	s.claimTask("agent", s.getTask("a").UID, false)
	working, workingTask := s.cloneBoard().newPhases(), s.getTask("a")
	s.handOff("agent", workingTask.UID, events.Success)
	reported, agent, other := s.newPhases(), Caller{Name: "agent"}, Caller{Name: "other"}
	start := func(g *Phases, name string, force bool) error {
		return getError(g.Start(s.getTask(name), &events.Assigned{Owner: "agent"}, force))
	}
	for rule, c := range map[string]struct {
		err      error
		expected string
	}{
		"a dependent waits":             {start(working, "c", true), "it waits for"},
		"paths are exclusive":           {start(working, "b", false), "paths overlap"},
		"force overrides the paths":     {start(working, "b", true), ""},
		"no claim of one's verifier":    {start(reported, "v", false), "another actor"},
		"no verdict on one's own work":  {getError(reported.RecordVerdict(s.getTask("a"), agent, &events.Judged{Result: events.Pass}, false)), "own work"},
		"no verdict without a handoff":  {getError(working.RecordVerdict(workingTask, other, &events.Judged{}, false)), "no handoff"},
		"no handoff by another actor":   {getError(working.HandOff(workingTask, other, &events.HandedOff{Status: events.Success})), "is held by agent"},
		"a verifier gives a verdict":    {getError(reported.HandOff(s.getTask("v"), other, &events.HandedOff{Status: events.Success})), "is a verifier"},
		"no close before acceptance":    {reported.CheckClose(s.getTask("a"), agent, events.Done), "until it is accepted"},
		"another actor may close":       {reported.CheckClose(s.getTask("a"), other, events.Done), ""},
		"no retry of a success":         {getError(reported.Retry(s.getTask("a"), "")), "needs no other attempt"},
		"no retry outside a plan":       {getError(reported.Retry(s.Get(RootUID("p")), "")), "not a task"},
		"no answer without a question":  {getError(Answer(workingTask, "", "text")), "no such question"},
		"no waiting without a question": {getError(working.Ask(workingTask, agent, "", true)), "no question"},
	} {
		if (c.err == nil) != (c.expected == "") || !strings.Contains(fmt.Sprint(c.err), c.expected) {
			t.Errorf("%s: actual %v, expected %q", rule, c.err, c.expected)
		}
	}
}

func TestReapplyingPlanWritesOnlyDifferences(t *testing.T) {
	for _, c := range []struct {
		rule     string
		edit     func(*Plan)
		expected string
	}{
		{"an unchanged plan", func(*Plan) {}, ""},
		{"an omitted task stays", func(p *Plan) { p.Tasks = p.Tasks[1:] }, ""},
		{"a new goal for a task", func(p *Plan) { p.Tasks[0].Goal = "new" }, "task_updated updated"},
		{"a new dependency", func(p *Plan) { p.Tasks[3].DependsOn = []string{"b"} }, "task_updated links_changed"},
		{"a new goal for the plan", func(p *Plan) { p.Goal = "new" }, "updated plan_applied"},
		{"a cycle past maxCycles", func(p *Plan) { p.MaxCycles, p.Tasks[3].Name = 1, "d" }, "plan_applied held created"},
	} {
		s, p := newMemoryBoard(t), newSamplePlan()
		s.applyPlan("planner", p, nil)
		c.edit(p)
		application, err := s.newPhases().Apply(p, nil, func(events.UID) bool { return false })
		if err != nil {
			t.Fatalf("%s: %v", c.rule, err)
		}
		var types []string
		for _, step := range application.Steps {
			types = append(types, step.Payload.Type().ShortName())
		}
		if actual := strings.Join(types, " "); actual != c.expected {
			t.Errorf("%s: actual %q, expected %q", c.rule, actual, c.expected)
		}
	}
}

func TestPathScopeListsDisallowedFiles(t *testing.T) {
	s := newMemoryBoard(t)
	s.applyPlan("planner", newSamplePlan(), nil)
	for name, expected := range map[string]string{"a": "[src/vendor/x.go README.md]", "c": "[]"} {
		scope := s.newPhases().GetPathScope(s.getTask(name))
		if actual := fmt.Sprint(scope.Outside([]string{"src/x.go", "src/vendor/x.go", "README.md"})); actual != expected || scope.Empty() != (name == "c") {
			t.Errorf("%s: actual %s, expected %s", name, actual, expected)
		}
	}
}
