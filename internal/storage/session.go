// Package storage reads the board at one commit (Snapshot), records changes to it
// (Transaction), and builds every commit on the board's ref (Session.BuildCommit).
package storage

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
)

// Session is one actor's access to a repository. Copies share the store.
type Session struct {
	Store *gitstore.Store
	Actor Actor
	Env   Env
	// Clock returns the current time.
	Clock func() time.Time
	// OnWarning receives messages that are not part of a result. They may contain users' text. It may be nil.
	OnWarning func(string)
	// FindCommitIssues, if set, returns the issues that the message of a commit of the code names.
	FindCommitIssues func(s *Snapshot, id string) ([]*issue.Issue, error)
	// FindProjectRoots, if set, returns the repositories on this machine whose board has this name.
	FindProjectRoots func(name string) ([]string, error)
	// warned holds the keys that WarnOnce has seen.
	warned *sync.Map
}

// OpenSession opens the repository that contains directory. The caller sets Actor.
func OpenSession(directory string, env Env) (Session, error) {
	store, err := gitstore.Open(cmp.Or(directory, "."), env)
	return Session{Store: store, Env: env, Clock: time.Now, warned: new(sync.Map)}, err
}

// Now is the session's clock as an event time.
func (s *Session) Now() events.Time { return events.TimeOf(s.Clock()) }

// Warnf formats a message for OnWarning.
func (s *Session) Warnf(format string, args ...any) {
	if s.OnWarning != nil {
		s.OnWarning(fmt.Sprintf(format, args...))
	}
}

// WarnOnce emits the result of formatMessage only on the first call with this key.
func (s *Session) WarnOnce(key string, formatMessage func() string) {
	if _, seen := s.warned.LoadOrStore(key, true); !seen {
		s.Warnf("%s", formatMessage())
	}
}

// WarnProblems reports files that could not be read and were skipped.
func (s *Session) WarnProblems(problems []boardtree.Problem) {
	const maxReported = 3
	for _, problem := range problems[:min(len(problems), maxReported)] {
		s.Warnf("%v", &problem)
	}
	if len(problems) > maxReported {
		s.Warnf("%d more files cannot be read; kata doctor lists them", len(problems)-maxReported)
	}
}

// RootDirectory identifies the repository: its main working tree, else its git directory.
func (s *Session) RootDirectory() string {
	if directory, name := filepath.Split(s.Store.CommonDir()); strings.HasPrefix(name, ".") {
		return filepath.Clean(directory)
	}
	return s.Store.CommonDir()
}

// Env is an environment in the form of os.Environ.
type Env []string

// Get returns a variable's value, or "".
func (env Env) Get(name string) (value string) {
	for _, entry := range env {
		if k, v, _ := strings.Cut(entry, "="); k == name {
			value = v
		}
	}
	return value
}

// WithoutRepository removes the variables that select a git repository, so that another can be opened.
func (env Env) WithoutRepository() Env {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_COMMON_DIR" || name == "GIT_INDEX_FILE"
	})
}
