package replication

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
)

// Tracking refs are named after a remote, but their content belongs to a URL, which git remote set-url
// and git remote rename change. trackingNote has a line for each key: the key, its URL's hash, and the time of the last fetch.
const trackingNote = "tracking"

type trackingRecord struct {
	urlHash   string
	fetchedAt events.Time
}

func (r *Replica) readTrackingRecords() map[string]trackingRecord {
	records := map[string]trackingRecord{}
	for line := range strings.Lines(r.Store.Note(trackingNote)) {
		var key string
		var record trackingRecord
		if _, err := fmt.Sscan(line, &key, &record.urlHash, (*int64)(&record.fetchedAt)); err == nil {
			records[key] = record
		}
	}
	return records
}

func (r *Replica) writeTrackingRecords(records map[string]trackingRecord) error {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(records)) {
		fmt.Fprintln(&text, key, records[key].urlHash, int64(records[key].fetchedAt))
	}
	return r.Store.SetNote(trackingNote, text.String())
}

func (r *Replica) hashURLs(remote gitstore.Remote) string {
	return issue.Fingerprint(r.Store.Locate(remote).Address, r.Store.Config("remote."+remote.Name+".pushurl"))
}

// findTracking returns the remote with the key whose tracking refs describe its URL. isKnown is false if no refs do.
func (r *Replica) findTracking(remote gitstore.Remote) (tracked gitstore.Remote, fetchedAt events.Time, isKnown bool) {
	records, urlHash := r.readTrackingRecords(), r.hashURLs(remote)
	own, isRecorded := records[remote.TrackingKey()]
	if own.urlHash == urlHash {
		return remote, own.fetchedAt, true
	}
	for _, key := range slices.Sorted(maps.Keys(records)) {
		if records[key].urlHash == urlHash {
			return remote.WithTrackingKey(key), records[key].fetchedAt, true
		}
	}
	return remote, 0, !isRecorded
}

// bindTracking makes the tracking refs under the remote's own key describe its current URL.
func (r *Replica) bindTracking(ctx context.Context, remote gitstore.Remote) error {
	records, urlHash := r.readTrackingRecords(), r.hashURLs(remote)
	if records[remote.TrackingKey()].urlHash == urlHash {
		return nil
	}
	if r.isLegacyHome(remote.Name) {
		r.pinHome(remote)
	}
	tracked, fetchedAt, isKnown := r.findTracking(remote)
	var heads gitstore.Heads
	if isKnown {
		heads, _ = r.Store.Heads(tracked) // The fetch reports a damaged ref.
	}
	for _, name := range []string{gitstore.BoardRef, gitstore.BoardBranch} {
		var err error
		if heads[name] != "" {
			err = r.Store.Track(ctx, remote.Tracking(name), heads[name])
		} else if stale, _ := r.Store.Ref(remote.Tracking(name)); stale != "" {
			_, err = r.Store.Git(ctx, "update-ref", "-d", remote.Tracking(name))
		}
		if err != nil {
			return fmt.Errorf("updating the tracking refs of %s: %w", remote.Name, err)
		}
	}
	// The old key is dropped, so that it cannot answer for this URL with refs that are no longer fetched.
	if !slices.Contains(r.listRemotes(), tracked.TrackingKey()) {
		delete(records, tracked.TrackingKey())
	}
	records[remote.TrackingKey()] = trackingRecord{urlHash, fetchedAt}
	return r.writeTrackingRecords(records)
}

// recordFetch saves the time of a fetch. It has no effect on a remote that bindTracking has not bound to its URL.
func (r *Replica) recordFetch(remote gitstore.Remote) {
	records, record := r.readTrackingRecords(), trackingRecord{r.hashURLs(remote), r.Now()}
	if records[remote.TrackingKey()].urlHash == record.urlHash {
		records[remote.TrackingKey()] = record
		_ = r.writeTrackingRecords(records) // On an error, status shows an earlier time.
	}
}
