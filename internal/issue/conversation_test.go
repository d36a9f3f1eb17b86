package issue

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/events"
)

// appendText writes p with the mention of "ana" and the reference to secondUID that a transaction would find in its text.
func (h *history) appendText(p events.Payload) events.UID {
	h.now += 1000
	e := h.NewEvent(p, "ben", h.now)
	e.Mentions, e.References = []string{"ana"}, []events.UID{secondUID}
	h.Apply(e)
	h.log = append(h.log, e)
	return e.UID
}

func TestMentionAndReferenceRules(t *testing.T) {
	for _, c := range []struct {
		rule                         string
		act                          func(h *history, comment events.UID)
		mentionCount, referenceCount int
	}{
		{"a close keeps both", func(h *history, _ events.UID) { h.appendEvents("ana", &events.Closed{}) }, 1, 1},
		{"a plain comment clears nothing", func(h *history, _ events.UID) { h.appendEvents("ana", &events.Commented{}) }, 1, 1},
		{"the recipient's reply clears the mention", func(h *history, uid events.UID) { h.appendEvents("Ana", &events.Commented{ReplyTo: uid}) }, 0, 1},
		{"another's reply does not", func(h *history, uid events.UID) { h.appendEvents("cy", &events.Commented{ReplyTo: uid}) }, 1, 1},
		{"a clear removes only the events that it names", func(h *history, uid events.UID) {
			h.appendText(&events.Commented{})
			h.appendEvents("ana", &events.MentionsCleared{To: "ana", Events: []events.UID{uid}})
		}, 1, 2},
		{"an edit replaces the references", func(h *history, uid events.UID) { h.appendEvents("ben", &events.CommentEdited{Comment: uid}) }, 1, 0},
		{"an edit shares its comment's entry", func(h *history, uid events.UID) { h.appendText(&events.CommentEdited{Comment: uid}) }, 1, 1},
		{"a reply on another issue survives an edit", func(h *history, _ events.UID) {
			reply := h.appendEvents("cy", &events.Commented{ReplyTo: firstUID, ReplyIssue: secondUID})
			h.appendEvents("cy", &events.CommentEdited{Comment: reply})
		}, 1, 2},
		{"an inbox keeps the latest five", func(h *history, _ events.UID) {
			for range 7 {
				h.appendText(&events.Updated{Body: new("b")})
			}
		}, 5, 2},
	} {
		h := newHistory(&events.Created{Title: "t"})
		c.act(h, h.appendText(&events.Commented{}))
		isIndexed := slices.Contains(h.Terms(), MentionTerm("ANA")) == (h.GetInboxState("ana") != "") &&
			slices.Contains(h.Terms(), ReferenceTerm(secondUID)) == (c.referenceCount > 0)
		if len(h.ListMentions("ana")) != c.mentionCount || len(h.References) != c.referenceCount || !isIndexed {
			t.Errorf("%s: actual %v and %v", c.rule, h.Mentions, h.References)
		}
	}
}

func TestLinkableText(t *testing.T) {
	is := newHistory(&events.Created{Title: "title", Body: "body"})
	for expected, payload := range map[string]events.Payload{
		"title\n\nnew": &events.Updated{Body: new("new")},
		"a\n\nb":       &events.Created{Title: "a", Body: "b"},
		"question":     &events.Asked{Text: "question"},
		"message":      &events.Closed{Message: "message"},
		"":             newMetadataUpdate("k", "@ana"),
	} {
		if actual, _ := is.GetLinkableText(payload); actual != expected {
			t.Errorf("%s: actual %q, expected %q", payload.Type(), actual, expected)
		}
	}
}

func TestAttachmentsAreSortedAndReplacedByName(t *testing.T) {
	h := newHistory(&events.Created{Title: "t"})
	h.appendEvents("a", &events.Attached{Name: "c"}, &events.Attached{Name: "b", Size: 1}, &events.Attached{Name: "a"},
		&events.Attached{Name: "b", Size: 20 << 10, MediaType: "text/plain; charset=utf-8"}, &events.Detached{Name: "c"})
	if b, err := h.GetAttachment("b"); err != nil || b.Describe() != "20 KiB text/plain" || !b.IsText() {
		t.Errorf("actual %+v, %v", b, err)
	}
	if _, err := h.GetAttachment("c"); !strings.Contains(fmt.Sprint(err), "use a") {
		t.Errorf("actual %v", err)
	}
}

func TestAttachmentNameMustBePlain(t *testing.T) {
	for name, isValid := range map[string]bool{
		"screen shot é.png": true, ".env.example": true, "": false, "..": false, "a/b": false, `a\b`: false, "-rf": false, "a\nb": false, "\x1b[2J": false,
	} {
		if err := CheckAttachment(name, MaxAttachmentSize); (err == nil) != isValid {
			t.Errorf("%q: actual %v", name, err)
		}
	}
}
