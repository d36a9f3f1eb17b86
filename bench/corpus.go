package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"
)

// A record is an issue in beads' JSONL, which kata and beadwork also import.
type record struct {
	ID       string    `json:"id"`
	Title    string    `json:"title"`
	Body     string    `json:"description"`
	Status   string    `json:"status"`
	Type     string    `json:"issue_type"`
	Priority int       `json:"priority"`
	Labels   []string  `json:"labels,omitempty"`
	Author   string    `json:"created_by"`
	Created  time.Time `json:"created_at"`
	Updated  time.Time `json:"updated_at"`
	Closed   time.Time `json:"closed_at,omitzero"`
	Links    []link    `json:"dependencies,omitempty"`
	Comments []comment `json:"comments,omitempty"`
}

type link struct {
	From string `json:"issue_id"`
	To   string `json:"depends_on_id"`
	Type string `json:"type"`
}

const (
	idPrefix   = "bench"
	blocksLink = "blocks"
	parentLink = "parent-child"
)

type comment struct {
	Author  string    `json:"author"`
	Text    string    `json:"text"`
	Created time.Time `json:"created_at"`
}

// generateRecords makes the issues of a year: half of them closed, 30% with a blocker,
// and a quarter with comments. Links point to earlier issues.
func generateRecords(w *writer, size int) []record {
	const year = 365 * 24 * time.Hour
	start := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	records := make([]record, size)
	for i := range records {
		created := start.Add(year / time.Duration(size) * time.Duration(i)).Truncate(time.Second)
		r := &records[i]
		*r = record{
			ID: fmt.Sprintf("%s-%d", idPrefix, i+1), Title: w.generateTitle(), Body: w.generateBody(500), Status: "open", Type: "task",
			Priority: w.IntN(5), Author: w.pickOne("agent-a", "agent-b", "reviewer"), Created: created, Updated: created,
			Labels: []string{w.pickOne("bug", "feature", "chore"), fmt.Sprint("area:", w.IntN(20))}[:w.IntN(3)],
		}
		if i > 0 && w.IntN(10) < 3 {
			r.addLink(blocksLink, records[i-1-w.IntN(min(i, 200))])
		}
		if w.IntN(4) == 0 {
			r.addComments(w, 1+w.IntN(3))
		}
		if i%2 == 0 {
			r.Updated = r.Updated.Add(time.Duration(1+w.IntN(500)) * time.Hour)
			r.Status, r.Closed = "closed", r.Updated
		}
	}
	return records
}

func (r *record) addLink(kind string, to record) { r.Links = append(r.Links, link{r.ID, to.ID, kind}) }

func (r *record) addComments(w *writer, comments int) {
	for range comments {
		r.Updated = r.Updated.Add(time.Duration(1+w.IntN(90)) * time.Minute)
		r.Comments = append(r.Comments, comment{w.pickOne("agent-b", "reviewer"), w.generateBody(150), r.Updated})
	}
}

// filterClaimable returns the open issues that can be claimed and closed, oldest first.
func filterClaimable(records []record) (out []record) {
	held := map[string]bool{}
	for _, r := range records {
		for _, l := range r.Links {
			if l.Type == parentLink {
				held[l.To] = true
			} else {
				held[l.From] = true
			}
		}
	}
	for _, r := range records {
		if r.Closed.IsZero() && !held[r.ID] {
			out = append(out, r)
		}
	}
	return out
}

func writeJSONL[T any](path string, values ...T) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	for _, v := range values {
		err = errors.Join(err, json.NewEncoder(out).Encode(v))
	}
	return errors.Join(err, out.Flush(), file.Close())
}
