package events

import (
	"cmp"
	"strings"
)

// TaskType is the role of a task in its plan.
type TaskType string

// The roles.
const (
	Worker     TaskType = "worker"
	Subplanner TaskType = "subplanner"
	Verifier   TaskType = "verifier"
)

// Limits apply to a plan's descendants. Zero inherits the limit of the enclosing
// plan, or else the default.
type Limits struct {
	MaxParallel int `yaml:"max_parallel,omitempty" json:"max_parallel,omitempty"`
	MaxAttempts int `yaml:"max_attempts,omitempty" json:"max_attempts,omitempty"`
	MaxCycles   int `yaml:"max_cycles,omitempty" json:"max_cycles,omitempty"`
}

// PlanSpec holds a plan's own settings. It is stored on the parent of its tasks.
type PlanSpec struct {
	Slug string `yaml:"slug" json:"slug"`
	// Goal is set only where the parent's body is not the plan's goal.
	Goal       string   `yaml:"goal,omitempty" json:"goal,omitempty"`
	BaseBranch string   `yaml:"base_branch,omitempty" json:"base_branch,omitempty"`
	Acceptance []string `yaml:"acceptance,omitempty" json:"acceptance,omitempty"`
	Model      string   `yaml:"model,omitempty" json:"model,omitempty"`
	Limits     `yaml:",inline"`
	// PreservedFields is a JSON object of the fields that only other programs use.
	PreservedFields string `yaml:"kept,omitempty" json:"-"`
	// Digest is a hash of the title and body that the plan last set, so that
	// applying it again preserves later edits.
	Digest string `yaml:"digest,omitempty" json:"-"`
}

// Inherit fills the settings that s leaves out from another plan's.
func (s *PlanSpec) Inherit(from *PlanSpec) {
	s.BaseBranch, s.Model = cmp.Or(s.BaseBranch, from.BaseBranch), cmp.Or(s.Model, from.Model)
	s.MaxParallel = cmp.Or(s.MaxParallel, from.MaxParallel)
	s.MaxAttempts = cmp.Or(s.MaxAttempts, from.MaxAttempts)
	s.MaxCycles = cmp.Or(s.MaxCycles, from.MaxCycles)
}

// TaskSpec is a plan's definition of one task, excluding the text stored as the body.
type TaskSpec struct {
	Name string   `yaml:"name" json:"name"`
	Type TaskType `yaml:"type" json:"type"`
	// DependsOn and Verifies hold names of siblings, and Target is the one that Verifies names.
	DependsOn      []string `yaml:"depends_on,omitempty" json:"depends_on,omitempty"`
	Verifies       string   `yaml:"verifies,omitempty" json:"verifies,omitempty"`
	Target         UID      `yaml:"target,omitempty" json:"-"`
	PathsAllowed   []string `yaml:"paths_allowed,omitempty" json:"paths_allowed,omitempty"`
	PathsForbidden []string `yaml:"paths_forbidden,omitempty" json:"paths_forbidden,omitempty"`
	ReadOnly       bool     `yaml:"read_only,omitempty" json:"read_only,omitempty"`
	Acceptance     []string `yaml:"acceptance,omitempty" json:"acceptance,omitempty"`
	Verify         string   `yaml:"verify,omitempty" json:"verify,omitempty"`
	Skills         []Skill  `yaml:"skills,omitempty" json:"skills,omitempty"`
	StartingRef    string   `yaml:"starting_ref,omitempty" json:"starting_ref,omitempty"`
	Model          string   `yaml:"model,omitempty" json:"model,omitempty"`
	MaxAttempts    int      `yaml:"max_attempts,omitempty" json:"max_attempts,omitempty"`
	// Adopted marks an ordinary issue that a launcher made a task. A reopen, or a claim without a lease, undoes that.
	Adopted bool `yaml:"adopted,omitempty" json:"adopted,omitempty"`
	// PreservedFields and Digest are as in PlanSpec.
	PreservedFields string `yaml:"kept,omitempty" json:"-"`
	Digest          string `yaml:"digest,omitempty" json:"-"`
}

// Skill is a document that an agent should read before it starts.
type Skill struct {
	Name string `yaml:"name" json:"name"`
	Path string `yaml:"path" json:"path"`
}

// Writes reports whether the task's agent changes files, and so needs exclusive use of its paths.
func (t *TaskSpec) Writes() bool { return t.Type == Worker && !t.ReadOnly }

// GetStartingTask returns TASK if StartingRef is orch/SLUG/TASK, the branch that Cursor's orchestrate plugin gives a task.
func (t *TaskSpec) GetStartingTask() string {
	if parts := strings.Split(t.StartingRef, "/"); len(parts) == 3 && parts[0] == "orch" {
		return parts[2]
	}
	return ""
}
