package fleet

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"github.com/git-kata/kata/internal/agentlog"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/fleet/shell"
	"github.com/git-kata/kata/internal/hooks"
	"github.com/git-kata/kata/internal/issue"
)

// role decides which command serves an issue.
type role string

const (
	worker   role = "worker"
	verifier role = "verifier"
	planner  role = "planner"
)

func getRole(is *issue.Issue) role {
	switch {
	case !is.IsTask() || is.Work.Task.Type == events.Subplanner:
		return planner
	case is.Work.Target() != "":
		return verifier
	}
	return worker
}

// getName returns a task's name, which for an adopted one is its short id, or "root".
func getName(is *issue.Issue) string {
	if is.IsTask() {
		return is.Work.Task.Name
	}
	return "root"
}

// formatSlug returns an issue's name in paths, branches and actors. The board's text may be anything, so it is filtered.
func formatSlug(is *issue.Issue) string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_' {
			return r
		}
		return '-'
	}, getName(is))
	return name[:min(len(name), 40)]
}

// job is one start of an agent, and the record of an issue's latest on this machine.
// The run writes it first, and from then on only its supervisor does.
type job struct {
	Issue events.UID
	// Serial counts the issue's jobs.
	Serial    int
	Ref, Name string
	Role      role
	Actor     string
	// Selection is the key of the run that started it, and UsageFile that run's file if it has a budget.
	Selection, UsageFile string
	// Attempt is empty where a planner is started on an issue that it cannot claim.
	Attempt events.UID
	// Continues means that the attempt before this one was made in the same worktree.
	Continues bool
	// Consult marks a planner that is started for its subtasks' events, and not for an attempt.
	Consult bool
	// PlannerEvents are recorded as processed once the planner's command succeeds.
	PlannerEvents string

	agentCommand
	Setup, Check                 string
	Timeout, StallTimeout, Lease time.Duration
	// Socket names the agent's terminal, if it has one.
	Socket string
	// Base is the commit that a new branch starts from.
	Base string
	// Worktree is empty once it is known to be removed.
	Branch, Worktree string

	// SetUp and VerifiedCommit describe the worktree, and pass from job to job. VerifiedCommit is a verifier's checkout.
	SetUp          bool
	VerifiedCommit string
	// Conversation is the harness's result: of the resumed launch until the job ends, and then its own.
	Conversation hooks.Result
	// ResumeSession is the conversation that the agent continues, or "".
	ResumeSession string
	// PreviousDenials are the commands that the harness denied to the last agent.
	PreviousDenials []string

	// Started is when a supervisor took the job. Group is the command that it last started, and Tag marks all its processes.
	Started time.Time
	Group   shell.Group
	Tag     shell.Tag
	// AgentStarted means that the last command was the agent, whose output starts at LogOffset.
	AgentStarted bool
	LogOffset    int64
	// Pushed means that the remote has what the job left.
	Pushed bool
	Result *result

	dir string
	// label replaces Ref and Name in messages. It has a title, so it is not stored.
	label string
}

// result is how a job ended.
type result struct {
	// Reason completes a sentence, such as "the command exited with status 1".
	Reason string
	// Outcome is how the supervisor ended the attempt. It is empty if that was over already.
	Outcome events.Outcome
	// Failed means that the job did not get to a command that exited with 0, and FailedFast that this took only seconds.
	Failed, FailedFast bool
	// Refund keeps the attempt from being spent.
	Refund bool
	// MissingCommit means that a commit to build on is not in this clone, so that another try is of no use.
	MissingCommit bool
	// Stopped means that a stop file ended the job.
	Stopped bool
	// Outage is set if the agent could not reach its model.
	Outage *hooks.Outage
	// Warnings are for the operator.
	Warnings []string
}

func (r *result) addWarning(description string, err error) {
	if err != nil {
		r.Warnings = append(r.Warnings, description+": "+err.Error())
	}
}

func (j *job) joinPath(name string) string { return filepath.Join(j.dir, name) }

func (j *job) getLog() agentlog.Log {
	return agentlog.Log{Path: agentlog.GetPath(j.dir, j.Serial), Harness: j.Harness}
}

// getBriefPath returns a file in a directory of its own, so that an agent can be given access to it alone.
func (j *job) getBriefPath() string { return j.joinPath(filepath.Join("brief", "brief.md")) }

// getStopPath returns the file that, once it exists, asks the supervisor to stop. It holds the reason.
func (j *job) getStopPath() string { return j.joinPath(strconv.Itoa(j.Serial) + ".stop") }

func (j *job) requestStop(reason string) error {
	return atomic.WriteFile(j.getStopPath(), strings.NewReader(reason))
}

// getScreenPath returns the file with what the terminal showed at the end.
func (j *job) getScreenPath() string { return j.joinPath(strconv.Itoa(j.Serial) + ".screen") }

// The supervisor holds one lock, and the command's shell the other. The system releases them on any death.
func (j *job) getSupervisorLock() string { return j.joinPath("supervisor.lock") }
func (j *job) getCommandLock() string    { return j.joinPath("command.lock") }

func (j *job) formatLabel() string {
	if j.Name == j.Issue.Short() {
		return cmp.Or(j.label, j.Ref)
	}
	return j.Ref + " " + j.Name
}

// formatLogTail returns the end of a job's log and its path, as further lines of a message.
func (j *job) formatLogTail() string {
	if tail := formatLogTail(j.getLog()); tail != "" {
		return "\n" + tail
	}
	return ""
}

func formatLogTail(log agentlog.Log) string {
	if tail := log.ReadTail(3); tail != "" {
		return tail + "\nlog: " + log.Path
	}
	return ""
}

// isAlive reports whether the supervisor or its command is running.
func (j *job) isAlive() bool { return isLocked(j.getSupervisorLock()) || isLocked(j.getCommandLock()) }

func (j *job) saveRecord() error {
	data, err := json.MarshalIndent(j, "", "  ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(j.getBriefPath()), 0o700)
	}
	if err != nil {
		return err
	}
	return atomic.WriteFile(j.joinPath("job.json"), bytes.NewReader(data))
}

// readJob reads an issue's record. Its Serial is 0 if the issue has never run here.
func (f *Fleet) readJob(uid events.UID) (*job, error) {
	j := &job{Issue: uid, dir: agentlog.GetJobDirectory(f.local.CommonDir(), uid)}
	data, err := os.ReadFile(j.joinPath("job.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return j, nil
	}
	if err == nil {
		err = json.Unmarshal(data, j)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w; if no agent is at work on it, delete the file", j.joinPath("job.json"), err)
	}
	return j, nil
}

// readJobs reads every record, oldest first.
func (f *Fleet) readJobs() (list []*job, err error) {
	entries, err := os.ReadDir(agentlog.GetJobDirectory(f.local.CommonDir(), ""))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		uid, ok := events.ParseUID(entry.Name())
		if !ok {
			continue
		}
		j, err := f.readJob(uid)
		if err != nil {
			return nil, err
		}
		if j.Serial > 0 {
			list = append(list, j)
		}
	}
	slices.SortStableFunc(list, func(a, b *job) int { return a.Started.Compare(b.Started) })
	return list, nil
}
