package issue

import (
	"cmp"
	"slices"

	"github.com/git-kata/kata/internal/events"
)

// Question is the latest question, until its answer is read.
type Question struct {
	ID      events.UID `yaml:"id"`
	Actor   string     `yaml:"actor"`
	To      string     `yaml:"to"`
	Excerpt string     `yaml:"excerpt"`
	// Digest is a fingerprint of the text, which detects a repeated question.
	Digest   string                   `yaml:"digest"`
	Answered bool                     `yaml:"answered,omitempty"`
	Raised   map[string]events.Change `yaml:"raised,omitempty"`
}

// Asking reports whether a question is open.
func (w *Work) Asking() bool { return w.Question != nil && !w.Question.Answered }

// listQuestions lists those that are unanswered or whose answers are unread. The last is Question.
func (w *Work) listQuestions() []Question {
	if w.Question == nil {
		return w.Queued
	}
	return append(slices.Clip(w.Queued), *w.Question)
}

// Unread reports whether a question's answer has yet to be read.
func (w *Work) Unread(question events.UID) bool {
	return slices.ContainsFunc(w.listQuestions(), func(q Question) bool { return q.ID == question })
}

// Awaits reports whether a question has yet to be answered.
func (w *Work) Awaits(question events.UID) bool {
	return slices.ContainsFunc(w.listQuestions(), func(q Question) bool { return q.ID == question && !q.Answered })
}

// NextQuestion is the one that opens when the open one is answered, if there is one.
func (w *Work) NextQuestion() *Question {
	return findLastQuestion(w.Queued, func(q Question) bool { return !q.Answered })
}

func findLastQuestion(list []Question, match func(Question) bool) *Question {
	for i, q := range slices.Backward(list) {
		if match(q) {
			return &list[i]
		}
	}
	return nil
}

// AlarmedByQuestion reports whether the open question raised the level from ok, and level and message are unchanged since.
func (is *Issue) AlarmedByQuestion() bool {
	if !is.Work.Asking() {
		return false
	}
	level, message := is.Work.Question.Raised[AttentionKey], is.Work.Question.Raised[AttentionMessageKey]
	return level.From == events.Text(OK) && is.Metadata[AttentionKey] == level.To && is.Metadata[AttentionMessageKey] == message.To
}

// FindQuestion finds the question that actor refers to with text, or with empty text when waiting.
// The actor's own comes first. Another's matches while unanswered, or if it is the latest and text is empty:
// an answer to one actor does not answer the next that asks the same.
func (w *Work) FindQuestion(actor, text string) *Question {
	digest := Fingerprint(text)
	matching := removeMatching(w.listQuestions(), func(q Question) bool { return text != "" && q.Digest != digest })
	return cmp.Or(
		findLastQuestion(matching, func(q Question) bool { return q.Actor == actor }),
		findLastQuestion(matching, func(q Question) bool { return !q.Answered || text == "" && w.Question != nil && q.ID == w.Question.ID }),
	)
}

// addQuestion opens a question. Those that are unanswered, as from another clone, are queued behind it, and so are other actors' unread answers.
func (w *Work) addQuestion(q Question) {
	queued := removeMatching(w.listQuestions(), func(old Question) bool { return old.Answered && old.Actor == q.Actor })
	if oldest := slices.IndexFunc(queued, func(old Question) bool { return old.Answered }); oldest >= 0 && len(queued) > maxEarlier {
		queued = slices.Delete(queued, oldest, oldest+1)
	}
	w.Queued, w.Question = queued, &q
}

// markAnswered marks a question as answered. If it was the open one, the next unanswered one opens.
func (w *Work) markAnswered(id events.UID) {
	list := slices.Clone(w.listQuestions())
	q := findLastQuestion(list, func(q Question) bool { return q.ID == id })
	if q == nil {
		return
	}
	q.Answered, q.Raised = true, nil
	last := len(list) - 1
	if next := findLastQuestion(list, func(q Question) bool { return !q.Answered }); next != nil {
		*next, list[last] = list[last], *next
	}
	w.Queued, w.Question = list[:last], &list[last]
}

// removeQuestion drops a question whose answer has been read.
func (w *Work) removeQuestion(id events.UID) {
	if w.Question != nil && w.Question.ID == id {
		w.Question = nil
	}
	w.Queued = removeMatching(w.Queued, func(q Question) bool { return q.ID == id })
}
