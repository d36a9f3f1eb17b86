package replication

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
)

// identity is the evidence of which repository a board belongs to.
type identity []boardtree.Marker

func isRootMarker(marker boardtree.Marker) bool { return marker.Kind != boardtree.LocationMarker }

func (id identity) hasRoots() bool { return slices.ContainsFunc(id, isRootMarker) }

func (id identity) hasLocation() bool {
	return slices.ContainsFunc(id, func(marker boardtree.Marker) bool { return !isRootMarker(marker) })
}

// matches reports whether both have a marker that only clones of one repository share.
func (id identity) matches(other identity) bool {
	return slices.ContainsFunc(id, func(marker boardtree.Marker) bool {
		return marker.Kind != boardtree.EmptyRootMarker && slices.Contains(other, marker)
	})
}

// contradicts reports whether both have root commits, and none in common.
func (id identity) contradicts(other identity) bool {
	return id.hasRoots() && other.hasRoots() &&
		!slices.ContainsFunc(id, func(marker boardtree.Marker) bool { return isRootMarker(marker) && slices.Contains(other, marker) })
}

func newLocationMarker(location gitstore.Location) boardtree.Marker {
	return boardtree.Marker{Kind: boardtree.LocationMarker, Hash: issue.Fingerprint(location.Address)}
}

// ComputeIdentity returns the markers for a board that is started here: the code's root commits, and where it was cloned from.
func (r *Replica) ComputeIdentity(ctx context.Context) []boardtree.Marker {
	revisions := []string{"--exclude=kata/board", "--branches"}
	if head, _ := r.Store.Ref("HEAD"); head != "" {
		revisions = append(revisions, string(head))
	}
	markers := r.findRootMarkers(ctx, revisions...)
	if origin := r.getOriginRemote(); origin != "" {
		markers = append(markers, newLocationMarker(r.Store.Locate(r.Store.Remote(origin))))
	}
	return markers
}

func (r *Replica) findRootMarkers(ctx context.Context, revisions ...string) (markers identity) {
	// Without root commits the location decides, so a failure only removes evidence.
	out, _ := r.Store.Git(ctx, append([]string{"rev-list", "--max-parents=0", "--first-parent"}, revisions...)...)
	shallowCommits := r.Store.Shallow()
	for field := range strings.FieldsSeq(out) {
		commit, err := r.Store.Commit(gitstore.ID(field))
		if err != nil || slices.Contains(shallowCommits, gitstore.ID(field)) {
			continue
		}
		kind := boardtree.RootCommitMarker
		if entries, err := r.Store.Tree(commit.Tree); err == nil && len(entries) == 0 {
			kind = boardtree.EmptyRootMarker
		}
		markers = append(markers, boardtree.Marker{Kind: kind, Hash: issue.Fingerprint(field)})
	}
	return markers
}

// extendIdentity adds what the repository shows today to the markers that its board has stored.
func (r *Replica) extendIdentity(ctx context.Context, stored identity) identity {
	current := identity(r.ComputeIdentity(ctx))
	if stored.contradicts(current) && !stored.matches(current) {
		return stored // The board was pulled from another repository.
	}
	// git remote set-url can point the origin at any repository, so the location that the board already knows takes precedence.
	pin := r.readHomePin()
	if stored.hasLocation() || pin.location != "" {
		current = slices.DeleteFunc(current, func(marker boardtree.Marker) bool { return !isRootMarker(marker) })
	}
	if pin.location != "" {
		current = append(current, boardtree.Marker{Kind: boardtree.LocationMarker, Hash: pin.location})
	}
	return slices.Concat(stored, current, identity{newLocationMarker(r.Store.LocateSelf())})
}

// extendRemoteIdentity is extendIdentity for a board that was fetched from remote.
func (r *Replica) extendRemoteIdentity(ctx context.Context, stored identity, remote gitstore.Remote) identity {
	if remote.Bundle {
		return stored
	}
	location := r.Store.Locate(remote)
	if location.Path != "" {
		if session, err := storage.OpenSession(location.Path, r.Env.WithoutRepository()); err == nil {
			defer session.Store.Close()
			return append((&Replica{Session: session}).extendIdentity(ctx, stored), newLocationMarker(location))
		}
	}
	marker, pin := newLocationMarker(location), r.readHomePin()
	// After git remote set-url, the remote-tracking branches are still those of the previous URL.
	if isRepointed := pin.name == remote.Name && pin.location != marker.Hash; remote.Configured && !stored.hasRoots() && !isRepointed {
		stored = append(stored, r.findRootMarkers(ctx, "--exclude=*/kata/board", "--remotes="+remote.Name)...)
	}
	return append(stored, marker)
}

// isSameRepository reports whether the local board ours, and the board theirs from remote, belong to clones of one repository.
func (r *Replica) isSameRepository(ctx context.Context, ours, theirs *boardtree.Tree, remote gitstore.Remote) (bool, error) {
	local, errLocal := ours.ReadIdentity()
	other, errOther := theirs.ReadIdentity()
	if err := cmp.Or(errLocal, errOther); err != nil || identity(local).matches(other) {
		return err == nil, err
	}
	extendedLocal, extendedOther := r.extendIdentity(ctx, local), r.extendRemoteIdentity(ctx, other, remote)
	return !extendedLocal.contradicts(extendedOther) && extendedLocal.matches(extendedOther), nil
}

// IsCloneOf reports whether the boards of two local repositories belong to one project.
func (r *Replica) IsCloneOf(ctx context.Context, other *Replica) bool {
	readTree := func(replica *Replica) *boardtree.Tree {
		tip, _ := replica.Store.Ref(gitstore.BoardRef) // The caller has read both boards.
		tree, _ := boardtree.AtCommit(replica.Store, tip)
		return cmp.Or(tree, boardtree.Open(replica.Store, ""))
	}
	isSame, _ := r.isSameRepository(ctx, readTree(r), readTree(other), r.Store.Remote(other.Store.CommonDir()))
	return isSame
}

// reconcileProjects checks that two boards with no shared history are one project's, and gives them one name.
func (m *merge) reconcileProjects(ctx context.Context) (err error) {
	ours, theirs, remote := m.ours.Manifest, m.theirs.Manifest, m.source.remote
	isHome := m.isHome(remote)
	sharesName := slices.ContainsFunc(ours.Names(), func(name string) bool {
		return slices.ContainsFunc(theirs.Names(), func(other string) bool { return strings.EqualFold(name, other) })
	})
	if !m.source.force {
		// A board that was started in a clone, and named after the remote by default, belongs to the remote's project.
		if !sharesName && (!isHome || ours.Project != m.GetDefaultProject()) {
			return failure.Conflict.New("%s has the board of project %q, and this is %q; if they are one project, merge them with kata sync --force %[1]s",
				sanitize.Quote(remote.Name), theirs.Project, ours.Project).WithCode("foreign_board")
		}
		if isSame, err := m.isSameRepository(ctx, m.ours.Tree, m.theirs.Tree, remote); !isSame {
			return cmp.Or[error](err, failure.Conflict.New("the board %q of %s shares no history with this one, and its repository has neither this one's root commit nor its origin; "+
				"if they are one project, merge them with kata sync --force %[2]s", theirs.Project, remote.Name).WithCode("foreign_board"))
		}
	}
	if sharesName {
		return nil
	}
	kept, other := ours, theirs
	if isHome {
		kept, other = theirs, ours
	}
	m.merged.Tree, err = m.replaceManifest(m.merged.Tree, kept.Project, slices.Concat(kept.Formerly, other.Names()))
	return err
}
