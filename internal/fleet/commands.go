package fleet

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"uuid"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet/permission"
	"github.com/git-kata/kata/internal/hooks"
	"github.com/git-kata/kata/internal/storage"
)

// Commands are the operator's, each a line for sh or the name of a harness.
type Commands struct {
	// Agent serves workers, and whichever of the next two is empty. Only Planner also serves the root.
	Agent, Verifier, Planner string
	// ClaudeFlags and CodexFlags are added to those harnesses' command lines.
	ClaudeFlags, CodexFlags string
	// AgentFlags are added to the command line of the harness that Agent names, in any role.
	AgentFlags string
	// AllowedCommands are command prefixes that a harness may run without approval.
	AllowedCommands []string
}

// agentCommand is the part of a job that says how its agent is started.
type agentCommand struct {
	// Command is the operator's flag. Harness is set if that names a harness, and HarnessFlags are then added to it.
	Command, Harness, HarnessFlags string
	AllowedCommands                []string
}

// selectCommand returns the flag's value that serves a role.
func (c Commands) selectCommand(r role) string {
	switch r {
	case verifier:
		return cmp.Or(c.Verifier, c.Agent)
	case planner:
		return cmp.Or(c.Planner, c.Agent)
	}
	return c.Agent
}

func (c Commands) selectAgent(r role) agentCommand {
	command := agentCommand{Command: c.selectCommand(r)}
	if harness, ok := hooks.FindAgent(command.Command); ok {
		command.Harness, command.HarnessFlags = harness.Name, map[string]string{"claude": c.ClaudeFlags, "codex": c.CodexFlags}[harness.Name]
		if command.AllowedCommands = c.AllowedCommands; command.Command == c.Agent {
			command.HarnessFlags += " " + c.AgentFlags
		}
	}
	return command
}

// validateHarnessOptions rejects the options that would have no effect, or a wider one than they state.
func (c Commands) validateHarnessOptions() error {
	if _, isHarness := hooks.FindAgent(c.Agent); c.AgentFlags != "" && !isHarness {
		return failure.Usage.New("--agent-flags needs --agent to name a harness; add the flags to the shell command instead")
	}
	for _, prefix := range c.AllowedCommands {
		if strings.TrimSpace(prefix) == "" || strings.ContainsAny(prefix, hooks.RuleMetacharacters) {
			return failure.Validation.New("--allow %q is not a command prefix; give plain words, as in --allow 'go test', and repeat the flag for each", prefix)
		}
	}
	return nil
}

// buildAgentCommand returns the agent's line for sh, and the variables to add to env. In a terminal a harness is interactive,
// so that someone can talk to it and grant permissions. A planner never is, since only its exit says that it has finished.
func (s *supervisor) buildAgentCommand(ctx context.Context, env storage.Env) (line string, extraEnv []string) {
	harness, ok := hooks.FindAgent(s.Harness)
	if !ok {
		return s.Command, nil
	}
	gitDir, _ := s.git.In(s.Worktree).Run(ctx, "rev-parse", "--absolute-git-dir")
	launch := hooks.Launch{
		Interactive: s.isInteractive(), ResumeSession: s.ResumeSession, Model: env.Get("KATA_MODEL"), BriefPath: s.getBriefPath(),
		Worktree: s.Worktree, StateDirectory: s.dir, Repository: s.git.Dir, GitDirs: []string{s.local.CommonDir(), gitDir},
		AllowedCommands: slices.Concat(s.AllowedCommands, permission.ListCommands(s.Check)), Flags: s.HarnessFlags,
	}
	if self, err := os.Executable(); err == nil {
		launch.PermissionHook = []string{self, permission.HookCommand}
	}
	// An interactive harness prints no session id, so it is given one.
	if launch.Interactive && s.ResumeSession == "" && harness.AcceptsSessionID() {
		launch.NewSession = uuid.NewV4().String()
		s.Conversation.SessionID = launch.NewSession
	}
	return harness.BuildCommand(launch)
}

// readHarnessResult returns the result of the job's launch, whose output log has from LogOffset on.
func (s *supervisor) readHarnessResult(harness hooks.Harness, log io.ReadSeeker, hasFailedFast bool) hooks.Result {
	if !s.isInteractive() {
		_, _ = log.Seek(s.LogOffset, io.SeekStart)
		return harness.ReadResult(log, s.Conversation)
	}
	// A terminal's output has no events. A harness exits at once if it cannot resume the session.
	if s.ResumeSession != "" && hasFailedFast {
		return hooks.Result{SessionLost: true}
	}
	return hooks.Result{SessionID: s.Conversation.SessionID, SessionUsage: s.Conversation.SessionUsage}
}

func (j *job) isInteractive() bool { return j.Socket != "" && j.Role != planner }
