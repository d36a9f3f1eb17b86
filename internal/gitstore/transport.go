package gitstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Link is one process's exclusive connection to a remote. It does not block writers.
type Link struct {
	Remote
	LinkOptions
	store   *Store
	release func()
	// responded says that the remote has answered a fetch, and remoteMayHaveChanged that a push has failed or moved something.
	responded, remoteMayHaveChanged bool
}

// LinkOptions says how git is to be run.
type LinkOptions struct {
	// Timeout is how long git may go without a sign of progress.
	Timeout time.Duration
	// Prompt lets git and ssh ask for a password at the terminal.
	Prompt bool
	// Progress, if set, receives git's latest output while a transfer is slow, and then "".
	Progress func(string)
}

// Dial waits until no other kata of this repository talks to the remote, since
// two would fight over the tracking refs. It gives up once the remote has
// answered none of them for the timeout.
func (s *Store) Dial(ctx context.Context, r Remote, opts LinkOptions) (*Link, error) {
	for {
		lastAnswer := s.Note(r.getLockName())
		waiting, cancel := context.WithTimeout(ctx, opts.Timeout)
		release, err := s.AcquireNamedLock(waiting, r.getLockName())
		cancel()
		switch {
		case err == nil:
			s.recordURLRemote(r)
			return &Link{Remote: r, LinkOptions: opts, store: s, release: release}, nil
		case ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded):
			return nil, err
		case s.Note(r.getLockName()) == lastAnswer:
			return nil, &LinkError{Reason: fmt.Sprintf("another kata has been busy with it for over %s", opts.Timeout)}
		}
	}
}

func (r Remote) getLockName() string { return "link-" + strings.ReplaceAll(r.key, "/", "-") }

// Close releases the lock on the remote.
func (l *Link) Close() {
	if l.responded {
		_ = l.store.SetNote(l.getLockName(), time.Now().Format(time.RFC3339Nano)) // It only extends the timeout of other processes.
	}
	l.release()
}

// Idle reports whether every push so far found the remote up to date.
func (l *Link) Idle() bool { return !l.remoteMayHaveChanged }

// PushesElsewhere reports whether pushes go to another URL than fetches, so that a fetch may not show them.
func (l *Link) PushesElsewhere(ctx context.Context) bool {
	from, _ := l.store.Git(ctx, "remote", "get-url", "--", l.source) // A URL is no remote, and gives "" twice.
	to, _ := l.store.Git(ctx, "remote", "get-url", "--push", "--", l.source)
	return from != to
}

// Push points all the names at a commit, or none. It only moves a name forward,
// unless leases gives the commit that it may replace.
func (l *Link) Push(ctx context.Context, id ID, names []string, leases Heads) error {
	args := []string{"-c", "push.negotiate=false"}
	if l.Configured {
		args = append(args, "-c", "remote."+l.Name+".mirror=false")
	}
	args = append(args, "push", "--porcelain", "--progress", "--no-verify", "--no-follow-tags", "--no-recurse-submodules", "--no-signed")
	if len(names) > 1 {
		args = append(args, "--atomic")
	}
	var specs []string
	for _, name := range names {
		specs = append(specs, string(id)+":"+name)
		if old := leases[name]; old != "" {
			args = append(args, "--force-with-lease="+name+":"+string(old))
		}
	}
	out, _, err := l.runTransfer(ctx, slices.Concat(args, []string{"--", l.source}, specs))
	l.remoteMayHaveChanged = l.remoteMayHaveChanged || err != nil || strings.Count(out, "\n=\t") < len(names)
	if failed, ok := errors.AsType[*LinkError](err); ok {
		failed.addRejections(out)
	}
	if err != nil {
		return err
	}
	for _, name := range names {
		_ = l.store.Track(ctx, l.Tracking(name), id) // The next fetch does it otherwise.
	}
	return nil
}

// LinkError says why a remote could not be fetched from or pushed to. It holds no credentials.
type LinkError struct {
	Reason string
	// Refused says that the remote rejected a push, so no ref was updated.
	Refused bool
	// Stalled says that git was stopped, so a push may still be applied.
	Stalled bool
}

func (e *LinkError) Error() string { return e.Reason }

// addRejections reads the porcelain output of a push.
func (e *LinkError) addRejections(out string) {
	for line := range strings.Lines(out) {
		if fields := strings.Split(strings.TrimSpace(line), "\t"); len(fields) == 3 && fields[0] == "!" {
			_, name, _ := strings.Cut(fields[1], ":")
			e.Reason = name + " " + fields[2] + "; " + e.Reason
			e.Refused = e.Refused || strings.Contains(fields[2], "rejected]")
		}
	}
}
