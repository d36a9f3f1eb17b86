package github

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/redaction"
)

// maxListingAge is how old a listed issue may be when it is overwritten. An update has no precondition on GitHub.
const maxListingAge = 10 * time.Second

// reconcileIssue merges one issue and its comments in both directions.
func (r *run) reconcileIssue(ctx context.Context, m *mirror) error {
	defer m.flushLink(r.getNow())
	fields := m.listIssueFields()
	for _, field := range fields {
		m.resolveEchoConflict(field, r.getNow())
	}
	if slices.ContainsFunc(fields, func(field events.Field) bool { return r.needsRemoteValue(m, field) }) && (m.remote == nil || time.Since(r.listedAt) > maxListingAge) {
		remote, err := callAPI[*remoteIssue](ctx, r.client, http.MethodGet, formatIssuePath(m.link.Number), nil)
		if isGone(err) {
			r.warnAbout(m, "was deleted or transferred on GitHub, so its changes stay on the board")
			return nil
		}
		if m.remote = remote; err != nil {
			return err
		}
	}
	if m.remote != nil {
		if err := r.reconcileFields(ctx, m); err != nil {
			return err
		}
	}
	return r.reconcileComments(ctx, m)
}

// getLocalValue returns the board's value as GitHub may see it. isHidden marks a link to an issue that is not on GitHub.
func (r *run) getLocalValue(m *mirror, field events.Field) (value string, isHidden bool) {
	value = m.getBoardValue(field)
	kind, key := field.Split()
	if kind == events.FieldParent && value != "" && r.getLink(events.UID(value)) == nil || kind == events.FieldBlockedBy && r.getLink(events.UID(key)) == nil {
		return "", true
	}
	return value, false
}

func (m *mirror) getBase(field events.Field) base {
	b, found := m.bases[field]
	if !found {
		b.Value = getDefaultValue(field)
	}
	return b
}

// needsRemoteValue reports whether a field may have to be merged although GitHub has listed no change.
func (r *run) needsRemoteValue(m *mirror, field events.Field) bool {
	local, isHidden := r.getLocalValue(m, field)
	if kind, _ := field.Split(); m.Deleted() || isHidden && kind == events.FieldBlockedBy {
		return false
	}
	b := m.getBase(field)
	_, unsynced := m.splitHeads(field)
	isUnrecorded := len(unsynced) > 0 && !isHidden && b.Local == nil && !m.HasConflict(field)
	return local != b.getLocal() || isUnrecorded || m.hasObsoleteConflict(field) || b.isRedacted() && r.client.isWriter
}

func (r *run) reconcileFields(ctx context.Context, m *mirror) error {
	values, err := r.readRemoteValues(ctx, m)
	if err != nil {
		return err
	}
	fields := m.listIssueFields()
	for _, field := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(fields, field) && !m.hasRedactedField(field) {
			fields = append(fields, field)
		}
	}
	for _, field := range fields {
		kind, key := field.Split()
		switch {
		case kind == events.FieldParent && m.remote.SubIssues == nil && m.remote.ParentURL == "":
		case kind == events.FieldBlockedBy && (m.remote.Dependencies == nil || r.getLink(events.UID(key)) == nil):
		default:
			if err := r.mergeField(ctx, m, field, values[field], m.remote.remotePost); err != nil {
				return err
			}
		}
	}
	return nil
}

// hasRedactedField reports whether a redaction has removed the name of this field, as that of a label.
func (m *mirror) hasRedactedField(field events.Field) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(m.bases)), func(stored events.Field) bool {
		return redaction.IsRedactedFrom(string(stored), string(field))
	})
}

// readRemoteValues returns GitHub's values of an issue's fields. Links to issues that the board lacks are omitted.
func (r *run) readRemoteValues(ctx context.Context, m *mirror) (map[events.Field]string, error) {
	remote := m.remote
	title, _ := decodeText(remote.Title)
	body, _ := decodeText(remote.Body)
	values := map[events.Field]string{
		events.FieldTitle: title, events.FieldBody: body, events.FieldStatus: remote.getStatus(),
		// The base comes first, so that a push that added the new assignee goes on to remove the old one.
		events.FieldOwner: remote.chooseOwner(m.bases[events.FieldOwner].Value, m.Owner),
	}
	for _, label := range remote.Labels {
		if name := issue.NormalizeLabel(label.Name); name != "" {
			values[events.FieldLabel.WithKey(name)] = valuePresent
		}
	}
	if parent := r.findLinked(remote.getParentNumber()); parent != nil {
		values[events.FieldParent] = string(parent.UID)
	}
	if remote.Dependencies == nil || remote.Dependencies.BlockerCount == 0 {
		return values, r.loadErr
	}
	blockers, err := listAll[remoteIssue](ctx, r.client, formatIssuePath(remote.Number)+"/dependencies/blocked_by")
	for _, blocker := range blockers {
		if other := r.findLinked(blocker.Number); other != nil && other.link.ID == int(blocker.ID) {
			values[events.FieldBlockedBy.WithKey(string(other.UID))] = valuePresent
		}
	}
	if err != nil {
		return nil, err
	}
	return values, r.loadErr
}

// mergeField is the three-way merge of one field. post is the issue or the comment that has the remote value.
func (r *run) mergeField(ctx context.Context, m *mirror, field events.Field, remote string, post remotePost) error {
	local, isHidden := r.getLocalValue(m, field)
	b := m.getBase(field)
	_, unsynced := m.splitHeads(field)
	changedLocally, changedRemotely := len(unsynced) > 0 && local != b.getLocal(), remote != b.Value
	if isHidden || m.HasConflict(field) {
		unsynced = nil // They stay unsynced, so that a later value from GitHub does not replace them unreported.
	}
	switch {
	case local == remote && !m.hasObsoleteConflict(field):
		if changedRemotely || b.Local != nil || len(unsynced) > 0 || b.isRedacted() {
			m.recordBase(field, remote, local, unsynced...)
		}
		return nil
	case b.isRedacted() && !changedLocally && !redaction.IsRedactedFrom(b.Value, remote):
		r.warnAbout(m, "was edited on GitHub, where its %s may still have redacted text, so that edit is not pulled; edit it on the board to replace GitHub's", field.Describe())
		return nil
	case b.isRedacted(), changedLocally && (!changedRemotely || m.wasWrittenSinceBase(field, remote)):
		return r.pushField(ctx, m, field, fieldPush{local: local, remote: remote, post: post, writes: unsynced})
	case !changedRemotely && local == b.getLocal() && !m.hasObsoleteConflict(field):
		return nil
	}
	if err := r.pullField(ctx, m, field, remote, post); err != nil || len(m.Heads(field)) < 2 {
		return err
	}
	// Both sides changed the field. The board's rule for conflicts chooses the value that both then have.
	m.refoldHistory()
	if local, _ = r.getLocalValue(m, field); local == remote {
		return nil
	}
	return r.pushField(ctx, m, field, fieldPush{local: local, remote: remote, post: post})
}

// pullField writes GitHub's value. The event replaces only the writes that GitHub has seen, so any other becomes a conflict.
func (r *run) pullField(ctx context.Context, m *mirror, field events.Field, value string, post remotePost) error {
	if (field == events.FieldTitle || field == events.FieldBody) && value != m.getBoardValue(field) {
		if err := r.checkAuthor(ctx, m); err != nil {
			return err
		}
	}
	actor, at := bridgeActor, post.UpdatedAt.Truncate(time.Second).Add(time.Second-time.Millisecond) // GitHub's times are rounded down.
	if field == events.FieldStatus && value != statusOpen && !m.remote.ClosedAt.IsZero() {
		if at = m.remote.ClosedAt; m.remote.ClosedBy.Login != "" {
			actor = m.remote.ClosedBy.Login
		}
	}
	payload := m.newFieldPayload(field, value)
	// The author may have lost write access since posting. An app's comment is already untrusted, unless the bridge posted it.
	if edit, isComment := payload.(*events.CommentEdited); isComment && post.User.Type != "Bot" {
		isTrusted, err := r.client.isTrusted(ctx, post)
		if edit.Untrusted = !isTrusted; err != nil {
			return err
		}
	}
	e := m.NewEvent(payload, actor, min(events.TimeOf(at), r.getNow()))
	e.Replaces = slices.DeleteFunc(e.Replaces, func(uid events.UID) bool { return uid != m.Fold.Created && !m.synced[fieldWrite{field, uid}] })
	m.addEvent(e)
	m.recordBase(field, value, value, e.UID)
	r.addChange(m, Pulled, field)
	return nil
}

// checkAuthor marks the title and body as untrusted if the issue's author lacks write access.
// The REST API does not say who edited a body, so each edit is attributed to the author.
func (r *run) checkAuthor(ctx context.Context, m *mirror) error {
	if m.remote.User.Type == "Bot" && m.isFromBoard() {
		return nil // The bridge published it with an app's token.
	}
	isTrusted, err := r.client.isTrusted(ctx, m.remote.remotePost)
	if err == nil && !isTrusted {
		m.link.Untrusted = m.remote.User.getName()
	}
	return err
}
