package replication

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/gitstore"
)

// homeNote has the name and the location hash of the remote that this clone has published to by default.
const homeNote = "home"

type homePin struct{ name, location string }

func (r *Replica) readHomePin() homePin {
	location, name, _ := strings.Cut(r.Store.Note(homeNote), " ")
	return homePin{name, location}
}

// pinHome keeps a remote as the default, whatever branch is checked out later.
func (r *Replica) pinHome(remote gitstore.Remote) {
	if pin := (homePin{remote.Name, newLocationMarker(r.Store.Locate(remote)).Hash}); pin != r.readHomePin() {
		_ = r.Store.SetNote(homeNote, pin.location+" "+pin.name) // On an error, the next sync chooses again.
	}
}

// GetHomeRemote returns the default remote: kata.remote, else the one that this clone has synced with, else the one that git push would use. It may be "".
func (r *Replica) GetHomeRemote() string {
	if configured := r.Store.Config("kata.remote"); configured != "" {
		return configured
	}
	if pinned := r.findPinnedRemote(); pinned != "" {
		return pinned
	}
	origin := r.getOriginRemote()
	if r.isLegacyHome(origin) {
		return origin
	}
	return cmp.Or(r.getPushRemote(), origin)
}

// findPinnedRemote prefers the pin's location, which survives git remote rename, to its name, which survives git remote set-url.
func (r *Replica) findPinnedRemote() string {
	pin, remotes := r.readHomePin(), r.listRemotes()
	if pin.name == "" {
		return ""
	}
	hasPinnedLocation := func(name string) bool {
		return newLocationMarker(r.Store.Locate(r.Store.Remote(name))).Hash == pin.location
	}
	sameName := slices.DeleteFunc(slices.Clone(remotes), func(name string) bool { return name != pin.name })
	sameLocation := slices.DeleteFunc(slices.Concat(sameName, remotes), func(name string) bool { return !hasPinnedLocation(name) })
	return cmp.Or(append(sameLocation, sameName...)...)
}

// isLegacyHome reports whether a kata that kept no pin has synced with the remote, which was then the default.
func (r *Replica) isLegacyHome(name string) bool {
	if name == "" || name != r.getOriginRemote() || r.readHomePin().name != "" {
		return false
	}
	_, isRecorded := r.readTrackingRecords()[name]
	heads, _ := r.Store.Heads(r.Store.Remote(name))
	return !isRecorded && len(heads) > 0
}

// getOriginRemote returns the remote that the repository was cloned from: origin, else the only remote. It may be "".
func (r *Replica) getOriginRemote() string {
	switch remotes := r.listRemotes(); {
	case slices.Contains(remotes, "origin"):
		return "origin"
	case len(remotes) == 1:
		return remotes[0]
	default:
		return ""
	}
}

// getPushRemote returns the remote that git's configuration chooses for git push on the current branch, or "".
func (r *Replica) getPushRemote() string {
	origin, section := r.getOriginRemote(), ""
	// Git is asked for the current branch only where the answer can matter.
	if slices.ContainsFunc(r.Store.ConfigSections("branch"), func(branch string) bool {
		return r.Store.Config("branch."+branch+".pushRemote") != "" || cmp.Or(r.Store.Config("branch."+branch+".remote"), origin) != origin
	}) {
		ref, _ := r.Store.Git(context.Background(), "symbolic-ref", "--quiet", "HEAD") // A detached HEAD has no branch.
		section = "branch." + strings.TrimPrefix(ref, "refs/heads/")
	}
	remote := cmp.Or(r.Store.Config(section+".pushRemote"), r.Store.Config("remote.pushDefault"), r.Store.Config(section+".remote"))
	if remote == "." {
		return ""
	}
	return remote
}
