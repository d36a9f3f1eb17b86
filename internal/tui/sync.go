package tui

import (
	"context"
	"fmt"
	"strconv"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/replication"
)

// remote is how the board stands to its remote.
type remote struct {
	replication.State
	// unreachable holds while the fetches of --sync fail.
	syncing, unreachable bool
	// pollDelay is the pause before the next count of what is not pushed, which can be a whole large board.
	pollDelay time.Duration
}

// synced ends a sync.
type synced struct {
	replication.SyncResult
	err error
}

// fetched reports that the fetches of --sync started to fail or, with a nil err, recovered.
type fetched struct{ err error }

func (r remote) renderBadge() string {
	switch {
	case r.syncing:
		return yellow.applyTo("syncing…")
	case r.unreachable:
		return red.applyTo("remote unreachable")
	case r.Failure != "":
		return red.applyTo("push failed")
	case r.Unpushed > 0:
		return yellow.applyTo("↑" + strconv.Itoa(r.Unpushed) + " unpushed")
	}
	return ""
}

func (m *model) fetchRemote() job {
	rest := m.remote.pollDelay
	return func(ctx context.Context) (func(), error) {
		select {
		case <-time.After(rest):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		start := time.Now()
		state, err := m.local.Replica().GetState()
		took := time.Since(start)
		return func() { m.remote.State, m.remote.pollDelay = state, 10*took }, err
	}
}

// startSync runs beside everything else, so a slow remote holds up neither keys nor quitting.
func (m *model) startSync() tea.Cmd {
	if m.remote.syncing {
		return nil
	}
	m.remote.syncing = true
	return m.runAsync(func(ctx context.Context) tea.Msg {
		result, err := m.local.Replica().Sync(ctx, replication.SyncRequest{})
		return synced{result, err}
	})
}

func (m *model) finishSync(s synced) tea.Cmd {
	m.remote.syncing = false
	text := fmt.Sprintf("synced with %s: received %s, sent %s", s.Remote, present.FormatCount(s.Received, "event"), present.FormatCount(s.Sent, "event"))
	switch {
	case s.err != nil:
		m.status = statusMessage{s.err.Error(), red}
	case len(s.Conflicts) > 0:
		m.status = statusMessage{text + ", and met " + present.FormatCount(len(s.Conflicts), "conflict"), yellow}
	default:
		m.status = statusMessage{"✓ " + text, green}
	}
	return func() tea.Msg { return changed{} }
}
