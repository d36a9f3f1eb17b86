package output

import (
	"fmt"
	"slices"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/brief"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/storage"
)

// Applied is the result of plan apply.
type Applied struct {
	Root    string            `json:"root"`
	Tasks   map[string]string `json:"tasks"`
	Changed bool              `json:"changed"`
	Added   []string          `json:"added"`
	Updated []string          `json:"updated"`
	Cycle   int               `json:"cycle"`
	// Held is set where the cycle is past the plan's limit.
	Held bool `json:"held,omitempty"`
	Dry  bool `json:"dry_run,omitempty"`

	root storage.Item
}

// NewApplied makes the result of plan apply. After a dry run, Added and Updated say what would be.
func NewApplied(a ops.Applied, dry bool) *Applied {
	return &Applied{a.Root.ShortID, a.Tasks, a.Changed && !dry, api.NonNil(a.Added), api.NonNil(a.Updated), a.Cycle, a.Held, dry, a.Root}
}

// maxAppliedTasks is how many tasks the text lists.
const maxAppliedTasks = 50

// visitRows calls visit for each added or updated task, then reports truncation and any hold.
func (a *Applied) visitRows(t *Text, visit func(name, change string)) {
	names := slices.Concat(a.Added, a.Updated)
	for i, name := range names[:min(len(names), maxAppliedTasks)] {
		if i < len(a.Added) {
			visit(name, "added")
		} else {
			visit(name, "updated")
		}
	}
	if len(names) > maxAppliedTasks {
		t.More(fmt.Sprintf("only the first %d tasks are shown; --json has all, and so has kata tree %s --full", maxAppliedTasks, a.Root))
	}
	if a.Held {
		t.Notef("%s; lift the hold with: kata hold %s --clear", a.root.Work.Hold, a.Root)
	}
}

// Agent implements Result.
func (a *Applied) Agent(t *Text) {
	t.OK("plan apply", Word(a.Root), Bool("changed", a.Changed), Int("added", len(a.Added)), Int("updated", len(a.Updated)),
		Int("cycle", a.Cycle), Flag("held", a.Held), Flag("dry_run", a.Dry))
	a.visitRows(t, func(name, change string) { t.Row(KV("issue", a.Tasks[name]), KV("name", name), KV("change", change)) })
}

// Human implements Result.
func (a *Applied) Human(t *Text) {
	if t.Quiet {
		t.Line(Plain.Of(a.Root))
		return
	}
	outcome := Green.Of(fmt.Sprintf("%s added, %d updated", present.FormatCount(len(a.Added), "task"), len(a.Updated)))
	if a.Dry {
		outcome.Text += ", if this were not a dry run"
	} else if !a.Changed {
		outcome = Faint.Of("unchanged")
	}
	t.Line(Cyan.Of(a.Root), Plain.Of(truncateToWidth(a.root.Title, maxCellWidth)), outcome)
	var rows [][]Span
	a.visitRows(t, func(name, change string) {
		rows = append(rows, []Span{Cyan.Of(a.Tasks[name]), Plain.Of(name), Faint.Of(change)})
	})
	t.Table("  ", 1, rows)
}

// Brief is the result of brief.
type Brief struct {
	Issue api.Issue `json:"issue"`
	Text  string    `json:"brief"`
}

// NewBrief makes the result of brief.
func NewBrief(b brief.Brief) *Brief { return &Brief{api.NewIssue(b.Item), b.Text} }

// Agent implements Result.
func (b *Brief) Agent(t *Text) {
	t.OK("brief", Word(b.Issue.ShortID))
	b.Human(t)
}

// Human implements Result.
func (b *Brief) Human(t *Text) { t.Block("", b.Text) }
