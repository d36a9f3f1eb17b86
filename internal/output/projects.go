package output

import (
	"fmt"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/view"
)

// Projects is the result of projects list.
type Projects struct {
	Projects []projectSummaryJSON `json:"projects"`
}

type projectSummaryJSON struct {
	Name  string    `json:"name"`
	Root  string    `json:"workspace_root"`
	Stats statsJSON `json:"stats"`
}

type statsJSON struct {
	Open      int `json:"open"`
	Closed    int `json:"closed"`
	Attention int `json:"attention"`
}

// NewProjects makes the result of projects list.
func NewProjects(all []view.ProjectOverview) *Projects {
	return &Projects{api.MapSlice(all, func(p view.ProjectOverview) projectSummaryJSON {
		return projectSummaryJSON{p.Project, p.Root, statsJSON{p.Open, p.Closed, len(p.Alerts) + p.MoreAlerts}}
	})}
}

// Agent implements Result.
func (p *Projects) Agent(t *Text) {
	t.OK("projects", Int("count", len(p.Projects)))
	for _, one := range p.Projects {
		t.Row(KV("project", one.Name), Int("open", one.Stats.Open), Int("closed", one.Stats.Closed), Int("attention", one.Stats.Attention), KV("workspace", one.Root))
	}
}

// Human implements Result.
func (p *Projects) Human(t *Text) {
	t.Table("", 3, api.MapSlice(p.Projects, func(one projectSummaryJSON) []Span {
		var attention Span
		if one.Stats.Attention > 0 {
			attention = Yellow.Of(fmt.Sprintf("%d for attention", one.Stats.Attention))
		}
		return []Span{Cyan.Of(one.Name), Plain.Of(fmt.Sprintf("%d open, %d closed", one.Stats.Open, one.Stats.Closed)), attention, Faint.Of(one.Root)}
	}))
	if len(p.Projects) == 0 {
		t.Notef("no project is recorded; run kata init in each repository")
	}
}
