package hooks

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/hooks/jsonedit"
)

// Repository is where hooks are set up.
type Repository struct {
	// Root is the top of the working tree, and empty in a bare repository.
	Root string
	// GitDir is the git directory that the worktrees share.
	GitDir string
}

func (r Repository) runGit(ctx context.Context, args ...string) (string, error) {
	return coderepo.Git{Dir: r.Root, Env: os.Environ()}.Run(ctx, args...)
}

// getMainRoot returns the main worktree, in which the user has trusted the repository.
func (r Repository) getMainRoot() string {
	if filepath.Base(r.GitDir) == ".git" {
		return filepath.Dir(r.GitDir)
	}
	return r.Root
}

// Request says what to set up.
type Request struct {
	// Attention and Briefing name the harnesses that get the start and end
	// hooks, and those that get the briefing hook.
	Attention, Briefing []string
	// RemoveHooks takes kata's hooks out of every harness's settings instead.
	RemoveHooks bool
	// Guidance keeps the briefing in AGENTS.md and CLAUDE.md.
	Guidance bool
	// MCP lists kata's server in .mcp.json, and in the files of the harnesses that have kata's hooks.
	MCP bool
}

// Empty reports whether nothing is asked for.
func (r Request) Empty() bool {
	return len(r.Attention)+len(r.Briefing) == 0 && !r.RemoveHooks && !r.Guidance && !r.MCP
}

// Action is what happens to a file.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
	Deleted   Action = "deleted"
)

// Change is the outcome for one file.
type Change struct {
	// Path starts at the top of the working tree, and has slashes.
	Path   string
	Action Action
	// Purpose says in a few words what kata keeps in the file.
	Purpose string
	// Harness is set for a harness's settings.
	Harness string

	file file
	data []byte
}

// Setup is the computed result of a Request, not yet written.
type Setup struct {
	Changes []Change
	// Notes are what a person has to know or do for the changes to work.
	Notes []string

	repo Repository
}

// Prepare reads each affected file and computes its new content, so that an error in one aborts the request before any is written.
func Prepare(repo Repository, req Request) (*Setup, error) {
	s := &Setup{repo: repo}
	if req.Empty() {
		return s, nil
	}
	if repo.Root == "" {
		return nil, failure.Validation.New("a bare repository has no working tree for an agent's settings; run this in one of its worktrees")
	}
	roles, err := req.getRolesByHarness()
	if err != nil {
		return nil, err
	}
	for _, h := range Harnesses() {
		if req.RemoveHooks {
			if err = s.uninstallHooks(h); h.servers != nil {
				h.servers.removeServer(s, h.Name)
			}
		} else if len(roles[h.Name]) > 0 {
			err = s.installHooks(h, roles[h.Name])
		}
		if err != nil {
			return nil, err
		}
	}
	if req.RemoveHooks {
		s.removeCodexText(codexLoginShellLine+"\n", "login shell setting removed")
	}
	if req.RemoveHooks && len(s.Changes) == 0 {
		s.Notes = append(s.Notes, "No harness has kata's hooks here.")
	}
	if req.Guidance {
		if err := s.addGuidance(); err != nil {
			return nil, err
		}
	}
	if req.MCP {
		if err := s.addServers(roles); err != nil {
			return nil, err
		}
	}
	if _, err := exec.LookPath("kata"); err != nil && !req.RemoveHooks {
		s.Notes = append(s.Notes, "Agents and their hooks call kata by name, and it is not on PATH: add its directory.")
	}
	return s, nil
}

// getRolesByHarness returns the hooks that are asked for, by harness.
func (r Request) getRolesByHarness() (map[string][]Role, error) {
	roles := map[string][]Role{}
	for i, name := range slices.Concat(r.Attention, r.Briefing) {
		h, err := Lookup(name)
		if err != nil {
			return nil, err
		}
		if i < len(r.Attention) {
			roles[h.Name] = append(roles[h.Name], Start, End)
		} else {
			roles[h.Name] = append(roles[h.Name], Brief)
		}
	}
	return roles, nil
}

// readFile returns a file with the content that the changes staged so far give it.
func (s *Setup) readFile(name string) (file, error) {
	f, err := readFile(s.repo.Root, name)
	if i := s.findChange(name); i >= 0 {
		f.data = s.Changes[i].data
	}
	return f, err
}

func (s *Setup) readSettings(name string, dialect jsonedit.Dialect) (file, *jsonedit.Document, error) {
	f, err := s.readFile(name)
	if err != nil {
		return f, nil, err
	}
	doc, err := f.parseSettings(dialect)
	return f, doc, err
}

func (s *Setup) findChange(name string) int {
	return slices.IndexFunc(s.Changes, func(c Change) bool { return c.Path == name })
}

// stageChange schedules writing data to f, or deleting f if data is nil. It replaces an earlier change of f.
func (s *Setup) stageChange(f file, data []byte, purpose, harness string) {
	if i := s.findChange(f.name); i >= 0 {
		f, purpose = s.Changes[i].file, s.Changes[i].Purpose+", "+purpose
		s.Changes = slices.Delete(s.Changes, i, i+1)
	}
	s.Changes = append(s.Changes, Change{f.name, f.classifyChange(data), purpose, harness, f, data})
}

// Changed reports whether any file is to be written or deleted.
func (s *Setup) Changed() bool {
	return slices.ContainsFunc(s.Changes, func(c Change) bool { return c.Action != Unchanged })
}

// Apply writes each changed file atomically.
func (s *Setup) Apply() error {
	for _, c := range s.Changes {
		var err error
		switch c.Action {
		case Created, Updated:
			err = c.file.writeAtomically(c.data)
		case Deleted:
			err = c.file.removeFile()
		case Unchanged:
		}
		if err != nil {
			return failure.Unavailable.New("cannot write %s: %w; make its directory writable and run this again", c.Path, err)
		}
	}
	return nil
}
