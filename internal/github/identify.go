package github

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
)

// getMirror returns nil if the board has no such issue. An error is kept in loadErr.
func (r *run) getMirror(uid events.UID) *mirror {
	m, cached := r.mirrors[uid]
	if !cached {
		var err error
		m, err = loadMirror(r.snapshot.Tree, uid, r.repository)
		if r.mirrors[uid], r.loadErr = m, cmp.Or(r.loadErr, err); m != nil {
			m.ShortID = r.snapshot.GetShortID(uid)
		}
	}
	return m
}

// getLink returns nil if the issue is not on GitHub.
func (r *run) getLink(uid events.UID) *events.GitHubSynced {
	if m := r.getMirror(uid); m != nil && m.isLinked() {
		return &m.link
	}
	return nil
}

func (r *run) findByTerm(term issue.Term) []*issue.Issue {
	list, err := r.snapshot.FindAll(index.Query{Terms: []issue.Term{term}, Deleted: true})
	r.loadErr = cmp.Or(r.loadErr, err)
	return list
}

// findByNumber returns the issues that answer to gh-N, whichever repository they came from.
func (r *run) findByNumber(number int) (candidates []*mirror) {
	for _, is := range r.findByTerm(issue.AliasTerm("gh-" + strconv.Itoa(number))) {
		if m := r.getMirror(is.UID); m != nil {
			candidates = append(candidates, m)
		}
	}
	return candidates
}

// findLinked returns the issue that is linked to a number, or nil.
func (r *run) findLinked(number int) *mirror {
	if m, cached := r.linked[number]; cached || number == 0 {
		return m
	}
	candidates := slices.DeleteFunc(r.findByNumber(number), func(m *mirror) bool { return m.link.Number != number })
	// If an edit removed a published issue's marker, a clone that lacked the issue has made a copy.
	slices.SortFunc(candidates, func(a, b *mirror) int {
		return cmp.Or(cmp.Compare(a.rankAsCopy(), b.rankAsCopy()), cmp.Compare(a.UID, b.UID))
	})
	r.linked[number] = cmp.Or(candidates...)
	for _, duplicate := range candidates[min(len(candidates), 1):] {
		r.warnAbout(duplicate, "is a copy of %s, so it is deleted", candidates[0].ShortID)
		duplicate.addEvent(duplicate.NewEvent(&events.Deleted{}, bridgeActor, r.getNow()))
		duplicate.link.Unlinked, duplicate.isLinkStored = true, false
		duplicate.flushLink(r.getNow())
		duplicate.setLink(events.GitHubSynced{})
		r.relinked = append(r.relinked, candidates[0])
	}
	return r.linked[number]
}

// isFromBoard reports whether the issue began on a board, and was neither pulled nor imported.
func (m *mirror) isFromBoard() bool {
	return slices.ContainsFunc(m.history, func(e events.Event) bool {
		p, isCreate := e.Payload.(*events.Created)
		isPulled := isCreate && e.UID == deriveCreateUID(m.UID, e.UID.Time())
		return isCreate && !isPulled && !slices.Contains(p.Aliases, m.link.GetAlias())
	})
}

func deriveCreateUID(issue events.UID, order events.Time) events.UID {
	return events.DeriveUIDAt(order, string(issue), "github create")
}

// rankAsCopy is 1 for the issue that the bridge derives from a GitHub issue with no marker.
func (m *mirror) rankAsCopy() int {
	if p, ok := m.history[0].Payload.(*events.Created); ok && slices.Contains(p.Aliases, m.link.GetAlias()) {
		return 1
	}
	return 0
}

func (r *run) attachRemote(m *mirror, remote *remoteIssue) {
	m.setLink(events.GitHubSynced{Repository: r.repository, Number: remote.Number, ID: int(remote.ID), URL: remote.HTMLURL})
	m.remote, r.linked[remote.Number], r.mirrors[m.UID] = remote, m, m
}

// identifyIssue links a listed issue to the board's: by an earlier sync, its marker or an import. Otherwise it adds it.
func (r *run) identifyIssue(ctx context.Context, remote *remoteIssue) error {
	if m := r.findLinked(remote.Number); m != nil {
		r.attachRemote(m, remote)
		return nil
	}
	_, marker := decodeText(remote.Body)
	if marker.uid != "" {
		if isBelieved, err := r.client.isBridgeAuthor(ctx, remote.remotePost); err != nil {
			return err
		} else if !isBelieved {
			marker.uid = ""
		}
	}
	if marker.uid != "" {
		if isHandled, err := r.identifyByMarker(ctx, remote, marker); isHandled || err != nil {
			return err
		}
	}
	uid := deriveIssueUID(remote)
	for _, m := range append(r.findByNumber(remote.Number), r.getMirror(uid)) {
		if m != nil && !m.isLinked() && m.isImportOf(remote) {
			r.attachRemote(m, remote)
			r.adopted = append(r.adopted, m)
			return r.checkAuthor(ctx, m)
		}
	}
	if r.purged[uid] != nil || r.getMirror(uid) != nil {
		return nil
	}
	return r.addIssue(ctx, uid, remote, remote.User.getName())
}

func (m *mirror) isImportOf(remote *remoteIssue) bool {
	if !slices.Contains(m.Aliases, "gh-"+strconv.Itoa(remote.Number)) {
		return false
	}
	address := m.Metadata[issue.GitHubURLKey].String()
	return strings.EqualFold(address, remote.HTMLURL) || m.CreatedAt/1000 == events.TimeOf(remote.CreatedAt)/1000 && (address == "" || m.Author == remote.User.Login) ||
		address == "" && m.UID.Time() == 0 && m.Title == remote.Title
}

// identifyByMarker handles an issue that a bridge published. It reports false if someone has only copied the marker.
func (r *run) identifyByMarker(ctx context.Context, remote *remoteIssue, marker marker) (isHandled bool, err error) {
	m := r.getMirror(marker.uid)
	switch {
	case r.purged[marker.uid] != nil:
		return true, nil
	case m == nil:
		return true, r.addIssue(ctx, marker.uid, remote, cmp.Or(marker.author, remote.User.getName()))
	case !m.isLinked() && m.Metadata[issue.GitHubURLKey] == "":
		// An app may repeat a stranger's text, marker included, and must not thereby publish a private issue.
		if title, _ := decodeText(remote.Title); remote.User.Type == "Bot" && !m.wasWrittenSinceBase(events.FieldTitle, title) {
			return false, nil
		}
		r.attachRemote(m, remote)
		return true, nil
	case !m.isLinked():
		return false, nil
	}
	other, err := callAPI[*remoteIssue](ctx, r.client, http.MethodGet, formatIssuePath(m.link.Number), nil)
	if isGone(err) {
		return false, nil
	}
	if err != nil || other.CreatedAt.Sub(remote.CreatedAt).Abs() > maxPublishRaceDuration {
		return false, err
	}
	if remote.Number < other.Number {
		r.attachRemote(m, remote)
		r.linked[other.Number], r.relinked = nil, append(r.relinked, m)
		remote, other = other, remote
	}
	if remote.State == "open" && r.canPush(m) && !r.IsDryRun {
		r.warnAbout(m, "was published twice at once, so #%d is closed as a duplicate", remote.Number)
		_, err = r.patchIssue(ctx, remote.Number, issuePatch{State: "closed", StateReason: statusDuplicate, DuplicateOf: int(other.ID)})
	}
	return true, err
}

// maxPublishRaceDuration bounds the time between the two issues that two clones make when they publish at once.
const maxPublishRaceDuration = 10 * time.Minute

// addIssue creates the board's issue with a title and a body. The merge then pulls its other fields.
func (r *run) addIssue(ctx context.Context, uid events.UID, remote *remoteIssue, author string) error {
	payload := &events.Created{}
	payload.Title, _ = decodeText(remote.Title)
	payload.Body, _ = decodeText(remote.Body)
	createdAt := events.TimeOf(remote.CreatedAt)
	order := createdAt / 1000 * 1000
	if uid == deriveIssueUID(remote) {
		payload.Aliases = []string{"gh-" + strconv.Itoa(remote.Number)}
	} else {
		// Another clone has the original, with fields that GitHub lacks. The earlier of two creates counts.
		order = max(order+999, min(uid.Time()+1, order.Add(time.Hour)))
	}
	// Without a fold version, a second create with other values is no conflict.
	e := events.Event{Payload: payload, Header: events.Header{
		Type: payload.Type(), Actor: author, At: createdAt, UID: deriveCreateUID(uid, order), Seq: 1, Issue: uid,
	}}
	m := newMirror(uid, []events.Event{e}, r.repository)
	m.added = []events.Event{e}
	r.attachRemote(m, remote)
	m.recordBase(events.FieldTitle, payload.Title, payload.Title, e.UID)
	m.recordBase(events.FieldBody, payload.Body, payload.Body, e.UID)
	r.addChange(m, Pulled, FieldIssue)
	if err := r.checkAuthor(ctx, m); err != nil {
		m.added = nil // Its text must not be stored as trusted.
		m.setLink(events.GitHubSynced{})
		return err
	}
	return nil
}

// publishIssue creates the GitHub issue with a title and a body. The merge then pushes its other fields.
func (r *run) publishIssue(ctx context.Context, m *mirror) error {
	title, body := encodeText(m.Title, ""), encodeText(m.Body, "")+marker{m.UID, m.Author}.String()
	r.dryRunNumber--
	remote, err := &remoteIssue{Number: r.dryRunNumber, Title: title, remotePost: remotePost{Body: body}}, checkLength(body)
	if err == nil && !r.IsDryRun {
		remote, err = callAPI[*remoteIssue](ctx, r.client, http.MethodPost, "/issues", issuePatch{Title: &title, Body: &body})
	}
	if err != nil {
		return err
	}
	r.attachRemote(m, remote)
	for field, remoteText := range map[events.Field]string{events.FieldTitle: remote.Title, events.FieldBody: remote.Body} {
		stored, _ := decodeText(remoteText)
		_, unsynced := m.splitHeads(field)
		m.recordBase(field, stored, m.getBoardValue(field), unsynced...)
	}
	r.addChange(m, Pushed, FieldIssue)
	return nil
}
