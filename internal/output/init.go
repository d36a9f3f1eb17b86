package output

import (
	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/hooks"
)

// Init is the result of init.
type Init struct {
	Project   projectJSON `json:"project"`
	Workspace string      `json:"workspace_root"`
	Created   bool        `json:"created"`
	Changed   bool        `json:"changed"`
	setupJSON
}

type projectJSON struct {
	Name string `json:"name"`
}

// NewInit makes the result of init.
func NewInit(result board.Result, root string) *Init {
	return &Init{Project: projectJSON{result.Project}, Workspace: root, Created: result.Created, Changed: result.Changed}
}

// Agent implements Result.
func (i *Init) Agent(t *Text) {
	t.OK("init", KV("project", i.Project.Name), KV("workspace", i.Workspace), Bool("changed", i.Changed))
	i.writeAgent(t)
}

// Human implements Result.
func (i *Init) Human(t *Text) {
	if !t.Quiet && i.Project.Name != "" {
		t.Line(Plain.Of("project"), Cyan.Of(i.Project.Name), Plain.Of("is ready in "+i.Workspace))
	}
	i.writeHuman(t)
}

// setupJSON is what init did for coding agents.
type setupJSON struct {
	Files []fileJSON `json:"files"`
	// Notes are what a person has to know or do for the files to work.
	Notes []string `json:"notes"`
}

type fileJSON struct {
	Path    string       `json:"path"`
	Action  hooks.Action `json:"action"`
	Harness string       `json:"harness,omitempty"`
	purpose string
}

// With adds the files that init wrote for coding agents.
func (i *Init) With(s *hooks.Setup) *Init {
	i.Changed = i.Changed || s.Changed()
	i.Files = api.MapSlice(s.Changes, func(c hooks.Change) fileJSON { return fileJSON{c.Path, c.Action, c.Harness, c.Purpose} })
	i.Notes = api.NonNil(s.Notes)
	return i
}

func (s setupJSON) writeAgent(t *Text) {
	for _, f := range s.Files {
		t.Fields("-", KV("path", f.Path), KV("action", string(f.Action)), Opt("harness", f.Harness))
	}
	s.writeNotes(t)
}

func (s setupJSON) writeHuman(t *Text) {
	if t.Quiet {
		return
	}
	t.Table("  ", 2, api.MapSlice(s.Files, func(f fileJSON) []Span {
		style := Green
		if f.Action == hooks.Unchanged {
			style = Faint
		}
		return []Span{style.Of(string(f.Action)), Plain.Of(f.Path), Faint.Of(f.purpose)}
	}))
	s.writeNotes(t)
}

func (s setupJSON) writeNotes(t *Text) {
	for _, note := range s.Notes {
		t.Notef("%s", note)
	}
}

// Quickstart is the result of quickstart.
type Quickstart struct {
	Text string `json:"quickstart"`
}

// Agent implements Result.
func (q *Quickstart) Agent(t *Text) {
	t.OK("quickstart")
	q.Human(t)
}

// Human implements Result.
func (q *Quickstart) Human(t *Text) { t.Block("", q.Text) }
