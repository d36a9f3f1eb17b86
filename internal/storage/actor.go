package storage

import (
	"cmp"
	"os"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/workflow"
)

// Actor is the author of a write. As in git, the name is not authenticated.
type Actor struct {
	Name   string
	Source ActorSource
	// Teammate distinguishes several agents that use one name.
	Teammate string
}

// ActorSource is the origin of an actor's name.
type ActorSource string

// The sources, in order of precedence.
const (
	FromFlag     ActorSource = "flag"
	FromEnv      ActorSource = "env"
	FromUser     ActorSource = "user"
	FromGit      ActorSource = "git"
	FromFallback ActorSource = "fallback"
)

// IdentifyActor chooses the actor. name and teammate override the environment, and the session's Store may be nil.
func (s *Session) IdentifyActor(name string, teammate *string) Actor {
	actor := Actor{Teammate: strings.TrimSpace(*cmp.Or(teammate, new(s.Env.Get("KATA_TEAMMATE"))))}
	trySource := func(name string, source ActorSource) bool {
		actor.Name, actor.Source = strings.TrimSpace(name), source
		return actor.Name != ""
	}
	_ = trySource(name, FromFlag) ||
		trySource(s.Env.Get("KATA_AUTHOR"), FromEnv) ||
		trySource(s.Env.Get("USER"), FromUser) ||
		s.Store != nil && trySource(s.Store.Config("user.name"), FromGit) ||
		trySource("anonymous", FromFallback)
	return actor
}

// IsExplicit reports whether the name was set for this actor, and is not a login that others may share.
func (a Actor) IsExplicit() bool { return a.Source == FromFlag || a.Source == FromEnv }

// Address is the actor's name, with the teammate after a slash.
func (a Actor) Address() string {
	if a.Teammate == "" {
		return a.Name
	}
	return a.Name + "/" + a.Teammate
}

// Validate checks that the name and teammate can be stored.
func (a Actor) Validate() error {
	return cmp.Or(issue.CheckText("actor's name", a.Name, issue.MaxName), issue.CheckText("teammate", a.Teammate, issue.MaxName))
}

// ResolveName interprets a name that a user typed: @me is the actor, and @name is name.
func (s *Session) ResolveName(typed string) string {
	if typed = strings.TrimSpace(typed); strings.EqualFold(typed, "@me") {
		return s.Actor.Name
	}
	return cmp.Or(strings.TrimPrefix(typed, "@"), typed)
}

// InboxAddress is the address whose inbox the actor reads.
func (s *Session) InboxAddress() string {
	return cmp.Or(strings.TrimSpace(s.Env.Get("KATA_INBOX_USER")), s.Actor.Address())
}

// WorktreeID identifies this worktree without publishing its path. It is empty for an explicit actor.
func (s *Session) WorktreeID() string {
	if s.Actor.IsExplicit() {
		return ""
	}
	host, _ := os.Hostname()
	return issue.Fingerprint(host, s.Store.GitDir())[:12]
}

// GetCaller returns the actor, with the issue and attempt that KATA_REF and KATA_ATTEMPT name.
func (s *Snapshot) GetCaller() workflow.Caller {
	caller := workflow.Caller{Name: s.Actor.Name, Worktree: s.WorktreeID()}
	caller.IsLaunched = s.Env.Get("KATA_ATTEMPT") != "" || s.Env.Get("KATA_ROLE") != ""
	if ref := s.Env.Get("KATA_REF"); ref != "" {
		if tracked, err := s.Resolve(ref); err == nil {
			caller.Issue = tracked.UID
			caller.Attempt, _ = events.ParseUID(s.Env.Get("KATA_ATTEMPT"))
		}
	}
	return caller
}

// ActorHolds reports whether the actor owns the issue. Agents share a login, so an actor
// that is not explicit also needs the claim's worktree, or a KATA_REF that names the issue.
func (s *Snapshot) ActorHolds(is *issue.Issue) bool {
	holder := is.Holder(s.At)
	if holder == "" || s.Actor.IsExplicit() {
		return holder == s.Actor.Name
	}
	caller, worktree := s.GetCaller(), is.Claim().Worktree
	return caller.Issue == is.UID || holder == caller.Name && (worktree == "" || worktree == caller.Worktree)
}
