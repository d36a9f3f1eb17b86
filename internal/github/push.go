package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// fieldPush is a value to send to GitHub.
type fieldPush struct {
	local, remote string
	post          remotePost
	// writes are the events that set local.
	writes []events.UID
}

// rejection is a value that GitHub cannot take. It is recorded, so that it is sent again only after it has changed.
type rejection struct {
	reason string
	// isExpected suppresses the warning.
	isExpected bool
}

func (e *rejection) Error() string { return e.reason }

// asRejection returns nil for an error that a retry can overcome.
func asRejection(err error) *rejection {
	if response, ok := errors.AsType[*statusError](err); ok && GetRetryDelay(err) == 0 {
		// These 403 responses concern one issue, and not the token.
		isLocked := response.status == http.StatusForbidden && (strings.Contains(response.message, "issue is locked") || strings.Contains(response.message, "Commenting is disabled"))
		if isLocked || isGone(err) || hasStatus(err, http.StatusBadRequest, http.StatusUnprocessableEntity) {
			return &rejection{reason: response.Error()}
		}
	}
	rejected, _ := errors.AsType[*rejection](err)
	return rejected
}

// canPush reports whether an issue's changes may be sent.
func (r *run) canPush(m *mirror) bool { return r.client.isWriter && !m.Deleted() }

func (r *run) pushField(ctx context.Context, m *mirror, field events.Field, push fieldPush) error {
	if !r.canPush(m) {
		return nil
	}
	if b := m.getBase(field); field == events.FieldOwner && push.local == "" && b.Local != nil && push.remote != "" {
		// An agent that GitHub does not know has released the issue, which returns to its assignee.
		m.recordBase(field, push.remote, push.local, push.writes...)
		return r.pullField(ctx, m, field, push.remote, push.post)
	}
	stored, err := push.local, r.checkPush(ctx, m, field, push)
	if err == nil && !r.IsDryRun {
		stored, err = r.sendField(ctx, m, field, push)
	}
	isDropped := err == nil && stored == push.remote && strings.TrimSpace(stored) != strings.TrimSpace(push.local)
	if isDropped {
		err = &rejection{reason: "GitHub accepted the request and ignored the value"}
	}
	if rejected := asRejection(err); rejected != nil {
		if !rejected.isExpected {
			r.warnAbout(m, "has a %s that is not sent to GitHub: %s", field.Describe(), rejected.reason)
		}
		if !m.getBase(field).isRedacted() { // Recording GitHub's value would store the text again.
			m.recordBase(field, push.remote, push.local)
		}
		return nil
	}
	if err != nil {
		return err
	}
	m.recordBase(field, stored, push.local, push.writes...)
	r.addChange(m, Pushed, field)
	return nil
}

// checkPush rejects a value without sending it, where GitHub's answer is known.
func (r *run) checkPush(ctx context.Context, m *mirror, field events.Field, push fieldPush) error {
	switch kind, _ := field.Split(); {
	case kind == events.FieldBody || kind == events.FieldComment:
		return checkLength(formatBody(push.local, push.post))
	case kind == events.FieldOwner && push.local != "":
		if assignable, err := r.client.isAssignable(ctx, push.local); err != nil || assignable {
			return err
		}
		return &rejection{reason: push.local + " cannot be assigned there", isExpected: m.Claim().Claimed}
	}
	return nil
}

func checkLength(body string) error {
	if length := utf8.RuneCountInString(body); length > maxBodyLength {
		return &rejection{reason: fmt.Sprintf("it has %d characters, over GitHub's limit of %d; shorten it", length, maxBodyLength)}
	}
	return nil
}

// formatBody returns the text that replaces the body of current, and keeps its marker.
func formatBody(text string, current remotePost) string {
	_, marker := decodeText(current.Body)
	return encodeText(text, current.Body) + marker.String()
}

// issuePatch has the fields of an issue or a comment that a request sets.
type issuePatch struct {
	Title       *string `json:"title,omitzero"`
	Body        *string `json:"body,omitzero"`
	State       string  `json:"state,omitzero"`
	StateReason string  `json:"state_reason,omitzero"`
	DuplicateOf int     `json:"duplicate_issue_id,omitzero"`
}

func (r *run) patchIssue(ctx context.Context, number int, patch issuePatch) (remoteIssue, error) {
	return callAPI[remoteIssue](ctx, r.client, http.MethodPatch, formatIssuePath(number), patch)
}

// sendField returns the value that GitHub has afterwards.
func (r *run) sendField(ctx context.Context, m *mirror, field events.Field, push fieldPush) (stored string, err error) {
	var updated remoteIssue
	switch kind, key := field.Split(); kind {
	case events.FieldTitle:
		updated, err = r.patchIssue(ctx, m.link.Number, issuePatch{Title: new(encodeText(push.local, m.remote.Title))})
		stored, _ = decodeText(updated.Title)
	case events.FieldBody:
		updated, err = r.patchIssue(ctx, m.link.Number, issuePatch{Body: new(formatBody(push.local, push.post))})
		stored, _ = decodeText(updated.Body)
	case events.FieldComment:
		updated, err = callAPI[remoteIssue](ctx, r.client, http.MethodPatch, formatCommentPath(push.post.ID), issuePatch{Body: new(formatBody(push.local, push.post))})
		stored, _ = decodeText(updated.Body)
	case events.FieldStatus:
		return r.sendStatus(ctx, m, push)
	case events.FieldOwner:
		return r.sendOwner(ctx, m, push)
	case events.FieldLabel:
		return r.sendLabel(ctx, m, key, push.local != "")
	case events.FieldParent:
		return push.local, r.sendParent(ctx, m, push)
	default:
		return push.local, r.sendBlocker(ctx, m, r.getLink(events.UID(key)).ID, push.local != "")
	}
	return stored, err
}

func (r *run) sendStatus(ctx context.Context, m *mirror, push fieldPush) (string, error) {
	// GitHub ignores a new reason unless the state changes.
	if push.remote != statusOpen {
		if updated, err := r.patchIssue(ctx, m.link.Number, issuePatch{State: "open"}); err != nil || push.local == statusOpen {
			return updated.getStatus(), err
		}
		m.recordBase(events.FieldStatus, statusOpen, statusOpen)
	}
	patch := issuePatch{State: "closed", StateReason: push.local}
	for _, evidence := range m.Close.Evidence {
		if evidence.Type != events.EvidenceDuplicateOf {
			continue
		}
		if original, err := r.snapshot.ResolveAny(evidence.Value); err == nil && r.getLink(original.UID) != nil {
			patch.DuplicateOf = r.getLink(original.UID).ID
		}
	}
	updated, err := r.patchIssue(ctx, m.link.Number, patch)
	return updated.getStatus(), err
}

// sendOwner replaces the assignee who stands for the owner, and keeps any others.
func (r *run) sendOwner(ctx context.Context, m *mirror, push fieldPush) (stored string, err error) {
	var updated remoteIssue
	changeAssignee := func(method, login string) {
		if err == nil && login != "" {
			updated, err = callAPI[remoteIssue](ctx, r.client, method, formatIssuePath(m.link.Number)+"/assignees", map[string][]string{"assignees": {login}})
		}
	}
	if changeAssignee(http.MethodPost, push.local); updated.chooseOwner(push.local) != push.local {
		return push.remote, err
	}
	if !strings.EqualFold(push.remote, push.local) {
		changeAssignee(http.MethodDelete, push.remote)
	}
	return updated.chooseOwner(push.local, push.remote), err
}

func (r *run) sendLabel(ctx context.Context, m *mirror, label string, isPresent bool) (stored string, err error) {
	path := formatIssuePath(m.link.Number) + "/labels"
	isMatch := func(remote remoteLabel) bool { return issue.NormalizeLabel(remote.Name) == label }
	if !isPresent {
		for _, remote := range m.remote.Labels {
			if isMatch(remote) && err == nil {
				_, err = r.client.sendRequest(ctx, request{method: http.MethodDelete, path: path + "/" + url.PathEscape(remote.Name)})
			}
		}
		return "", err
	}
	if r.labels == nil {
		if r.labels, err = listAll[remoteLabel](ctx, r.client, "/labels"); err != nil {
			return "", err
		}
		r.labels = append([]remoteLabel{}, r.labels...)
	}
	name := label
	if i := slices.IndexFunc(r.labels, isMatch); i >= 0 {
		name = r.labels[i].Name
	}
	labels, err := callAPI[[]remoteLabel](ctx, r.client, http.MethodPost, path, map[string][]string{"labels": {name}})
	return formatPresence(slices.ContainsFunc(labels, isMatch)), err
}

func (r *run) sendParent(ctx context.Context, m *mirror, push fieldPush) error {
	type subIssue struct {
		ID            int  `json:"sub_issue_id"`
		ReplaceParent bool `json:"replace_parent,omitzero"`
	}
	req := request{method: http.MethodDelete, path: formatIssuePath(m.remote.getParentNumber()) + "/sub_issue", body: subIssue{ID: m.link.ID}}
	if push.local != "" {
		req = request{method: http.MethodPost, path: formatIssuePath(r.getLink(events.UID(push.local)).Number) + "/sub_issues", body: subIssue{m.link.ID, true}}
	}
	_, err := r.client.sendRequest(ctx, req)
	return err
}

func (r *run) sendBlocker(ctx context.Context, m *mirror, blockerID int, isPresent bool) error {
	path := formatIssuePath(m.link.Number) + "/dependencies/blocked_by"
	req := request{method: http.MethodDelete, path: path + "/" + strconv.Itoa(blockerID)}
	if isPresent {
		req = request{method: http.MethodPost, path: path, body: map[string]int{"issue_id": blockerID}}
	}
	_, err := r.client.sendRequest(ctx, req)
	return err
}
