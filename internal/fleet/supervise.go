package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet/shell"
	"github.com/git-kata/kata/internal/hooks"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// fastFailureWindow is how soon a command must fail for the cause to be thought the machine's, and not the task's.
const fastFailureWindow = 10 * time.Second

// outageStatus is EX_TEMPFAIL of sysexits.h. An agent's shell command exits with it on a rate limit or an outage.
const outageStatus = 75

// SuperviseRequest names the job that a run has written.
type SuperviseRequest struct {
	Issue  events.UID
	Serial int
	// Recover takes over from a supervisor that died. It waits for a command that is alive, and starts none.
	Recover bool
	// Input and Output are the process's own: the job's terminal, or else nothing and its log.
	Input, Output *os.File
}

type supervisor struct {
	*Fleet
	*job
	req SuperviseRequest
}

// stopCause is why a supervisor ends its command.
type stopCause result

func (s *stopCause) Error() string { return s.Reason }

// Supervise runs one job to completion, in a process of its own. The end of ctx stops the agent, and spends no attempt.
func (f *Fleet) Supervise(ctx context.Context, req SuperviseRequest) error {
	j, err := f.readJob(req.Issue)
	if err != nil {
		return err
	}
	lock := flock.New(j.getSupervisorLock())
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	// Another supervisor may have done the job meanwhile.
	if j, err = f.readJob(req.Issue); err != nil || j.Serial != req.Serial || j.Result != nil {
		return err
	}
	req.Recover = req.Recover || !j.Started.IsZero()
	j.Started = cmp.Or(j.Started, time.Now())
	s := &supervisor{Fleet: f, job: j, req: req}
	return s.finishJob(context.WithoutCancel(ctx), s.runMonitored(ctx))
}

// runMonitored runs the agent concurrently with the goroutines that may stop it.
func (s *supervisor) runMonitored(ctx context.Context) result {
	ctx, cancel := context.WithCancelCause(ctx)
	var monitors sync.WaitGroup
	defer monitors.Wait()
	defer cancel(nil)
	for _, monitor := range []func(context.Context) error{s.monitorIssue, s.monitorProcess, s.renewLease} {
		monitors.Go(func() { cancel(monitor(ctx)) })
	}
	work := s.runAgent
	if s.req.Recover {
		work = s.adoptCommand
	}
	res := work(ctx)
	if cause, ok := errors.AsType[*stopCause](context.Cause(ctx)); ok {
		return result(*cause)
	} else if ctx.Err() != nil {
		return result{Reason: "its supervisor received a signal", Refund: true}
	}
	return res
}

func (s *supervisor) inTerminal() bool { return s.Socket != "" && !s.req.Recover }

func (s *supervisor) runAgent(ctx context.Context) result {
	var env []string
	var err error
	if s.inTerminal() {
		err = s.getTerminal(s.job).Record(ctx)
	}
	if err == nil {
		env, err = s.prepareWorktree(ctx)
	}
	if err != nil {
		isMissing := failure.NotFound.Is(err)
		return result{Reason: "its worktree could not be prepared: " + err.Error(), Failed: true, FailedFast: !isMissing, Refund: true, MissingCommit: isMissing}
	}
	if s.Setup != "" && !s.SetUp {
		if res := s.runCommand(ctx, "the setup command", s.Setup, env); res.Failed {
			res.FailedFast, res.Refund = true, true // No agent has had its attempt.
			return res
		}
		s.SetUp = true
	}
	line, extraEnv := s.buildAgentCommand(ctx, env)
	if info, err := os.Stat(s.getLog().Path); err == nil {
		s.LogOffset = info.Size()
	}
	s.AgentStarted = true
	defer s.startPromptMonitor(ctx)()
	return s.runCommand(ctx, "the command", line, slices.Concat(env, extraEnv))
}

func (s *supervisor) runCommand(ctx context.Context, name, line string, env []string) result {
	var saveErr error
	c := shell.Command{Line: line, Dir: s.Worktree, Env: env, Output: s.req.Output, LockFile: s.getCommandLock(), Tag: s.Tag}
	c.Started = func(g shell.Group) {
		s.Group = g
		saveErr = s.saveRecord()
	}
	if s.inTerminal() {
		c.Terminal = s.req.Input
	}
	start := time.Now()
	status, err := c.Run(ctx)
	res := result{Reason: describeExit(name, status, err), Failed: status != 0}
	res.FailedFast = res.Failed && time.Since(start) < fastFailureWindow
	res.Refund = res.FailedFast && shell.IsNotFound(status)
	if status == outageStatus && s.Harness == "" && s.AgentStarted {
		res.Outage = &hooks.Outage{Kind: hooks.Unavailable, Message: res.Reason}
	}
	res.addWarning("the job's record was not saved", saveErr)
	return res
}

func describeExit(name string, status int, err error) string {
	switch {
	case err != nil:
		return fmt.Sprintf("%s could not be started: %v", name, err)
	case status < 0:
		return name + " was killed"
	}
	return fmt.Sprintf("%s exited with status %d", name, status)
}

// adoptCommand waits for the command of a supervisor that died. If that is dead too, as after a restart, the attempt is refunded.
func (s *supervisor) adoptCommand(ctx context.Context) result {
	if !isLocked(s.getCommandLock()) {
		return result{Reason: "its processes were gone", Failed: true, FailedFast: true, Refund: true}
	}
	released := make(chan struct{})
	go func() {
		awaitRelease(s.getCommandLock())
		close(released)
	}()
	s.Group.Adopt(ctx, released)
	return result{Reason: "the command ended", Refund: s.Setup != "" && !s.SetUp}
}

// finishJob publishes the work, ends the attempt, and records the result last: a job without one is recovered.
func (s *supervisor) finishJob(ctx context.Context, res result) error {
	s.Tag.KillProcesses() // This includes a service that the setup command started for the agent.
	usage := s.readConversation(&res)
	res.addWarning("its usage was not counted against the budget", s.appendUsage(usage))
	if s.inTerminal() {
		if screen, err := s.getTerminal(s.job).Screen(ctx); err == nil {
			res.addWarning("the screen was not saved", os.WriteFile(s.getScreenPath(), []byte(screen), 0o600))
		}
		defer s.getTerminal(s.job).Unlink(ctx)
	}
	if coderepo.IsWorktree(s.Worktree) {
		_, err := s.git.In(s.Worktree).SaveSubmoduleCommits(ctx)
		res.addWarning("its submodules' commits are only in its worktree", err)
	}
	pushErr := s.pushBranch(ctx, s.job)
	s.Pushed = s.remote != "" && pushErr == nil
	res.addWarning("its branch was not pushed, which the next run tries again", pushErr)
	if err := s.endAttempt(ctx, &res, usage); err != nil && !failure.NotFound.Is(err) {
		return err
	}
	res.addWarning("the board was not synced", s.syncBoard(ctx))
	s.Result = &res
	return s.saveRecord()
}

// readConversation reads the harness's result from the log, updates res with it, and returns the job's usage.
func (s *supervisor) readConversation(res *result) (usage events.Usage) {
	if !s.AgentStarted {
		return usage
	}
	end := time.Now()
	if log, err := os.Open(s.getLog().Path); err == nil {
		defer log.Close()
		if info, err := log.Stat(); err == nil && s.req.Recover {
			end = info.ModTime() // The agent may have been dead for long.
		}
		if harness, ok := hooks.FindAgent(s.Harness); ok {
			s.Conversation = s.readHarnessResult(harness, log, res.FailedFast)
			usage = s.Conversation.Usage
			res.applyConversation(s.Conversation)
		}
	}
	if res.Outage != nil {
		res.Reason, res.Refund, res.Failed, res.FailedFast = string(res.Outage.Kind)+": "+res.Outage.Message, true, true, false
	}
	usage.DurationMS = max(end.Sub(s.Started).Milliseconds(), 1)
	return usage
}

func (r *result) applyConversation(conversation hooks.Result) {
	switch {
	case r.Stopped:
	case conversation.Outage != nil:
		r.Outage = conversation.Outage
	case conversation.SessionLost:
		*r = result{Reason: "its conversation could not be resumed, so the next agent starts a new one", Refund: true, Warnings: r.Warnings}
	case conversation.Error != "" && r.Failed:
		r.Reason += ": " + issue.Excerpt(conversation.Error)
	}
}

// endAttempt records the usage, and ends the attempt unless the agent has.
func (s *supervisor) endAttempt(ctx context.Context, res *result, usage events.Usage) error {
	b, ref := s.local.WithActor(s.Actor), string(s.Issue)
	it, err := view.Get(ctx, b, ref)
	if err != nil {
		return err
	}
	operations := []storage.Operation{&ops.RecordUsage{Ref: ref, Attempt: s.Attempt, Harness: s.Harness, Usage: usage}, &ops.FlagAbandonedClaims{Except: s.Issue}}
	if s.PlannerEvents != "" && !res.Failed && !res.Refund && !it.Deleted() {
		operations = append(operations, &ops.SetPlannerCursor{Ref: ref, Cursor: s.PlannerEvents})
	}
	reason := res.Reason
	if !res.Failed && !res.Refund && !s.Consult {
		reason += ", without a handoff"
	}
	// The next attempt clears the alarm, so its message is kept in the reason.
	reason = sanitize.Cut(reason+it.DescribeStuckReason()+describeDenials(s.Conversation.Denials), 4000)
	endsAttempt := s.Attempt != "" && !it.Deleted()
	if endsAttempt {
		operations = append(operations, &ops.EndAttempt{Ref: ref, Attempt: s.Attempt, Reason: reason, Spare: res.Refund || s.Consult})
	}
	applied, err := b.Apply(ctx, operations...)
	if err != nil || !endsAttempt {
		return err
	}
	if ended := applied.Outcomes[len(operations)-1]; ended.Changed() {
		res.Outcome, res.Reason = ended.Work.Attempt.Outcome, reason
	}
	return nil
}

// describeDenials returns the last clause of a reason, or "".
func describeDenials(denials []string) string {
	if len(denials) == 0 {
		return ""
	}
	return "; its harness denied: " + strings.Join(denials, "; ")
}

// buildBaseEnvironment returns the operator's environment for a command in directory. A kata beside this program is the last resort on PATH.
func (f *Fleet) buildBaseEnvironment(directory string) []string {
	env := append(removeVariables(f.git.Env, "KATA_FLEET_LOG"), "PWD="+directory)
	if self, err := os.Executable(); err == nil {
		env = append(env, "PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(self))
	}
	return env
}

// buildEnvironment adds the variables that identify the task.
func (s *supervisor) buildEnvironment(it storage.Item, target *issue.Issue) []string {
	model := it.Model
	if plan := it.Work.Plan; plan != nil {
		model = cmp.Or(model, plan.Model)
	}
	env := append(s.buildBaseEnvironment(s.Worktree), "KATA_REF="+it.ShortID, "KATA_AUTHOR="+s.Actor, "KATA_ATTEMPT="+string(s.Attempt),
		"KATA_BRIEF="+s.getBriefPath(), "KATA_MODEL="+model, "KATA_TASK="+s.Name, "KATA_ROLE="+string(s.Role), "KATA_WORKTREE="+s.Worktree)
	if target != nil {
		env = append(env, "KATA_TARGET="+target.ShortID)
	}
	return env
}
