package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/storage"
)

// lockTimeout bounds a hook's wait for the write lock. Codex kills an end hook after one second by default, and a killed
// hook records no failure.
const lockTimeout = 750 * time.Millisecond

// claimsRef is the Failure.Ref of a hook that could not flag the session's claims.
const claimsRef = "the session's claims"

// RecordSessionEvent records the Start or End of a session on the issue ref, which may be "", and on the issues that it claimed.
// It takes at most lockTimeout. A failure is stored for Inspect instead of returned, so that it cannot interrupt the session.
func RecordSessionEvent(ctx context.Context, b *board.Board, role Role, ref, sessionID string) {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	applyAndRecord := func(ref string, operation storage.Operation) error {
		_, err := b.ApplyOne(ctx, operation)
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("another write kept the board busy for %v; set work.attention by hand", lockTimeout)
		}
		recordOutcome(b.CommonDir(), role, ref, err)
		return err
	}
	var issueOperation, claimsOperation storage.Operation
	switch role {
	case Start:
		issueOperation, claimsOperation = &ops.StartSession{Ref: ref, ID: sessionID}, &ops.StartClaimantSession{ID: sessionID}
	case End:
		issueOperation, claimsOperation = &ops.EndSession{Ref: ref, ID: sessionID}, &ops.FlagAbandonedClaims{ID: sessionID, OnlyNew: ref != ""}
	default:
		recordOutcome(b.CommonDir(), role, cmp.Or(ref, claimsRef), fmt.Errorf("the hook was called with %q; use start or end", role))
		return
	}
	// The issue has its own commit, so that loading the index cannot delay its alarm.
	if (ref == "" || applyAndRecord(ref, issueOperation) == nil) && b.Exists(ctx) {
		_ = applyAndRecord(claimsRef, claimsOperation)
	}
}

// Payload is the JSON that a harness writes to a hook's standard input.
type Payload struct {
	SessionID      string   `json:"session_id"`
	Cwd            string   `json:"cwd"`
	WorkspaceRoots []string `json:"workspace_roots"`
	Source         string   `json:"source"`
	Reason         string   `json:"reason"`
	AgentID        string   `json:"agent_id"`
}

// payloadTimeout elapses only if stdin stays open with no data; a harness writes the payload immediately.
const payloadTimeout = 2 * time.Second

// ReadPayload returns what could be read of a payload.
func ReadPayload(r io.Reader) Payload {
	read := make(chan Payload, 1)
	go func() {
		var p Payload
		_ = json.NewDecoder(io.LimitReader(r, maxFileSize)).Decode(&p) // a hook works without one
		read <- p
	}()
	select {
	case p := <-read:
		return p
	case <-time.After(payloadTimeout):
		return Payload{}
	}
}

// GetWorkspace returns the session's working directory, or "" if the payload has none.
func (p Payload) GetWorkspace() string {
	if p.Cwd == "" && len(p.WorkspaceRoots) > 0 {
		return p.WorkspaceRoots[0]
	}
	return p.Cwd
}

// SessionContinues reports whether the session continues after this event: a compaction, a clear, a resume or a subagent's event.
func (p Payload) SessionContinues() bool {
	return p.AgentID != "" || p.Source == "compact" || p.Reason == "clear" || p.Reason == "resume"
}

// ParseSessionRef cleans the value of KATA_REF. It is empty if no issue is named.
func ParseSessionRef(value string) string {
	if ref := strings.TrimSpace(value); !strings.HasPrefix(ref, "-") {
		return ref
	}
	return ""
}
