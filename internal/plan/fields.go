package plan

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/workflow"
)

// The fields that kata reads, for messages.
const (
	planFields = "goal, rootSlug, tasks, summary, baseBranch, acceptanceCriteria, model, maxParallel, maxAttempts, maxCycles"
	taskFields = "name, scopedGoal, type, brief, dependsOn, verifies, pathsAllowed, pathsForbidden, acceptance, " +
		"verify, startingRef, model, maxAttempts, skills, readOnly"
)

func (d *decoder) readPlan(v value) *Plan {
	p, other := &Plan{}, preservedFields{}
	d.visitFields(v, func(key string, v value) {
		switch key {
		case "goal":
			p.Goal = d.readProse(v)
		case "rootSlug":
			p.Slug = d.readName(v)
		case "tasks":
			p.Tasks = readList(d, v, MaxTasks, d.readTask)
		case "summary":
			p.Summary = d.readProse(v)
		case "baseBranch":
			p.BaseBranch = d.readArgument(v)
		case "acceptanceCriteria":
			p.Acceptance = readList(d, v, MaxItems, d.readNonEmptyText)
		case "model":
			p.Model = d.readArgument(v)
		case "maxParallel":
			p.MaxParallel = d.readCount(v)
		case "maxAttempts":
			p.MaxAttempts = d.readCount(v)
		case "maxCycles":
			p.MaxCycles = d.readCount(v)
		default:
			d.preserveField(other, key, v, planFields)
		}
	})
	d.requireField(v, "goal", p.Goal != "")
	d.requireField(v, "rootSlug", p.Slug != "")
	p.PreservedFields = other.String()
	return p
}

func (d *decoder) readTask(v value) workflow.PlanTask {
	t, other := workflow.PlanTask{Location: d.formatLocation(v)}, preservedFields{}
	d.visitFields(v, func(key string, v value) {
		if !d.readTaskField(&t, key, v) {
			d.preserveField(other, key, v, taskFields)
		}
	})
	d.requireField(v, "name", t.Name != "")
	d.requireField(v, "scopedGoal", t.Goal != "")
	switch {
	case t.Type == "" && t.Verifies != "":
		t.Type = events.Verifier
	case t.Type == "":
		t.Type = events.Worker
	case t.Type == events.Verifier:
		d.requireField(v, "verifies", t.Verifies != "")
	case t.Verifies != "":
		d.recordError(v, "only a verifier has verifies; remove it, or set type to verifier")
	}
	t.PreservedFields = other.String()
	return t
}

// readTaskField reads one field of a task, and reports whether it is one that kata uses.
func (d *decoder) readTaskField(t *workflow.PlanTask, key string, v value) bool {
	switch key {
	case "name":
		t.Name = d.readName(v)
	case "scopedGoal":
		t.Goal = d.readProse(v)
	case "type":
		t.Type = d.readTaskType(v)
	case "brief":
		t.Brief = d.readProse(v)
	case "dependsOn":
		t.DependsOn = readList(d, v, MaxTasks, func(v value) string { return strings.ToLower(d.requireText(v, d.readText(v))) })
		slices.Sort(t.DependsOn)
		t.DependsOn = slices.Compact(t.DependsOn)
	case "verifies":
		t.Verifies = strings.ToLower(d.readText(v))
	case "pathsAllowed":
		t.PathsAllowed = readList(d, v, MaxItems, d.readPattern)
	case "pathsForbidden":
		t.PathsForbidden = readList(d, v, MaxItems, d.readPattern)
	case "acceptance":
		t.Acceptance = readList(d, v, MaxItems, d.readNonEmptyText)
	case "verify":
		t.Verify = d.readProse(v)
	case "startingRef":
		t.StartingRef = d.readArgument(v)
	case "model":
		t.Model = d.readArgument(v)
	case "maxAttempts":
		t.MaxAttempts = d.readCount(v)
	case "skills":
		t.Skills = readList(d, v, MaxItems, d.readSkill)
	case "readOnly":
		t.ReadOnly = d.readBool(v)
	default:
		return false
	}
	return true
}

func (d *decoder) readSkill(v value) (s events.Skill) {
	d.visitFields(v, func(key string, v value) {
		switch key {
		case "name":
			s.Name = d.readProse(v)
		case "path":
			s.Path = d.readProse(v)
		default:
			d.rejectField(key, v, "name, path")
		}
	})
	d.requireField(v, "name", s.Name != "")
	d.requireField(v, "path", s.Path != "")
	return s
}

// preserveField stores a field that Cursor's format has and kata does not use, and refuses any other.
func (d *decoder) preserveField(into preservedFields, key string, v value, known string) {
	others := []string{"$schema", "repoUrl", "prBase", "openPR", "measurements", "syncStateToGit", "dispatcher", "selfAgentId"}
	if slices.Contains(others, key) || strings.HasPrefix(key, "slack") || strings.HasPrefix(key, "andon") {
		into[key] = d.readRawJSON(v, 0)
		return
	}
	d.rejectField(key, v, known)
}

func (d *decoder) rejectField(key string, v value, known string) {
	normalized := strings.NewReplacer("_", "", "-", "", " ", "").Replace(key)
	for field := range strings.SplitSeq(known, ", ") {
		if strings.EqualFold(field, normalized) {
			d.recordError(v, "unknown field %q; write %s", key, field)
		}
	}
	d.recordError(v, "unknown field %q; the fields here are %s", key, known)
}

func (d *decoder) requireField(v value, field string, present bool) {
	if !present {
		d.recordError(v, "%s is missing or empty; add it", field)
	}
}

func (d *decoder) readTaskType(v value) events.TaskType {
	t := events.TaskType(strings.ToLower(d.readText(v)))
	if t != "" && t != events.Worker && t != events.Subplanner && t != events.Verifier {
		d.recordError(v, "unknown type %q; use worker, subplanner or verifier", v.Value)
	}
	return t
}

// readName reads a name that is safe in a branch and in a path.
func (d *decoder) readName(v value) string {
	s := d.readText(v)
	isInvalid := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '_' }
	if len(s) > 100 || strings.HasPrefix(s, "-") || strings.ContainsFunc(s, isInvalid) {
		d.recordError(v, "%q is not a name; use up to 100 of a-z, 0-9, - and _, and do not start with -", s)
	}
	return s
}

// readArgument reads a value that a launcher puts on a command line, so it must not look like an option.
func (d *decoder) readArgument(v value) string {
	s := d.readText(v)
	if strings.HasPrefix(s, "-") || strings.ContainsAny(s, "\r\n") {
		d.recordError(v, "%q must be one line that does not start with -", s)
	}
	return s
}

func (d *decoder) readPattern(v value) string {
	s := d.readNonEmptyText(v)
	switch {
	case len(s) > 1024 || strings.Count(s, "{") > 4 || !doublestar.ValidatePattern(s):
		d.recordError(v, "%q is not a path pattern; close each [ and {, and keep to 1024 bytes and four {} groups", s)
	case strings.Contains(s, `\`):
		d.recordError(v, "%q has a backslash; separate directories with / on every system", s)
	case slices.Contains(strings.Split(s, "/"), ".."):
		d.recordError(v, "%q has .. in it; give paths from the top of the repository", s)
	}
	return s
}
