package replication

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
)

// isHome compares display names, since kata.remote may be a URL with a password.
func (r *Replica) isHome(remote gitstore.Remote) bool {
	home, err := r.resolveRemote("")
	return err == nil && home.Name == remote.Name
}

func (r *Replica) listRemotes() []string {
	return slices.DeleteFunc(r.Store.ConfigSections("remote"), func(name string) bool { return r.Store.Config("remote."+name+".url") == "" })
}

// resolveRemote identifies a remote by its name, URL or path; "" is the home remote.
func (r *Replica) resolveRemote(source string) (gitstore.Remote, error) {
	if source = cmp.Or(source, r.GetHomeRemote()); source != "" {
		return r.Store.Remote(source), nil
	}
	if remotes := r.listRemotes(); len(remotes) > 0 {
		return gitstore.Remote{}, failure.Usage.New("the board could sync with %s; pick one with git config kata.remote NAME", failure.List(remotes)).WithCode("no_remote")
	}
	return gitstore.Remote{}, failure.Unavailable.New("this repository has no remote; add one with git remote add origin URL, or give kata sync a URL or a path").WithCode("no_remote")
}

// GetDefaultProject names a new board after the remote, so that every clone chooses the same name, else after the directory.
func (r *Replica) GetDefaultProject() string {
	source := filepath.ToSlash(r.RootDirectory())
	if remotes := r.listRemotes(); len(remotes) > 0 {
		remote := remotes[max(slices.Index(remotes, cmp.Or(r.Store.Config("kata.remote"), r.getOriginRemote())), 0)]
		source = filepath.ToSlash(r.Store.Config("remote." + remote + ".url"))
	}
	if u, err := url.Parse(source); err == nil && u.Host != "" {
		source = u.Path // The rest may contain a password or a token.
	}
	name := path.Base(strings.TrimSuffix(strings.TrimRight(source, "/"), ".git"))
	name = strings.ReplaceAll(name[strings.LastIndexByte(name, ':')+1:], "#", "-")
	if issue.CheckNonBlank("project name", name, issue.MaxName) != nil || strings.Trim(name, "./") == "" {
		return "board"
	}
	return name
}
