package workflow

import (
	"cmp"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// Ask returns the events of a question. It gives no steps for a question that is unanswered, nor,
// for a caller who will wait, for its own question whose answer it has not read.
// Empty text refers to that question.
func (g *Phases) Ask(is *issue.Issue, c Caller, text string, waits bool) (Steps, error) {
	same := is.Work.FindQuestion(c.Name, text)
	switch {
	case same != nil && (!same.Answered || waits):
		return nil, nil
	case text == "":
		return nil, newConflictError("no_question", "%s has no question to wait on; ask one with -m TEXT", is.Name())
	case is.Work.Asking():
		return nil, newConflictError("question_open", "%s already has an open question: %s; wait for its answer first, with: kata ask %s --wait",
			is.Name(), is.Work.Question.Excerpt, is.ShortID)
	}
	if err := checkOpen(is); err != nil {
		return nil, err
	}
	p := &events.Asked{To: is.Author, Text: text}
	if above := g.ListAncestors(is); len(above) > 0 {
		p.To = cmp.Or(above[0].Holder(g.now), above[0].Author)
	}
	values := newAttentionValues(issue.NeedsHuman, text)
	values[issue.NotificationKey(p.To)] = issue.NewQuestionNotification(c.Name, issue.Excerpt(text)).Value()
	steps, err := Steps{}.addEvent(is, p).addImpliedMetadata(is, values)
	if raised, ok := steps[len(steps)-1].Payload.(*events.MetadataUpdated); ok {
		p.Raised = raised.Diff
	}
	return steps, err
}

// Answer returns the events that answer the open question. If question is set, it must be that one.
func Answer(is *issue.Issue, question events.UID, text string) (Steps, error) {
	q := is.Work.Question
	if !is.Work.Asking() || question != "" && question != q.ID {
		return nil, newConflictError("no_question", "%s has no such question open; see what was asked and answered with: kata brief %s", is.Name(), is.ShortID)
	}
	// Later writes are preserved, and the attention level and message are reverted together or not at all.
	isUnchanged := func(key string) bool {
		change, raised := q.Raised[key]
		return !raised || is.Metadata[key] == change.To
	}
	pair := isUnchanged(issue.AttentionKey) && isUnchanged(issue.AttentionMessageKey)
	values := map[string]events.Value{}
	for key, change := range q.Raised {
		if isUnchanged(key) && (pair || key != issue.AttentionKey && key != issue.AttentionMessageKey) {
			values[key] = change.From
		}
	}
	// A question that was queued behind this one calls for attention in its turn.
	if next := is.Work.NextQuestion(); next != nil {
		for key, change := range next.Raised {
			if _, reverted := values[key]; reverted {
				values[key] = change.To
			}
		}
	}
	return Steps{}.addEvent(is, &events.Answered{Question: q.ID, Text: text}).addImpliedMetadata(is, values)
}
