package workflow

import (
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

// Step is one event to append to an issue.
type Step struct {
	Issue   events.UID
	Payload events.Payload
}

// Steps are the events of one operation, in order.
type Steps []Step

func (s Steps) addEvent(is *issue.Issue, p events.Payload) Steps { return append(s, Step{is.UID, p}) }

// addImpliedMetadata adds a metadata write that the actor did not request.
func (s Steps) addImpliedMetadata(is *issue.Issue, values map[string]events.Value) (Steps, error) {
	p, err := is.SetMetadata(values)
	if p == nil {
		return s, err
	}
	p.Implied = true
	return s.addEvent(is, p), nil
}

// releaseClaim releases the claim of an attempt that has reported. An issue that is not a
// task keeps its owner, without expiry, so that nobody claims finished work.
func (s Steps) releaseClaim(is *issue.Issue) Steps {
	switch claim := is.Claim(); {
	case is.IsTask() && is.Owner != "":
		return s.addEvent(is, &events.Unassigned{Previous: is.Owner})
	case claim.Expires != 0:
		return s.addEvent(is, &events.Renewed{Claim: claim.Event, Owner: claim.Owner, OldExpires: claim.Expires})
	}
	return s
}

// Caller identifies the actor of an operation.
type Caller struct {
	Name string
	// Worktree distinguishes callers that share a login, as in a claim.
	Worktree string
	// Issue and Attempt identify the work that a launcher assigned to the caller, if any.
	Issue, Attempt events.UID
	// IsLaunched means that a launcher started the caller, which is therefore no person.
	IsLaunched bool
}

// findAttempt is the caller's last attempt on an issue, or nil.
func (c Caller) findAttempt(is *issue.Issue) *issue.Attempt {
	w := &is.Work
	if c.Issue == is.UID && c.Attempt != "" {
		if w.Attempt != nil && w.Attempt.ID == c.Attempt {
			return w.Attempt
		}
		if a := w.FindAttempt(c.Name); a != nil && a.ID == c.Attempt {
			return a
		}
		return &issue.Attempt{ID: c.Attempt, Actor: c.Name, Outcome: events.Lost, Displaced: true}
	}
	a := w.FindAttempt(c.Name)
	if a == nil && c.Issue == is.UID && c.Worktree != "" {
		return w.Attempt
	}
	if tree := is.Claim().Worktree; a.IsActive() && c.Issue != is.UID && tree != "" && c.Worktree != "" && tree != c.Worktree {
		return nil
	}
	return a
}

// Holds reports whether the active attempt is the caller's.
func (c Caller) Holds(is *issue.Issue) bool { return c.findAttempt(is).IsActive() }

// Superseded reports whether the caller was started on an attempt at the issue, and another has begun since.
func (c Caller) Superseded(is *issue.Issue) bool {
	return c.Issue == is.UID && c.Attempt != "" && is.Work.Attempt != nil && is.Work.Attempt.ID != c.Attempt
}

func newConflictError(code, format string, args ...any) error {
	return failure.Conflict.New(format, args...).WithCode(code)
}

func checkOpen(is *issue.Issue) error {
	if !is.IsOpen() {
		return newConflictError("issue_closed", "%s is closed; to go on with it, run: kata reopen %s", is.Name(), is.ShortID)
	}
	return nil
}
