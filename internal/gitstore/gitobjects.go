package gitstore

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/git-kata/kata/internal/gitstore/objectfile"
	"github.com/git-kata/kata/internal/gitstore/platform"
)

// fsyncAllConfig makes git flush what it writes; by default it does not for loose objects or refs.
const fsyncAllConfig = "core.fsync=all"

// gitObjects reads and writes objects through git's plumbing.
type gitObjects struct {
	store *Store
	mu    sync.Mutex
	cat   *catFile
}

// catFile is a running "git cat-file --batch".
type catFile struct {
	cmd    *exec.Cmd
	stop   context.CancelFunc
	in     io.WriteCloser
	out    *bufio.Reader
	stderr strings.Builder
}

func (g *gitObjects) readObject(id ID, limit int) (objectfile.Object, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.cat == nil {
		cat, err := g.store.startCatFile()
		if err != nil {
			return objectfile.Object{}, err
		}
		g.cat = cat
	}
	o, err := g.cat.readObject(id, limit)
	if err == nil || errors.Is(err, ErrMissing) {
		return o, err
	}
	// Git has died, or is in the middle of an object that exceeds limit.
	stderr := g.cat.stopProcess()
	g.cat = nil
	if errors.Is(err, ErrTooLarge) {
		return o, err
	}
	if g.store.format.partial {
		return o, fmt.Errorf("%w, and git could not fetch it: %s", ErrMissing, stderr)
	}
	return o, fmt.Errorf("git cat-file: %w: %s", err, stderr)
}

func (s *Store) startCatFile() (*catFile, error) {
	ctx, stop := context.WithCancel(context.Background())
	c := &catFile{cmd: s.newCommand(ctx, "--no-replace-objects", "cat-file", "--batch"), stop: stop}
	c.cmd.Env = append(c.cmd.Env, "GIT_TERMINAL_PROMPT=0")
	c.cmd.Stderr = &c.stderr
	in, inErr := c.cmd.StdinPipe()
	out, outErr := c.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, c.cmd.Start()); err != nil {
		stop()
		return nil, err
	}
	c.in, c.out = in, bufio.NewReader(out)
	return c, nil
}

func (c *catFile) readObject(id ID, limit int) (objectfile.Object, error) {
	// In a partial clone git may turn to a remote, and that may stall.
	defer time.AfterFunc(time.Minute, c.stop).Stop()
	if _, err := fmt.Fprintln(c.in, id); err != nil {
		return objectfile.Object{}, err
	}
	line, err := c.out.ReadString('\n')
	if err != nil {
		return objectfile.Object{}, err
	}
	_, header, _ := strings.Cut(strings.TrimSpace(line), " ")
	if header == "missing" {
		return objectfile.Object{}, ErrMissing
	}
	kind, size, err := objectfile.ParseHeader(header, limit)
	if err != nil {
		return objectfile.Object{}, err
	}
	data := make([]byte, size+1)
	_, err = io.ReadFull(c.out, data)
	return objectfile.Object{Type: kind, Data: data[:size:size]}, err
}

// stopProcess ends git and returns its stderr.
func (c *catFile) stopProcess() string {
	_ = c.in.Close()
	c.stop()
	_ = c.cmd.Wait()
	return strings.TrimSpace(c.stderr.String())
}

func (g *gitObjects) writeObjects(objects []objectfile.NamedObject) error {
	pack, err := objectfile.EncodePack(objects, g.store.format.newHash())
	if err != nil {
		return err
	}
	args := []string{"-c", fsyncAllConfig, "unpack-objects", "-q"}
	keepPack := g.store.shouldWritePack(objects)
	if keepPack {
		args = []string{"-c", fsyncAllConfig, "index-pack", "--stdin", "--keep=" + keepFileContent}
	}
	stem := g.store.packStem(hex.EncodeToString(pack.Checksum))
	cmd := g.store.newCommand(context.Background(), args...)
	cmd.Stdin = bytes.NewReader(pack.Data)
	if err := runWriter(cmd); err != nil {
		return err
	}
	// Git flushes the files, and not the directories that name them.
	directories := []string{g.store.objectDir()}
	if keepPack {
		g.store.keepFiles.addPath(stem + ".keep")
		return errors.Join(g.store.markPackOwned(stem), platform.FlushDirectories(append(directories, filepath.Dir(stem))...))
	}
	for _, o := range objects {
		directories = append(directories, filepath.Dir(loosePath(directories[0], ID(o.ID))))
	}
	return platform.FlushDirectories(directories...)
}

// runWriter runs a git command that writes to the repository. Git's exit code
// does not say why it could not, so the system's error is taken from its stderr.
func runWriter(cmd *exec.Cmd) error {
	cmd.Env = append(cmd.Env, "LC_ALL=C")
	_, err := captureOutput(cmd)
	if failed, ok := errors.AsType[*GitError](err); ok {
		for _, cause := range []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS, syscall.EACCES} {
			if strings.Contains(strings.ToLower(failed.Stderr), cause.Error()) {
				return fmt.Errorf("git %s: %w", failed.Command, cause)
			}
		}
	}
	return err
}

func (g *gitObjects) Close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.cat != nil {
		g.cat.stopProcess()
		g.cat = nil
	}
	return nil
}
