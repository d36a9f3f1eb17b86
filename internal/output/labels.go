package output

import (
	"maps"
	"slices"
	"strconv"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/storage"
)

// Labels is the result of labels.
type Labels struct {
	Labels []labelCount `json:"labels"`
}

type labelCount struct {
	Label string `json:"label"`
	Count int    `json:"count"`
}

// NewLabels makes the result of labels, in the order of their names.
func NewLabels(counts map[string]int) *Labels {
	return &Labels{api.MapSlice(slices.Sorted(maps.Keys(counts)), func(label string) labelCount { return labelCount{label, counts[label]} })}
}

// Agent implements Result.
func (l *Labels) Agent(t *Text) {
	t.OK("labels", Int("count", len(l.Labels)))
	for _, c := range l.Labels {
		t.Row(KV("label", c.Label), Int("count", c.Count))
	}
}

// Human implements Result.
func (l *Labels) Human(t *Text) {
	t.Table("", 0, api.MapSlice(l.Labels, func(c labelCount) []Span { return []Span{Plain.Of(c.Label), Faint.Of(strconv.Itoa(c.Count))} }))
	if len(l.Labels) == 0 {
		t.Notef("no issue has a label")
	}
}

// LabelRename is the result of label rename.
type LabelRename struct {
	Old     string `json:"old"`
	New     string `json:"new"`
	Count   int    `json:"count"`
	Changed bool   `json:"changed"`
}

// NewLabelRename counts the issues that lost the label oldName.
func NewLabelRename(oldName, newName string, o storage.Outcome) *LabelRename {
	r := &LabelRename{Old: oldName, New: newName, Changed: o.Changed()}
	for _, e := range o.Events {
		if _, removed := e.Payload.(*events.Unlabeled); removed {
			r.Count++
		}
	}
	return r
}

// Agent implements Result.
func (r *LabelRename) Agent(t *Text) {
	t.OK("label rename", KV("old", r.Old), KV("new", r.New), Int("count", r.Count), Bool("changed", r.Changed))
}

// Human implements Result.
func (r *LabelRename) Human(t *Text) {
	if !t.Quiet {
		t.Linef("renamed %s to %s on %s", r.Old, r.New, present.FormatCount(r.Count, "issue"))
	}
}
