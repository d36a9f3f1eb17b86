package workflow

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/sanitize"
)

// RootUID is the issue that a plan with this slug makes, in every clone.
func RootUID(slug string) events.UID { return events.DeriveUID("plan", slug) }

// TaskUID is the task of this name beneath a parent, in every clone.
func TaskUID(parent events.UID, name string) events.UID {
	return events.DeriveUID("task", string(parent), name)
}

// Application is the result of applying a plan.
type Application struct {
	Steps Steps
	Root  events.UID
	// Added and Updated hold names of tasks.
	Added, Updated []string
	Cycle          int
	// Newest is when the last of the earlier tasks was made.
	Newest events.Time
	// Held means that this cycle is past the limit, and is stored on hold.
	Held bool
}

// Apply returns the events that make the board match p. The tasks become children of
// under or, if it is nil, of the plan's own root. Tasks that p does not name are
// unchanged, as are closed and deleted ones.
func (g *Phases) Apply(p *Plan, under *issue.Issue, isDeleted func(events.UID) bool) (*Application, error) {
	a, root := &Application{Root: RootUID(p.Slug)}, under
	if root == nil {
		root = g.source.Get(a.Root)
	} else {
		a.Root = root.UID
	}
	if root == nil && isDeleted(a.Root) {
		return nil, newConflictError("plan_deleted", "the plan %q was deleted; give this one another rootSlug, or run: kata restore %s", p.Slug, a.Root.Short())
	}
	g.addStartingDependencies(p, a.Root)
	if err := p.Check(append(g.listExistingTasks(a, p), listDeletedTasks(a.Root, p, isDeleted)...)); err != nil {
		return nil, err
	}
	for i := range p.Tasks {
		if err := g.applyTask(a, &p.Tasks[i], isDeleted); err != nil {
			return nil, err
		}
	}
	tasks := a.Steps
	a.Steps = nil
	if root != nil && !root.IsOpen() {
		if a.Cycle = root.Work.Cycles; len(tasks) == 0 {
			return a, nil
		}
		return nil, newConflictError("issue_closed", "%s is closed, and this plan has new work for it; give the plan another rootSlug, or run: kata reopen %s",
			root.Name(), root.ShortID)
	}
	err := g.applyRoot(a, p, root, under == nil)
	a.Steps = append(a.Steps, tasks...)
	return a, err
}

// listExistingTasks returns the root's tasks, each depending on the siblings that
// it stays linked to regardless of p, including those linked manually.
func (g *Phases) listExistingTasks(a *Application, p *Plan) (specs []events.TaskSpec) {
	named := p.collectNames()
	for _, is := range g.source.Issues(issue.ParentTerm(a.Root)) {
		if !is.IsTask() || is.UID != TaskUID(a.Root, is.Work.Task.Name) {
			continue
		}
		spec := *is.Work.Task
		spec.DependsOn = nil
		for _, on := range g.Blockers(is) {
			if !on.IsTask() || on.Parent != a.Root {
				continue
			}
			if !named[spec.Name] || !slices.Contains(is.Work.Task.DependsOn, on.Work.Task.Name) {
				spec.DependsOn = append(spec.DependsOn, on.Work.Task.Name)
			}
		}
		specs, a.Newest = append(specs, spec), max(a.Newest, is.CreatedAt)
	}
	return specs
}

// listDeletedTasks gives the deleted tasks that a plan refers to and does not define, so that it can still be applied.
func listDeletedTasks(root events.UID, p *Plan, isDeleted func(events.UID) bool) (specs []events.TaskSpec) {
	seen := p.collectNames()
	for _, t := range p.Tasks {
		for _, name := range append([]string{t.Verifies}, t.DependsOn...) {
			if name != "" && !seen[name] && isDeleted(TaskUID(root, name)) {
				specs = append(specs, events.TaskSpec{Name: name})
			}
			seen[name] = true
		}
	}
	return specs
}

func (p *Plan) collectNames() map[string]bool {
	named := make(map[string]bool, len(p.Tasks))
	for _, t := range p.Tasks {
		named[t.Name] = true
	}
	return named
}

// applyRoot stores the plan itself. Only the plan's own root takes its title and body from it.
func (g *Phases) applyRoot(a *Application, p *Plan, root *issue.Issue, own bool) error {
	if err := issue.CheckText("goal", p.Goal, issue.MaxText); err != nil {
		return err
	}
	first, _, _ := strings.Cut(cmp.Or(p.Summary, p.Goal), "\n")
	title := sanitize.Cut(strings.TrimSpace(first), 120)
	if root == nil {
		a.Steps = append(a.Steps, Step{a.Root, &events.Created{Title: title, Body: p.Goal}})
		root = &issue.Issue{UID: a.Root, Title: title, Body: p.Goal}
	}
	old := cmp.Or(root.Work.Plan, &events.PlanSpec{})
	spec := inheritSpec(p.PlanSpec, old)
	if own {
		spec.Goal, spec.Digest = old.Goal, computeDigest(title, p.Goal)
		// An edit by hand stays until the file changes. A root that two clones made has the first one's text.
		edited := len(root.Heads(events.FieldTitle))+len(root.Heads(events.FieldBody)) > 0 && len(root.Conflicts) == 0
		if (spec.Digest != old.Digest || !edited) && (root.Title != title || root.Body != p.Goal) {
			a.Steps = a.Steps.addEvent(root, &events.Updated{Title: &title, Body: &p.Goal})
		}
	} else if spec.Goal == root.Body {
		spec.Goal = ""
	}
	if a.Cycle = root.Work.Cycles; len(a.Added) > 0 {
		a.Cycle++
	}
	if len(a.Added) > 0 || !isSameSpec(&spec, old) {
		a.Steps = a.Steps.addEvent(root, &events.PlanApplied{Cycle: a.Cycle, Added: len(a.Added), Plan: spec})
	}
	limit := cmp.Or(spec.MaxCycles, Settings(g.ListAncestors(root)).MaxCycles)
	if a.Held = len(a.Added) > 0 && a.Cycle > limit; a.Held {
		a.Steps = a.Steps.addEvent(root, &events.Held{Reason: fmt.Sprintf("cycle %d is past the plan's maxCycles of %d, and needs a person's approval", a.Cycle, limit)})
	}
	return nil
}

// inheritSpec keeps the settings of old that spec omits, so that a planner need only list new tasks.
func inheritSpec(spec events.PlanSpec, old *events.PlanSpec) events.PlanSpec {
	spec.Slug, spec.Digest, spec.PreservedFields = cmp.Or(old.Slug, spec.Slug), old.Digest, cmp.Or(spec.PreservedFields, old.PreservedFields)
	spec.Inherit(old)
	if spec.Acceptance == nil {
		spec.Acceptance = old.Acceptance
	}
	return spec
}

func (g *Phases) applyTask(a *Application, t *PlanTask, isDeleted func(events.UID) bool) error {
	uid, spec, body := TaskUID(a.Root, t.Name), t.TaskSpec, strings.TrimSuffix(t.Goal+"\n\n"+t.Brief, "\n\n")
	if err := issue.CheckText("scopedGoal with the brief", body, issue.MaxText); err != nil {
		return PlanError(t.Location, "%v", err)
	}
	spec.Digest = computeDigest(body)
	if spec.Verifies != "" {
		spec.Target = TaskUID(a.Root, spec.Verifies)
	}
	switch is := g.source.Get(uid); {
	case is == nil && !isDeleted(uid):
		a.Added = append(a.Added, t.Name)
		a.Steps = append(a.Steps, Step{uid, &events.Created{
			Title: t.Name, Body: body, Parent: a.Root, BlockedBy: a.deriveSiblingUIDs(spec.DependsOn, nil), Task: &spec,
		}})
	case is != nil && is.IsOpen() && is.IsTask():
		a.updateTask(is, &spec, body)
	}
	return nil
}

func (a *Application) updateTask(is *issue.Issue, spec *events.TaskSpec, body string) {
	old := is.Work.Task
	if isSameSpec(spec, old) {
		return
	}
	a.Updated = append(a.Updated, spec.Name)
	a.Steps = a.Steps.addEvent(is, &events.TaskUpdated{Task: *spec})
	if spec.Digest != old.Digest && body != is.Body {
		a.Steps = a.Steps.addEvent(is, &events.Updated{Body: &body})
	}
	added, removed := a.deriveSiblingUIDs(spec.DependsOn, old.DependsOn), a.deriveSiblingUIDs(old.DependsOn, spec.DependsOn)
	if len(added)+len(removed) > 0 {
		a.Steps = a.Steps.addEvent(is, &events.LinksChanged{BlockedByAdded: added, BlockedByRemoved: removed})
	}
}

// deriveSiblingUIDs returns the uids of the tasks in names, except those in the sorted list except.
func (a *Application) deriveSiblingUIDs(names, except []string) (uids []events.UID) {
	for _, name := range names {
		if _, found := slices.BinarySearch(except, name); !found {
			uids = append(uids, TaskUID(a.Root, name))
		}
	}
	return uids
}

func computeDigest(texts ...string) string { return events.DeriveUID(texts...).Tail(12) }

// isSameSpec compares two specs as they would be stored.
func isSameSpec[T events.PlanSpec | events.TaskSpec](a, b *T) bool {
	x, errX := events.MarshalUnchecked(a)
	y, errY := events.MarshalUnchecked(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// addStartingDependencies makes each task depend on the sibling whose branch is its startingRef.
func (g *Phases) addStartingDependencies(p *Plan, root events.UID) {
	isNamed := p.collectNames()
	for i := range p.Tasks {
		t := &p.Tasks[i]
		name := t.GetStartingTask()
		isSibling := name != "" && name != t.Name && (isNamed[name] || g.source.Get(TaskUID(root, name)) != nil)
		if index, found := slices.BinarySearch(t.DependsOn, name); isSibling && !found && name != t.Verifies {
			t.DependsOn = slices.Insert(t.DependsOn, index, name)
		}
	}
}
