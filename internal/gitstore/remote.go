package gitstore

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
)

// BoardBranch holds the board on a host that accepts only branches.
const BoardBranch = "refs/heads/kata/board"

// Remote is another repository: a configured remote, a URL, a path or a bundle.
type Remote struct {
	// Name is safe to show, and so has no password.
	Name string
	// Configured says that Name is one of this repository's remotes.
	Configured bool
	// Bundle marks a file, which can only be fetched from.
	Bundle bool
	// source is what git is given, and key the directory of its tracking refs.
	source, key string
}

// Remote identifies a remote by its name, URL or path.
func (s *Store) Remote(source string) Remote {
	if url := s.Config("remote." + source + ".url"); url != "" {
		return Remote{Name: source, Configured: true, Bundle: isBundle(resolvePath(s.dir, url)), source: source, key: source}
	}
	r := Remote{Name: stripCredentials(source), source: source}
	// Git would look for a relative path from the top of the working tree.
	if path := resolvePath(s.dir, source); pathExists(path) {
		r.source, r.Bundle = path, isBundle(path)
	}
	sum := sha256.Sum256([]byte(stripCredentials(r.source)))
	r.key = fmt.Sprintf("url-%x", sum[:6])
	return r
}

func isBundle(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	start := make([]byte, len("# v2 git bundle"))
	_, err = io.ReadFull(f, start)
	return err == nil && strings.HasSuffix(string(start), " git bundle")
}

// stripCredentials takes the user, password and query out of each URL in a text, since any may be a token.
func stripCredentials(text string) string {
	// A password that was not escaped may hold a slash or a space. Digits after the colon are a port.
	text = regexp.MustCompile(`(://)[^/\s:@\[]*:\d*[^\d/\s'@][^@'\n]*@`).ReplaceAllString(text, "$1@")
	text = regexp.MustCompile(`(://)[^/\s]*@`).ReplaceAllString(text, "$1")
	return regexp.MustCompile(`(://[^\s?']*)\?[^\s']*`).ReplaceAllString(text, "$1")
}

// Directories of tracking refs. A branch's copy lies apart, or a plain "git fetch --prune" would delete it.
const (
	trackedRefs     = "refs/kata-remotes/"
	trackedBranches = "refs/kata-branches/"
)

// Git keeps its copy of BoardBranch between these two, under the remote's name.
const fetchedBranches, fetchedBoard = "refs/remotes/", "/kata/board"

// Tracking is the local ref that follows name, BoardRef or BoardBranch, on the remote.
func (r Remote) Tracking(name string) string {
	if name == BoardBranch {
		return trackedBranches + r.key + "/board"
	}
	return trackedRefs + r.key + "/board"
}

// Refspec makes a plain git fetch bring the remote's board. It is a pattern,
// because an exact name would fail every fetch while the remote has no board.
func (r Remote) Refspec() string { return "+refs/kata/*:" + trackedRefs + r.key + "/*" }

// Heads maps BoardRef and BoardBranch, as far as a remote has them, to their commits.
type Heads map[string]ID

// Heads is what the remote held when it was last reached.
func (s *Store) Heads(r Remote) (Heads, error) {
	heads := Heads{}
	for _, name := range []string{BoardRef, BoardBranch} {
		id, err := s.Ref(r.Tracking(name))
		if err != nil {
			return nil, err
		}
		if id != "" {
			heads[name] = id
		}
	}
	return heads, nil
}

// FetchedBranch is git's own copy of the remote's BoardBranch.
func FetchedBranch(remote string) string { return fetchedBranches + remote + fetchedBoard }

// TrackingRefs lists the local copies of every remote's board: kata's, and git's own of BoardBranch.
func (s *Store) TrackingRefs() (map[string]ID, error) {
	refs, err := s.Refs("refs/kata-")
	if err != nil {
		return nil, err
	}
	branches, err := s.Refs(fetchedBranches)
	for name, id := range branches {
		if strings.HasSuffix(name, fetchedBoard) {
			refs[name] = id
		}
	}
	return refs, err
}

// ClearReflog clears a ref's reflog, if it has one, so that its earlier commits can be pruned.
func (s *Store) ClearReflog(ctx context.Context, ref string) (err error) {
	if _, none := s.Git(ctx, "reflog", "exists", ref); none == nil {
		_, err = s.Git(ctx, "reflog", "expire", "--expire=all", "--expire-unreachable=all", ref)
	}
	return err
}

// Track points a tracking ref at a commit.
func (s *Store) Track(ctx context.Context, ref string, id ID) error {
	if current, err := s.Ref(ref); current == id || err != nil {
		return err
	}
	_, err := s.Git(ctx, "update-ref", ref, string(id))
	return err
}

// Shallow lists the commits whose parents this clone lacks.
func (s *Store) Shallow() (ids []ID) {
	data, _ := os.ReadFile(resolvePath(s.commonDir, "shallow")) // Without the file there are none.
	for field := range strings.FieldsSeq(string(data)) {
		if id, ok := ParseID(field); ok {
			ids = append(ids, id)
		}
	}
	return ids
}
