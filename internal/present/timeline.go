package present

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// TimelineEntry describes one event, or a run of identical events.
type TimelineEntry struct {
	events.Header
	// Verb is empty for a bookkeeping event, which a timeline omits.
	Verb string
	// Result is one word, such as a handoff's status.
	Result   string
	Text     string
	Evidence []events.Evidence
	// Outside lists the files that a handoff should not have changed.
	Outside []string
	// RepeatCount is the length of the run, such as consecutive lease renewals.
	RepeatCount int
	Edited      bool
	// IsOutput means that Text is a command's output, and not Markdown.
	IsOutput bool
	// Handle is set on a comment. ReplyHandle and ReplyKind are set if it answers another.
	Handle, ReplyHandle string
	ReplyKind           events.ReplyKind
	// Replies has the rest of the thread that a comment starts, oldest first.
	Replies []TimelineEntry
}

// ResultBadge colours Result. A blocked handoff is a failure, unlike a blocked issue.
func (t TimelineEntry) ResultBadge() Badge {
	if t.Result == "blocked" {
		return Badge{t.Result, Red}
	}
	return NewBadge(t.Result)
}

// BuildTimeline returns the latest entries whose text fits in maxBytes, oldest first, and the number of
// events before them. The latest entry is always included. thread supplies the current text of comments.
func BuildTimeline(h view.IssueHistory, thread []boardtree.Comment, maxBytes int) (entries []TimelineEntry, earlierCount int) {
	comments := map[events.UID]boardtree.Comment{}
	for _, c := range thread {
		comments[c.UID] = c
	}
	size, remaining := 0, len(h.Moments)
	for ; remaining > 0; remaining-- {
		entry := describeEvent(h.Moments[remaining-1].Event)
		if c, ok := comments[entry.UID]; ok {
			entry.Actor, entry.Text, entry.Edited = storage.Actor{Name: c.Author, Teammate: c.Teammate}.Address(), c.Body, c.EditedAt != 0
			entry.Handle, entry.ReplyHandle, entry.ReplyKind = c.Handle, c.ReplyHandle, c.ReplyKind
		}
		if size += len(entry.Text); size > maxBytes && len(entries) > 0 {
			break
		}
		switch last := len(entries) - 1; {
		case entry.Verb == "":
		case last >= 0 && entry.isRepeatOf(entries[last]):
			entries[last].RepeatCount++
		default:
			entries = append(entries, entry)
		}
	}
	slices.Reverse(entries)
	return groupThreads(entries), h.Earlier + remaining
}

// groupThreads moves each reply below the first comment of its thread, if that is among the entries.
func groupThreads(entries []TimelineEntry) (grouped []TimelineEntry) {
	rootIndexes := map[string]int{}
	for _, entry := range entries {
		if entry.ReplyHandle != "" {
			entry.Verb = entry.ReplyKind.Describe() + " " + entry.ReplyHandle
		}
		index, isReply := rootIndexes[entry.ReplyHandle]
		if isReply {
			grouped[index].Replies = append(grouped[index].Replies, entry)
		} else {
			index, grouped = len(grouped), append(grouped, entry)
		}
		if entry.Handle != "" {
			rootIndexes[entry.Handle] = index
		}
	}
	return grouped
}

func (t TimelineEntry) isRepeatOf(other TimelineEntry) bool {
	return t.Text == "" && other.Text == "" && t.Verb == other.Verb && t.Result == other.Result && t.Actor == other.Actor
}

func describeEvent(e events.Event) TimelineEntry {
	t := TimelineEntry{Header: e.Header, Verb: toPastTense(SummarizeEvent(e)), RepeatCount: 1}
	switch p := e.Payload.(type) {
	case *events.Created:
		t.Verb = "created the issue"
	case *events.AnswerRead, *events.MentionsCleared:
		t.Verb = ""
	case *events.MetadataUpdated:
		if p.Implied {
			t.Verb = ""
		}
	case *events.Commented:
		t.Verb, t.Text = "commented", p.Body
	case *events.Asked:
		t.Verb, t.Result, t.Text = "asked "+p.To, "question", p.Text
	case *events.Answered:
		t.Verb, t.Result, t.Text = "answered", "answer", p.Text
	case *events.Judged:
		t.Verb, t.Result, t.Text = "gave a verdict", string(p.Result), p.Text
		if t.IsOutput = p.Check != nil; t.IsOutput {
			t.Verb = "ran the check"
		}
	case *events.UsageRecorded:
		t.Verb = "used " + FormatUsage(p.Usage)
	case *events.Retried:
		t.Verb, t.Text = "granted another attempt", p.Text
	case *events.AttemptEnded:
		if t.Text = p.Reason; p.Outcome == events.Lost && t.Text != "" {
			t.Verb, t.Result = "ended the attempt", string(p.Outcome)
		}
	case *events.Closed:
		if t.Text, t.Evidence = p.Message, p.Evidence; t.Text != "" {
			t.Verb, t.Result = "closed it", string(p.Reason)
		}
	case *events.HandedOff:
		t.describeHandoff(p)
	}
	return t
}

func (t *TimelineEntry) describeHandoff(p *events.HandedOff) {
	t.Verb, t.Result, t.Text, t.Outside = "handed off", string(p.Status), p.Text, p.Outside
	if p.Verdict != "" {
		t.Verb, t.Result = "gave a verdict", string(p.Verdict)
	}
	if p.Late {
		t.Verb += ", too late to count"
	}
	if p.Commit != "" {
		t.Evidence = []events.Evidence{{Type: events.EvidenceCommit, Value: p.Commit}}
	}
}

// toPastTense converts an imperative summary, such as "close", to the past tense.
func toPastTense(summary string) string {
	verb, _, _ := strings.Cut(summary, " ")
	switch rest := summary[len(verb):]; verb {
	case "add", "attach", "detach", "record", "assign", "claim", "clear", "edit", "end", "grant", "import", "renew", "reopen", "unassign":
		return verb + "ed" + rest
	case "close", "delete", "overrule", "remove", "restore", "update":
		return verb + "d" + rest
	case "apply":
		return "applied" + rest
	case "hold:":
		return "put it on hold:" + rest
	default:
		return summary
	}
}

// SummarizeEvent describes an event in one line, including the previous value of a metadata key.
func SummarizeEvent(e events.Event) string {
	if p, ok := e.Payload.(*events.MetadataUpdated); ok && len(p.Diff) == 1 {
		for key, c := range p.Diff {
			if c.From != "" && c.From != c.To {
				return fmt.Sprintf("%s: %s -> %s", key, c.From, cmp.Or(c.To.String(), "(unset)"))
			}
		}
	}
	return e.Payload.Summary()
}
