package github

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// reconcileComments merges the listed comments, and then those that changed only on the board. It deletes nothing on the board.
func (r *run) reconcileComments(ctx context.Context, m *mirror) error {
	if err := r.listMissingComments(ctx, m); err != nil {
		return err
	}
	outdated := m.mergeCommentCopies(r.getNow())
	byID, merged := map[int64]events.UID{}, map[events.UID]bool{}
	for _, uid := range slices.Sorted(maps.Keys(m.comments)) {
		byID[int64(m.bases[getCommentField(uid)].CommentID)] = uid
		m.resolveEchoConflict(getCommentField(uid), r.getNow())
	}
	for _, remote := range m.remoteComments {
		uid, err := byID[remote.ID], error(nil)
		if uid == "" {
			uid, err = r.identifyComment(ctx, m, remote)
		}
		if merged[uid] = true; err == nil && uid != "" {
			err = r.mergeComment(ctx, m, uid, remote.remotePost)
		}
		if err != nil {
			return err
		}
	}
	for _, uid := range slices.Sorted(maps.Keys(m.comments)) {
		if field := getCommentField(uid); merged[uid] || !outdated[uid] && !r.needsRemoteValue(m, field) {
			continue
		}
		if err := r.reconcileLocalComment(ctx, m, m.comments[uid]); err != nil {
			return err
		}
	}
	return nil
}

// listMissingComments reads an issue's own list if GitHub counts more comments than are known. The repository's
// list omits those past its page limit, and the old comments of an issue that was transferred to it.
func (r *run) listMissingComments(ctx context.Context, m *mirror) error {
	knownIDs := map[int64]bool{}
	for _, b := range m.bases {
		knownIDs[int64(b.CommentID)] = true
	}
	for _, remote := range m.remoteComments {
		knownIDs[remote.ID] = true
	}
	if delete(knownIDs, 0); m.remote == nil || m.remote.CommentCount <= len(knownIDs) {
		return nil
	}
	comments, err := listAll[remoteComment](ctx, r.client, formatIssuePath(m.link.Number)+"/comments")
	if m.remoteComments = comments; isGone(err) {
		return nil
	}
	return err
}

// mergeCommentCopies leaves one of the board's comments for each of GitHub's, and returns those that absorbed a copy.
// A clone pulls a copy if it lacks the original, and the marker was removed or the original is from an import.
func (m *mirror) mergeCommentCopies(now events.Time) (originals map[events.UID]bool) {
	originals = map[events.UID]bool{}
	uidsByID := map[int][]events.UID{}
	for _, uid := range slices.Sorted(maps.Keys(m.comments)) {
		id := m.bases[getCommentField(uid)].CommentID
		uidsByID[id] = append(uidsByID[id], uid)
	}
	for _, uid := range slices.Sorted(maps.Keys(m.comments)) {
		pulled, b := m.comments[uid], m.bases[getCommentField(uid)]
		remote := remoteComment{ID: int64(b.CommentID), CreatedAt: time.UnixMilli(int64(pulled.At)), User: remoteUser{Login: pulled.Author}}
		if len(uidsByID[b.CommentID]) < 2 && len(uidsByID[0]) == 0 || b.CommentID == 0 || uid != m.deriveCommentUID(remote) {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(uidsByID[b.CommentID]), func(other events.UID) bool { return other == uid })
		original := cmp.Or(others...)
		if original == "" {
			if original = m.findImportedComment(remote, b.Value); original == "" {
				continue
			}
			m.adoptComment(original, remote.ID, !pulled.Untrusted, now)
		}
		if pulled.Body != b.getLocal() { // The copy has an edit that GitHub lacks.
			m.addEvent(m.NewEvent(&events.CommentEdited{Comment: original, Body: pulled.Body}, bridgeActor, now))
		}
		// The uid is the same in every clone, so the fold counts the removal once.
		e := m.NewEvent(&events.CommentEdited{Comment: uid, Body: pulled.Body, DuplicateOf: original}, bridgeActor, pulled.At)
		e.UID = events.DeriveUIDAt(uid.Time()+1, string(uid), "github duplicate")
		m.addEvent(e)
		originals[original] = true
	}
	return originals
}

// adoptComment links a comment that GitHub has without a marker, and takes its first text as the base.
func (m *mirror) adoptComment(uid events.UID, id int64, isTrusted bool, now events.Time) {
	field, comment := getCommentField(uid), m.comments[uid]
	original, _ := getWrittenValue(m.findEvent(uid), field)
	writes := []events.UID{uid}
	if !isTrusted && !comment.Untrusted {
		e := m.NewEvent(&events.CommentEdited{Comment: uid, Body: comment.Body, Untrusted: true}, bridgeActor, now)
		if m.addEvent(e); comment.Body == original {
			writes = append(writes, e.UID)
		}
	}
	m.linkComment(uid, id)
	m.recordBase(field, original, original, writes...)
}

// findUnsentComment returns the board's comment that has the text of an edited comment, and no recorded push.
// Another clone, or a run that lost the response, has posted it, and the edit has removed its marker.
func (m *mirror) findUnsentComment(remote remoteComment, text string) events.UID {
	if !remote.UpdatedAt.After(remote.CreatedAt) {
		return ""
	}
	for _, e := range m.history {
		comment, isComment := m.comments[e.UID]
		if isComment && m.bases[getCommentField(e.UID)].CommentID == 0 && comment.At/1000 <= events.TimeOf(remote.CreatedAt)/1000 &&
			!m.isImportedComment(comment) && strings.TrimSpace(comment.Body) == strings.TrimSpace(text) {
			return e.UID
		}
	}
	return ""
}

func (r *run) mergeComment(ctx context.Context, m *mirror, uid events.UID, post remotePost) error {
	text, _ := decodeText(post.Body)
	return r.mergeField(ctx, m, getCommentField(uid), text, post)
}

func (r *run) reconcileLocalComment(ctx context.Context, m *mirror, comment issue.Comment) error {
	field := getCommentField(comment.UID)
	if id := m.bases[field].CommentID; id != 0 {
		remote, err := callAPI[remoteComment](ctx, r.client, http.MethodGet, formatCommentPath(int64(id)), nil)
		if isGone(err) {
			m.recordBase(field, comment.Body, comment.Body, m.getHeads(field)...)
			return nil
		}
		if err != nil {
			return err
		}
		return r.mergeComment(ctx, m, comment.UID, remote.remotePost)
	}
	if !r.canPush(m) || m.isImportedComment(comment) { // An imported comment that GitHub lacks was deleted there.
		return nil
	}
	body := encodeText(comment.Body, "") + marker{comment.UID, comment.Author}.String()
	created, err := remoteComment{remotePost: remotePost{Body: body}}, checkLength(body)
	if err == nil && !r.IsDryRun {
		created, err = callAPI[remoteComment](ctx, r.client, http.MethodPost, formatIssuePath(m.link.Number)+"/comments", issuePatch{Body: &body})
	}
	if rejected := asRejection(err); rejected != nil {
		r.warnAbout(m, "has a %s that is not sent to GitHub: %s", field.Describe(), rejected.reason)
		m.recordBase(field, "", comment.Body)
		return nil
	}
	if err == nil {
		text, _ := decodeText(created.Body)
		m.linkComment(comment.UID, created.ID)
		m.recordBase(field, text, comment.Body, m.getHeads(field)...)
		r.addChange(m, Pushed, field)
	}
	return err
}

// linkComment sets the id that the next recordBase stores.
func (m *mirror) linkComment(uid events.UID, id int64) {
	b := m.bases[getCommentField(uid)]
	b.CommentID = int(id)
	m.bases[getCommentField(uid)] = b
}

// identifyComment returns the board's comment for one that no base names, and adds it if there is none. It returns "" for a duplicate.
func (r *run) identifyComment(ctx context.Context, m *mirror, remote remoteComment) (events.UID, error) {
	text, marker := decodeText(remote.Body)
	if marker.uid == "" {
		marker.uid = m.findUnsentComment(remote, text)
	}
	if marker.uid != "" {
		if isBelieved, err := r.client.isBridgeAuthor(ctx, remote.remotePost); err != nil {
			return "", err
		} else if !isBelieved || m.hasOtherEvent(marker.uid) {
			marker.uid = ""
		}
	}
	if b := m.bases[getCommentField(marker.uid)]; b.CommentID != 0 {
		if b.Value == text {
			return r.removeDuplicateComment(ctx, m, marker.uid, remote.ID)
		}
		marker.uid = "" // Someone has copied the marker.
	}
	uid := cmp.Or(marker.uid, m.findImportedComment(remote, text), m.deriveCommentUID(remote))
	field := getCommentField(uid)
	comment, exists := m.comments[uid]
	if exists && marker.uid != "" {
		if m.linkComment(uid, remote.ID); comment.Body != text && !m.wasWrittenSinceBase(field, text) {
			m.recordBase(field, comment.Body, comment.Body, uid) // It was edited on GitHub before the push was recorded.
		}
		return uid, nil
	}
	isTrusted, err := r.client.isTrusted(ctx, remote.remotePost)
	if err != nil {
		return "", err
	}
	if exists {
		m.adoptComment(uid, remote.ID, isTrusted, r.getNow())
		return uid, nil
	}
	m.linkComment(uid, remote.ID)
	payload := &events.Commented{Body: text, Untrusted: !isTrusted}
	e := m.NewEvent(payload, remote.User.getName(), events.TimeOf(remote.CreatedAt))
	if e.UID = uid; marker.uid != "" {
		e.Actor = cmp.Or(marker.author, e.Actor)
	}
	m.addEvent(e)
	m.recordBase(field, text, text, uid)
	r.addChange(m, Pulled, field)
	return uid, nil
}

// removeDuplicateComment deletes the later of two copies that two clones posted at once.
func (r *run) removeDuplicateComment(ctx context.Context, m *mirror, uid events.UID, id int64) (events.UID, error) {
	field := getCommentField(uid)
	b := m.bases[field]
	if known := int64(b.CommentID); id < known {
		m.linkComment(uid, id)
		m.recordBase(field, b.Value, b.getLocal())
		id = known
	}
	if !r.canPush(m) || r.IsDryRun {
		return "", nil
	}
	if _, err := r.client.sendRequest(ctx, request{method: http.MethodDelete, path: formatCommentPath(id)}); !isGone(err) {
		return "", err
	}
	return "", nil
}

func (m *mirror) findEvent(uid events.UID) (e events.Event) {
	if i := slices.IndexFunc(m.history, func(e events.Event) bool { return e.UID == uid }); i >= 0 {
		e = m.history[i]
	}
	return e
}

// hasOtherEvent reports whether uid names the issue, or one of its events that is not a comment.
func (m *mirror) hasOtherEvent(uid events.UID) bool {
	_, isComment := m.comments[uid]
	return uid == m.UID || !isComment && m.findEvent(uid).Payload != nil
}

// findImportedComment matches by author and time, and prefers the same text.
func (m *mirror) findImportedComment(remote remoteComment, text string) (found events.UID) {
	for _, e := range m.history {
		comment, isComment := m.comments[e.UID]
		if !isComment || comment.At/1000 != events.TimeOf(remote.CreatedAt)/1000 || m.bases[getCommentField(e.UID)].CommentID != 0 ||
			remote.User.Login != "" && comment.Author != strings.TrimSuffix(remote.User.Login, "[bot]") || !m.isImportedComment(comment) {
			continue
		}
		if comment.Body == text {
			return e.UID
		}
		found = cmp.Or(found, e.UID)
	}
	return found
}

// deriveCommentUID is the same in every clone. The comments of one second are ordered by their ids.
func (m *mirror) deriveCommentUID(remote remoteComment) events.UID {
	at := events.TimeOf(remote.CreatedAt)/1000*1000 + 1000 + events.Time(remote.ID%1000)
	return events.DeriveUIDAt(at, string(m.UID), "github comment", strconv.FormatInt(remote.ID, 10))
}
