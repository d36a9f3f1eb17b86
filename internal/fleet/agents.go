package fleet

import (
	"context"
	"time"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/view"
	"github.com/git-kata/kata/internal/workflow"
)

// Agent is the latest agent that this clone started on an issue.
type Agent struct {
	Ref   string `json:"ref"`
	Name  string `json:"name"`
	Title string `json:"title"`
	// IsAdopted means that no plan named the task, so that Name is only its short id.
	IsAdopted bool           `json:"-"`
	Role      string         `json:"role"`
	Actor     string         `json:"actor"`
	Phase     workflow.Phase `json:"phase"`
	// Running is about the process, and Phase about the issue. Ended says how a process that is not running did.
	Running bool      `json:"running"`
	Ended   string    `json:"ended,omitempty"`
	Started time.Time `json:"started_at,omitzero"`
	// ProcessGroup is set while the command runs, and TmuxSocket if it does so in a terminal.
	ProcessGroup int    `json:"process_group,omitempty"`
	TmuxSocket   string `json:"tmux_socket,omitempty"`
	Branch       string `json:"branch"`
	// Worktree is empty once it has been removed.
	Worktree string `json:"worktree,omitempty"`
	Log      string `json:"log"`
}

// ListAgents lists them all, oldest first.
func (f *Fleet) ListAgents(ctx context.Context) ([]Agent, error) {
	jobs, err := f.readJobs()
	list := []Agent{}
	for _, j := range jobs {
		a := Agent{
			Ref: j.Ref, Name: j.Name, IsAdopted: j.Name == j.Issue.Short(), Role: string(j.Role), Actor: j.Actor, Phase: workflow.Closed,
			Running: j.isAlive(), Started: j.Started.UTC().Truncate(time.Millisecond), Branch: j.Branch, Log: j.getLog().Path,
		}
		switch {
		case a.Running:
			a.ProcessGroup, a.TmuxSocket = int(j.Group), j.Socket
		case j.Result != nil:
			a.Ended = j.Result.Reason
		}
		if j.Worktree != "" && coderepo.IsWorktree(j.Worktree) {
			a.Worktree = j.Worktree
		}
		if it, err := view.Get(ctx, f.local, string(j.Issue)); err == nil {
			a.Ref, a.Title, a.Phase = it.ShortID, it.Title, it.Phase
		} else if !failure.NotFound.Is(err) {
			return nil, err
		}
		list = append(list, a)
	}
	return list, err
}

// findJob finds an issue's job. One that has just been claimed is given a moment to start its command.
func (f *Fleet) findJob(ctx context.Context, ref string) (*job, error) {
	for deadline := time.Now().Add(fastFailureWindow); ; {
		it, err := view.Get(ctx, f.local, ref)
		if err != nil {
			return nil, err
		}
		j, err := f.readJob(it.UID)
		if err != nil {
			return nil, err
		}
		a := it.Work.Attempt
		claimed := a.IsActive() && a.ID != j.Attempt && f.isLocalAttempt(ctx, a)
		starting := claimed || j.Serial > 0 && j.Result == nil && j.Group == 0
		if starting && time.Now().Before(deadline) && sleepContext(ctx, 20*time.Millisecond) {
			continue
		}
		if j.label = formatLabel(it.Issue); j.Serial == 0 {
			return nil, failure.NotFound.New("no agent has been started on %s in this clone; kata-fleet ls lists those that have", it.Name())
		}
		return j, nil
	}
}

func (f *Fleet) isLocalAttempt(ctx context.Context, a *issue.Attempt) bool {
	machine, err := f.getMachineID(ctx)
	return err == nil && isFromMachine(machine, a)
}
