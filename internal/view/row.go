package view

import (
	"cmp"
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// Peer is the other end of a link.
type Peer = index.Peer

// Row is an issue with its links in both directions. Links to deleted or missing issues are left out.
type Row struct {
	storage.Item
	ParentPeer *Peer
	// Children counts the direct children, and OpenChildren those still open.
	Children, OpenChildren int
	Blocks, Blockers       []Peer
	RelatedPeers           []Peer
	ForeignBlockers        []ForeignPeer
	isBlocked              bool
	// Expired means that the owner's lease has expired.
	Expired bool
	Setback Setback
}

// ForeignPeer is a blocker in another project. If it cannot be read, Err is set, and it counts as open.
type ForeignPeer struct {
	Peer
	Project, Title string
	Err            error
}

// Blocked reports whether an open issue waits for a blocker, its own or an ancestor's.
func (r Row) Blocked() bool { return r.isBlocked }

// listForeignBlockers omits those that are deleted.
func listForeignBlockers(s *storage.Snapshot, is *issue.Issue) (peers []ForeignPeer) {
	for _, blocker := range is.ListForeignBlockers() {
		peer := ForeignPeer{Peer: Peer{UID: blocker.UID, ShortID: blocker.ShortID, Status: issue.Open}, Project: blocker.Project}
		foreign, err := s.GetForeignIssue(blocker)
		if foreign != nil {
			peer.UID, peer.Status, peer.Title = foreign.UID, foreign.Status, foreign.Title
		}
		if peer.Err = err; foreign != nil || err != nil {
			peers = append(peers, peer)
		}
	}
	return peers
}

func isOpen(p Peer) bool { return p.Status == issue.Open }

func buildRow(s *storage.Snapshot, is *issue.Issue) (r Row, err error) {
	ix, err := s.LoadIndex()
	if err != nil {
		return r, err
	}
	getPeers := func(uids ...events.UID) (peers []Peer) {
		for _, uid := range uids {
			p, ok, lookupErr := ix.Peer(uid)
			if err = cmp.Or(err, lookupErr); ok {
				peers = append(peers, p)
			}
		}
		return peers
	}
	findPeers := func(t issue.Term) []Peer {
		peers, lookupErr := ix.Peers(t)
		err = cmp.Or(err, lookupErr)
		return peers
	}
	r, err = buildStateRow(s, is)
	if is.Parent != "" {
		if parent := getPeers(is.Parent); len(parent) > 0 {
			r.ParentPeer = &parent[0]
		}
	}
	for _, child := range findPeers(issue.ParentTerm(is.UID)) {
		r.Children++
		if isOpen(child) {
			r.OpenChildren++
		}
	}
	r.Blocks, r.Blockers = findPeers(issue.BlockedByTerm(is.UID)), getPeers(is.BlockedBy...)
	r.RelatedPeers = append(getPeers(is.Related...), findPeers(issue.RelatedTerm(is.UID))...)
	r.Expired, r.ForeignBlockers = is.Claim().Expired(s.At), listForeignBlockers(s, is)
	if err == nil && (is.Parent != "" || slices.ContainsFunc(r.Blockers, isOpen) || r.ForeignBlockers != nil) {
		r.isBlocked, err = storage.EvaluateRules(s, func(phases *workflow.Phases) (bool, error) { return phases.IsBlocked(is), nil })
	}
	return r, err
}
