package github

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/redaction"
)

// bridgeActor is the actor of the events that GitHub attributes to nobody.
const bridgeActor = "github"

// mirror is an issue of the board with what is known of its counterpart on GitHub.
type mirror struct {
	*issue.Issue
	// history has the stored events in fold order, and then those in added.
	history, added []events.Event
	comments       map[events.UID]issue.Comment

	// link is the zero value if the issue is not linked to this repository. Its Values are those not yet stored.
	link events.GitHubSynced
	// isLinkStored is false until an event has recorded link.
	isLinkStored bool
	// bases has each field's last agreed value, and the event that recorded it.
	bases map[events.Field]base
	// synced has the writes that came from GitHub or have reached it.
	synced map[fieldWrite]bool

	// remote and remoteComments are what this run has fetched. remote may be nil.
	remote         *remoteIssue
	remoteComments []remoteComment
}

type base struct {
	events.SyncedValue
	recordedBy events.UID
}

// getLocal returns the board's value at the time.
func (b base) getLocal() string { return *cmp.Or(b.Local, &b.Value) }

// isRedacted reports whether a redaction has since removed text that GitHub still had.
func (b base) isRedacted() bool { return redaction.CountPlaceholders(b.Value) != b.Placeholders }

type fieldWrite struct {
	field events.Field
	event events.UID
}

// newMirror returns nil if history has no create event.
func newMirror(uid events.UID, history []events.Event, repository string) *mirror {
	m := &mirror{history: history, comments: map[events.UID]issue.Comment{}, bases: map[events.Field]base{}, synced: map[fieldWrite]bool{}}
	if m.Issue, _ = issue.Fold(uid, history); m.Issue == nil {
		return nil
	}
	m.foldComments()
	// Two clones that publish at once make two GitHub issues, of which the first counts.
	for _, e := range history {
		if p, ok := e.Payload.(*events.GitHubSynced); ok && p.Repository == repository && (m.link.Number == 0 || p.Number <= m.link.Number) {
			if p.Unlinked {
				m.setLink(events.GitHubSynced{})
				break
			}
			m.setLink(events.GitHubSynced{Repository: repository, Number: p.Number, ID: p.ID, URL: p.URL})
			m.isLinkStored = true
			for _, value := range p.Values {
				m.setBase(value, e.UID)
			}
		}
	}
	return m
}

func (m *mirror) foldComments() {
	clear(m.comments)
	for _, comment := range issue.FoldComments(m.history) {
		m.comments[comment.UID] = comment
	}
}

// refoldHistory elects the winners among concurrent writes, which addEvent does not.
func (m *mirror) refoldHistory() {
	events.Sort(m.history)
	shortID := m.ShortID
	m.Issue, _ = boardtree.FoldWithConflicts(m.UID, slices.Clone(m.history))
	m.ShortID = shortID
	m.foldComments()
}

func (m *mirror) isLinked() bool { return m.link.Number != 0 }

// setLink discards the bases of a different GitHub issue.
func (m *mirror) setLink(link events.GitHubSynced) {
	if link.Number != m.link.Number {
		clear(m.bases)
		clear(m.synced)
	}
	m.isLinkStored = m.isLinkStored && link.URL == m.link.URL
	m.link = link
}

func (m *mirror) setBase(value events.SyncedValue, recordedBy events.UID) {
	m.bases[value.Field] = base{value, recordedBy}
	for _, uid := range value.Events {
		m.synced[fieldWrite{value.Field, uid}] = true
	}
}

// recordBase stores that GitHub has remote for a field while the board has local, and that writes have reached GitHub.
func (m *mirror) recordBase(field events.Field, remote, local string, writes ...events.UID) {
	value := events.SyncedValue{
		Field: field, Value: remote, Placeholders: redaction.CountPlaceholders(remote), CommentID: m.bases[field].CommentID, Events: writes,
	}
	if local != remote {
		value.Local = &local
	}
	m.setBase(value, m.Fold.Last)
	m.link.Values = append(m.link.Values, value)
}

// getHeads returns the latest writes of a field. A value that was never overwritten has the event that introduced it.
func (m *mirror) getHeads(field events.Field) []events.UID {
	if heads := m.Heads(field); len(heads) > 0 {
		return heads
	}
	if kind, key := field.Split(); kind == events.FieldComment {
		return []events.UID{events.UID(key)}
	}
	for _, e := range m.history {
		if _, isCreate := e.Payload.(*events.Created); isCreate {
			if value, ok := getWrittenValue(e, field); ok && value != getDefaultValue(field) {
				return []events.UID{e.UID}
			}
			break
		}
	}
	return nil
}

// splitHeads separates the heads of a field that GitHub has seen from the others, and omits those of the others that lost a merge.
func (m *mirror) splitHeads(field events.Field) (synced, unsynced []events.UID) {
	for _, head := range m.getHeads(field) {
		if m.synced[fieldWrite{field, head}] {
			synced = append(synced, head)
		} else if !slices.ContainsFunc(m.Conflicts, func(c events.Conflict) bool { return c.Field == field && c.Loser == head }) {
			unsynced = append(unsynced, head)
		}
	}
	return synced, unsynced
}

// hasObsoleteConflict reports a conflict between values that GitHub had one after another, as when two clones pull at different times.
func (m *mirror) hasObsoleteConflict(field events.Field) bool {
	synced, _ := m.splitHeads(field)
	return m.HasConflict(field) && len(synced) == len(m.getHeads(field))
}

// wasWrittenSinceBase reports whether the board has given a field this value after its base was recorded.
// Then a value on GitHub is the board's own, from a push that was not recorded.
func (m *mirror) wasWrittenSinceBase(field events.Field, value string) bool {
	return slices.ContainsFunc(m.history, func(e events.Event) bool {
		written, ok := getWrittenValue(e, field)
		return ok && written == value && e.UID > m.bases[field].recordedBy && !m.synced[fieldWrite{field, e.UID}]
	})
}

// resolveEchoConflict ends a conflict between a local edit and another clone's pull of the value that this edit replaced.
func (m *mirror) resolveEchoConflict(field events.Field, now events.Time) {
	if !m.HasConflict(field) {
		return
	}
	heads := m.Heads(field)
	superseded := map[string]bool{}
	for _, e := range m.history {
		if value, ok := getWrittenValue(e, field); ok && !slices.Contains(heads, e.UID) && m.synced[fieldWrite{field, e.UID}] {
			superseded[value] = true
		}
	}
	var remaining []events.Event
	for _, e := range m.history {
		if value, _ := getWrittenValue(e, field); slices.Contains(heads, e.UID) && (!superseded[value] || !m.synced[fieldWrite{field, e.UID}]) {
			remaining = append(remaining, e)
		}
	}
	if len(remaining) == 1 && !m.synced[fieldWrite{field, remaining[0].UID}] {
		if payload := m.NewFieldWrite(field, remaining[0].Payload); payload != nil {
			m.addEvent(m.NewEvent(payload, remaining[0].Actor, now))
		}
	}
}

func (m *mirror) addEvent(e events.Event) {
	last := max(m.Fold.Last, e.UID) // A comment's uid has the time at which it was posted.
	m.Apply(e)
	m.Fold.Last = last
	m.history, m.added = append(m.history, e), append(m.added, e)
	switch p := e.Payload.(type) {
	case *events.Commented:
		m.comments[e.UID] = issue.NewComment(e.Header, p)
	case *events.CommentEdited:
		comment := m.comments[p.Comment]
		comment.Body = p.Body
		comment.Untrusted = comment.Untrusted || p.Untrusted
		if m.comments[p.Comment] = comment; p.DuplicateOf != "" {
			delete(m.comments, p.Comment)
		}
	}
}

// maxSyncedEventSize keeps the values of one event well below the limit of a file.
const maxSyncedEventSize = 1 << 20

// flushLink adds the events that store the link and the values recorded so far.
func (m *mirror) flushLink(now events.Time) {
	for values := m.link.Values; m.isLinked() && (!m.isLinkStored || len(values) > 0); m.isLinkStored = true {
		payload, count := m.link, 0
		for size := 0; count < len(values) && size < maxSyncedEventSize; count++ {
			size += len(values[count].Value) + len(*cmp.Or(values[count].Local, new(string))) + 200
		}
		payload.Values, values = values[:count], values[count:]
		e := m.NewEvent(&payload, bridgeActor, now)
		e.At = m.UpdatedAt // Bookkeeping is no update of the issue.
		m.addEvent(e)
		m.link.Values, m.link.Untrusted = nil, ""
	}
}

// adoptImport takes the version of the issue that kata import stored as the first base.
func (m *mirror) adoptImport(project func(*mirror, events.Field) string) {
	imported := map[events.UID]bool{}
	for _, e := range m.history {
		if p, ok := e.Payload.(*events.Imported); ok {
			for _, uid := range p.Events {
				imported[uid] = true
			}
		}
	}
	original := newMirror(m.UID, slices.DeleteFunc(slices.Clone(m.history), func(e events.Event) bool { return !imported[e.UID] }), "")
	if original == nil {
		return
	}
	for _, field := range original.listIssueFields() {
		if heads := original.getHeads(field); len(heads) > 0 {
			value := project(original, field)
			m.recordBase(field, value, value, heads...)
		}
	}
}

// isImportedComment reports whether kata import added a comment. Its time is GitHub's, in whole seconds.
func (m *mirror) isImportedComment(comment issue.Comment) bool {
	return comment.At%1000 == 0 && slices.ContainsFunc(m.history, func(e events.Event) bool {
		_, isImport := e.Payload.(*events.Imported)
		return isImport && e.UID > comment.UID
	})
}

// deriveIssueUID is the same in every clone, and is the uid that kata import gives the issue.
func deriveIssueUID(remote *remoteIssue) events.UID {
	created := events.TimeOf(remote.CreatedAt) / 1000 * 1000
	return events.DeriveUIDAt(created, "import", "github", "gh-"+strconv.Itoa(remote.Number), strconv.FormatInt(int64(created), 10))
}

// loadMirror returns nil if the tree has no such issue.
func loadMirror(tree *boardtree.Tree, uid events.UID, repository string) (*mirror, error) {
	history, _, err := tree.Events(uid)
	return newMirror(uid, history, repository), err
}
