package output

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/view"
)

// Signatures is the result of audit signatures.
type Signatures struct {
	// Good and Failed count events.
	Good   int `json:"good"`
	Failed int `json:"failed"`
	// Keys are those with a good signature, in order of first use.
	Keys      []signingKeyJSON      `json:"keys"`
	Events    []signedEventJSON     `json:"events"`
	Tampering []commitSignatureJSON `json:"tampering"`

	// limit is the maximum row count of text output; 0 is unlimited.
	limit int
}

type signingKeyJSON struct {
	Key    string `json:"key"`
	Signer string `json:"signer"`
	Events int    `json:"event_count"`
}

type commitSignatureJSON struct {
	Commit gitstore.ID          `json:"commit"`
	Status view.SignatureStatus `json:"status"`
	Key    string               `json:"key,omitempty"`
	Signer string               `json:"signer,omitempty"`
}

type signedEventJSON struct {
	EventUID events.UID  `json:"event_uid"`
	Type     events.Type `json:"type"`
	Issue    string      `json:"issue"`
	Actor    string      `json:"actor"`
	Time     events.Time `json:"time"`
	commitSignatureJSON
}

// NewSignatures makes the result of audit signatures.
func NewSignatures(audit view.SignatureAudit, limit int) *Signatures {
	s := &Signatures{limit: limit, Keys: []signingKeyJSON{}}
	s.Tampering = api.MapSlice(audit.Tampering, func(c view.CommitSignature) commitSignatureJSON { return commitSignatureJSON(c) })
	s.Events = api.MapSlice(audit.Events, func(e view.SignedEvent) signedEventJSON {
		return signedEventJSON{e.UID, e.Type, e.ShortID, e.Actor, e.At, commitSignatureJSON(e.CommitSignature)}
	})
	for _, e := range audit.Events {
		if e.Status != view.SignatureGood {
			s.Failed++
			continue
		}
		i := slices.IndexFunc(s.Keys, func(k signingKeyJSON) bool { return k.Key == e.Key })
		if i < 0 {
			i, s.Keys = len(s.Keys), append(s.Keys, signingKeyJSON{Key: e.Key, Signer: e.Signer})
		}
		s.Keys[i].Events++
		s.Good++
	}
	return s
}

// selectRows returns the latest events within the limit, preferring those that failed, and the count of the others.
func (s *Signatures) selectRows() (rows []signedEventJSON, omittedCount int) {
	if rows = s.Events; s.limit > 0 && len(rows) > s.limit && s.Failed > 0 {
		rows = slices.DeleteFunc(slices.Clone(rows), func(e signedEventJSON) bool { return e.Status == view.SignatureGood })
	}
	if s.limit > 0 {
		rows = rows[max(len(rows)-s.limit, 0):]
	}
	return rows, len(s.Events) - len(rows)
}

func (s *Signatures) writeNotes(t *Text, omittedCount int) {
	if omittedCount > 0 {
		t.More("left out: " + present.FormatCount(omittedCount, "event") + "; add --limit 0 for all")
	}
	if slices.ContainsFunc(s.Events, func(e signedEventJSON) bool {
		return e.Status == view.SignatureUnverifiable || e.Status == view.SignatureUntrusted
	}) {
		t.Notef("to accept an SSH key, list it in the file that git config gpg.ssh.allowedSignersFile names; to accept a GPG key, import and trust it")
	}
}

// Agent implements Result.
func (s *Signatures) Agent(t *Text) {
	rows, omittedCount := s.selectRows()
	t.OK("audit", Int("good", s.Good), Int("failed", s.Failed), Int("tampering", len(s.Tampering)))
	for _, e := range rows {
		t.Row(KV("issue", e.Issue), KV("type", string(e.Type)), KV("actor", e.Actor), KV("status", string(e.Status)),
			Opt("key", e.Key), Opt("signer", e.Signer), KV("commit", string(e.Commit)))
	}
	for _, c := range s.Tampering {
		t.Row(KV("tampering", string(c.Commit)), KV("status", string(c.Status)))
	}
	s.writeNotes(t, omittedCount)
}

// Human implements Result.
func (s *Signatures) Human(t *Text) {
	rows, omittedCount := s.selectRows()
	t.Table("", 6, api.MapSlice(rows, func(e signedEventJSON) []Span {
		status := Yellow.Of(string(e.Status))
		if e.Status == view.SignatureGood {
			status = Plain.Of(string(e.Status))
		}
		return []Span{
			Faint.Of(e.Time.UTC().Local().Format(time.DateTime)), Cyan.Of(e.Issue), Plain.Of(e.Type.ShortName()), Plain.Of(e.Actor),
			Faint.Of(fmt.Sprintf("%.8s", e.Commit)), status, Plain.Of(cmp.Or(e.Signer, e.Key)),
		}
	}))
	s.writeNotes(t, omittedCount)
	for _, k := range s.Keys {
		t.Linef("%s signed by %s with %s", present.FormatCount(k.Events, "event"), k.Signer, k.Key)
	}
	for _, c := range s.Tampering {
		t.Line(Yellow.Of("! "+string(c.Status)+":"), Plain.Of("commit "+string(c.Commit)+" removes an event, or changes an issue without one"))
	}
}
