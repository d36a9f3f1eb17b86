package gitstore

import (
	"context"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/gitstore/gitconfig"
)

// Route is a fetch refspec by which plain git fetch brings a remote's board.
type Route struct {
	Remote, Refspec string
	// Ref is where the board arrives.
	Ref string
}

// Routes reads only the repository's own configuration file, which Open has read already.
func (s *Store) Routes() []Route { return findRoutes(s.local) }

// FindMirrorRoute returns the route, if any, by which plain git fetch overwrites the local board.
func (s *Store) FindMirrorRoute() (Route, bool) {
	for _, route := range findRoutes(s.config()) {
		if route.Ref == BoardRef {
			return route, true
		}
	}
	return Route{}, false
}

func findRoutes(c gitconfig.Config) (routes []Route) {
	var excluded []string
	for _, s := range c {
		remote, isRemote := strings.CutPrefix(s.Key, "remote.")
		remote, isFetch := strings.CutSuffix(remote, ".fetch")
		if !isRemote || !isFetch {
			continue
		}
		from, to, _ := strings.Cut(strings.TrimLeft(s.Value, "+^"), ":")
		middle, matches := matchRef(from, BoardRef)
		switch {
		case matches && s.Value[0] == '^':
			excluded = append(excluded, remote)
		case matches && to != "":
			routes = append(routes, Route{Remote: remote, Refspec: s.Value, Ref: strings.Replace(to, "*", middle, 1)})
		}
	}
	return slices.DeleteFunc(routes, func(r Route) bool { return slices.Contains(excluded, r.Remote) })
}

// matchRef matches one side of a refspec, and returns what its star stands for.
func matchRef(pattern, name string) (middle string, ok bool) {
	before, after, starred := strings.Cut(pattern, "*")
	middle, starts := strings.CutPrefix(name, before)
	middle, ends := strings.CutSuffix(middle, after)
	return middle, starts && ends && (starred || middle == "")
}

// CanAddRoute reports whether the remote can take Refspec. As a remote's only
// refspec it would break git pull, and a partial clone would get a board without its files.
func (s *Store) CanAddRoute(r Remote) bool {
	specs := s.ConfigAll("remote." + r.Name + ".fetch")
	return r.Configured && !s.format.partial && len(specs) > 0 && !slices.ContainsFunc(specs, func(spec string) bool {
		_, excludes := matchRef(strings.TrimPrefix(spec, "^"), BoardRef)
		return excludes && spec[0] == '^'
	})
}

// SetRoute gives the remote its Refspec, replacing any that a rename of the remote left.
func (s *Store) SetRoute(ctx context.Context, r Remote) error {
	if _, done := s.routedRemotes.Load(r.Name); done {
		return nil
	}
	_, err := s.Git(ctx, "config", "--local", "--replace-all", "remote."+r.Name+".fetch", r.Refspec(), ":"+trackedRefs)
	if err == nil {
		s.routedRemotes.Store(r.Name, true)
	}
	return err
}
