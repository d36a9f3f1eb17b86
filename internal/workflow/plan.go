package workflow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
)

// Plan is a plan as its file gives it.
type Plan struct {
	events.PlanSpec
	Summary string
	Tasks   []PlanTask
}

// PlanTask is one task of a Plan.
type PlanTask struct {
	events.TaskSpec
	Goal, Brief string
	// Location is the task's position in the file, for error messages.
	Location string
}

// PlanError returns the error for an invalid value at location in a plan.
func PlanError(position, format string, args ...any) error {
	return failure.Validation.New("%s: %s", position, fmt.Sprintf(format, args...)).WithCode("invalid_plan")
}

// Check finds repeated names, missing references and cycles. The plan may refer
// to the earlier tasks of its parent, and replaces all but the DependsOn of those that it names again.
func (p *Plan) Check(earlier []events.TaskSpec) error {
	s := dependencyGraph{byName: make(map[string]*taskNode, len(p.Tasks)+len(earlier))}
	for i := range p.Tasks {
		t := &p.Tasks[i]
		if first := s.byName[t.Name]; first != nil {
			return PlanError(t.Location, "the name %q is already used at %s; give each task its own", t.Name, first.Location)
		}
		s.addTask(t)
	}
	for _, spec := range earlier {
		if t := s.byName[spec.Name]; t != nil {
			t.extraDependencies = spec.DependsOn
		} else {
			s.addTask(&PlanTask{TaskSpec: spec, Location: fmt.Sprintf("the earlier task %q", spec.Name)})
		}
	}
	for i, t := range s.nodes {
		if err := s.addEdges(t, i < len(p.Tasks)); err != nil {
			return err
		}
	}
	for _, t := range s.nodes {
		if cycle := t.accepted.findCycle(nil); cycle != nil {
			return newCycleError(cycle)
		}
	}
	return nil
}

// A dependencyGraph orders tasks. A task has two milestones, since its
// verifiers wait for its handoff and its dependents for its acceptance.
type dependencyGraph struct {
	nodes  []*taskNode
	byName map[string]*taskNode
}

type taskNode struct {
	*PlanTask
	// extraDependencies names further tasks that it depends on.
	extraDependencies   []string
	handedOff, accepted milestone
}

type milestone struct {
	task             *taskNode
	prerequisites    []*milestone
	visited, acyclic bool
}

func (s *dependencyGraph) addTask(t *PlanTask) {
	st := &taskNode{PlanTask: t}
	st.handedOff = milestone{task: st}
	st.accepted = milestone{task: st, prerequisites: []*milestone{&st.handedOff}}
	s.nodes = append(s.nodes, st)
	s.byName[t.Name] = st
}

// addEdges orders t after the tasks that it names. An earlier task may name one that was since deleted.
func (s *dependencyGraph) addEdges(t *taskNode, strict bool) error {
	for _, name := range slices.Concat(t.DependsOn, t.extraDependencies) {
		switch on := s.byName[name]; {
		case on == nil && strict:
			return PlanError(t.Location, "dependsOn names %q, and no task has that name; correct it or add the task", name)
		case on != nil && name != t.Verifies:
			t.handedOff.prerequisites = append(t.handedOff.prerequisites, &on.accepted)
		}
	}
	switch target := s.byName[t.Verifies]; {
	case target == nil && strict && t.Verifies != "":
		return PlanError(t.Location, "verifies names %q, and no task has that name; correct it or add the task", t.Verifies)
	case target == nil:
	case target.Type == events.Verifier:
		return PlanError(t.Location, "verifies names %q, which is a verifier; name a worker or a subplanner", t.Verifies)
	default:
		t.handedOff.prerequisites = append(t.handedOff.prerequisites, &target.handedOff)
		target.accepted.prerequisites = append(target.accepted.prerequisites, &t.handedOff)
	}
	return nil
}

// findCycle returns a cycle of milestones that is reachable from m, or nil.
func (m *milestone) findCycle(path []*milestone) []*milestone {
	if m.acyclic {
		return nil
	}
	if m.visited {
		return path[slices.Index(path, m):]
	}
	m.visited = true
	path = append(path, m)
	for _, before := range m.prerequisites {
		if found := before.findCycle(path); found != nil {
			return found
		}
	}
	m.acyclic = true
	return nil
}

func newCycleError(cycle []*milestone) error {
	var names []string
	for _, m := range cycle {
		names = append(names, m.task.Name)
	}
	names = slices.Compact(append(names, names[0]))
	if len(names) == 1 {
		names = append(names, names[0])
	}
	const shown = 12
	if len(names) > shown {
		names = slices.Replace(names, shown-2, len(names)-2, "...")
	}
	return PlanError(cycle[0].task.Location, "these tasks wait for each other in a cycle: %s; remove one of these dependencies",
		strings.Join(names, " -> "))
}
