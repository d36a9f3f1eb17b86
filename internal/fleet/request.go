package fleet

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet/shell"
	"github.com/git-kata/kata/internal/fleet/tmux"
	"github.com/git-kata/kata/internal/hooks"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/workflow"
)

// RunRequest is the operator's flags of a run.
type RunRequest struct {
	Scope
	Commands
	CheckOptions
	// Parallel limits this run's tasks in progress. Zero is the plan's limit, or the default.
	Parallel int
	// MaxAttempts limits the attempts of each ordinary issue. Zero is the default.
	MaxAttempts int
	// TaskTimeout is zero for none, and Lease zero for the default.
	TaskTimeout, Lease time.Duration
	// StallTimeout is zero for none. If it is nil, only a harness that streams its output has one.
	StallTimeout *time.Duration
	// MergeInto is the local branch that accepted work is merged into, or "".
	MergeInto string
	// Pull opens a pull request for each accepted task, into PullBase or else the repository's default branch.
	Pull     bool
	PullBase string
	PullPoll time.Duration
	// Budget is in US dollars. It and TokenBudget are nil for none.
	Budget      *float64
	TokenBudget *int64
	// ResetBudget discards the usage of earlier runs of the same selection.
	ResetBudget bool
	// Review requires a person's verdict on all work.
	Review bool
	// Watch keeps the run going when nothing is left to do. NoWait ends a run that could only wait for a person.
	Watch, NoWait bool
	Tmux          bool
}

// validateRequest checks the request before anything is written, and fills in its defaults.
func (r *run) validateRequest(ctx context.Context) error {
	r.Lease = cmp.Or(r.Lease, workflow.DefaultLease)
	if err := r.validateScope(); err != nil {
		return err
	}
	switch {
	case strings.TrimSpace(r.Agent) == "":
		return failure.Usage.New("--agent is missing; give a harness such as claude, codex or gemini, or a shell command that reads the file $KATA_BRIEF")
	case r.Watch && r.NoWait:
		return failure.Usage.New("--watch waits for more work and --no-wait waits for nothing; give one of them")
	case r.Parallel < 0 || r.TaskTimeout < 0 || r.CheckTimeout < 0 || r.StallTimeout != nil && *r.StallTimeout < 0:
		return failure.Validation.New("--parallel and the timeouts cannot be negative; use 0 for no limit")
	case r.Pull && r.MergeInto != "":
		return failure.Usage.New("--pr leaves the merge to GitHub, and --merge-into merges here; give one of them")
	case !r.Pull && r.PullBase != "":
		return failure.Usage.New("--pr-base needs --pr")
	case r.PullPoll <= 0:
		return failure.Validation.New("--pr-poll is %s; give an interval such as 30s", r.PullPoll)
	case r.MaxAttempts < 0:
		return failure.Validation.New("--max-attempts is %d; give 1 or more", r.MaxAttempts)
	case r.Lease < ops.MinTTL || r.Lease > ops.MaxTTL:
		return failure.Validation.New("a lease of %s is out of range; use 1s to 24h", r.Lease)
	case r.Budget != nil && (*r.Budget <= 0 || math.IsNaN(*r.Budget)), r.TokenBudget != nil && *r.TokenBudget <= 0:
		return failure.Validation.New("a budget must be greater than 0; leave the flag out for no limit")
	}
	if r.MergeInto != "" {
		if r.base = "refs/heads/" + r.MergeInto; r.git.GetBranchTip(r.MergeInto) == "" {
			return newNoBranchError(r.MergeInto)
		}
	} else if r.base = r.git.GetHead(ctx); r.base == "" {
		return failure.Validation.New("this branch has no commit for the tasks to start from; make one first")
	}
	err := cmp.Or(shell.Check(), r.validateHarnessOptions(), r.validateCommand("--agent", r.Agent), r.validateCommand("--verifier", r.Verifier), r.validateCommand("--planner", r.Planner),
		r.validateSyntax())
	if err == nil && r.Tmux {
		err = tmux.Check()
	}
	return err
}

// validateCommand checks that a command's harness is installed, and reports the usage that the budgets need.
func (r *run) validateCommand(flag, command string) error {
	harness, isHarness := hooks.FindAgent(command)
	switch hasBudget := r.Budget != nil || r.TokenBudget != nil; {
	case command == "":
		return nil
	case hasBudget && r.Tmux:
		return failure.Validation.New("an interactive agent reports no usage, so a budget cannot be kept; leave out --tmux, or limit the agents with --task-timeout")
	case hasBudget && !isHarness:
		return failure.Validation.New("the shell command of %s reports no usage, so a budget cannot be kept; name a harness such as claude, or limit the agents with --task-timeout", flag)
	case !isHarness:
		return checkShellCommand(flag, command)
	case r.Budget != nil && !harness.ReportsCost():
		return failure.Validation.New("%s reports no cost, so --budget cannot be kept; use --token-budget", harness.Name)
	}
	return harness.CheckInstalled()
}

func newNoBranchError(branch string) error {
	return failure.NotFound.New("there is no branch %q here; name another, or make it with git branch", branch)
}

// checkShellCommand refuses a syntax error, and a single word that names no program.
func checkShellCommand(flag, command string) error {
	word := strings.TrimSpace(command)
	if !strings.ContainsAny(word, " \t\n/$=;|&'\"") && !shell.IsCommand(word) {
		var names []string
		for _, harness := range hooks.ListAgents() {
			names = append(names, harness.Name)
		}
		return failure.Unavailable.New("%s %s is neither a harness nor a program on PATH%s; give %s, or a shell command",
			flag, word, failure.Suggest(word, names), failure.List(names)).WithCode("harness_missing")
	}
	return shell.CheckSyntax(flag, command)
}

func (options CheckOptions) validateSyntax() error {
	return cmp.Or(shell.CheckSyntax("--setup", options.Setup), shell.CheckSyntax("--check", options.Check))
}
