package gitstore

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sync/errgroup"

	"github.com/git-kata/kata/internal/gitstore/objectfile"
)

// PutSignedCommit is PutCommit with a signature. Git makes it, so that every signing setting
// of the user's applies. It flushes the batch, since git needs the tree and the parents.
func (b *Batch) PutSignedCommit(ctx context.Context, c Commit) (ID, error) {
	if err := b.Flush(); err != nil {
		return "", err
	}
	args := []string{"--no-replace-objects", "-c", "i18n.commitEncoding=UTF-8", "commit-tree", "--gpg-sign"}
	for _, parent := range c.Parents {
		args = append(args, "-p", string(parent))
	}
	cmd := b.store.newCommand(ctx, append(args, string(c.Tree))...)
	cmd.Stdin = strings.NewReader(cleanMessage(c.Message))
	for role, signature := range map[string]Signature{"AUTHOR": c.Author, "COMMITTER": c.Committer} {
		s := cleanSignature(signature)
		cmd.Env = append(cmd.Env, "GIT_"+role+"_NAME="+s.Name, "GIT_"+role+"_EMAIL="+s.Email,
			fmt.Sprintf("GIT_%s_DATE=@%d %s", role, max(s.When.Unix(), 0), s.When.Format("-0700")))
	}
	out, err := captureOutput(cmd)
	if err != nil {
		return "", err
	}
	// Git does not flush the object, so the batch writes it again.
	data, err := b.store.readTypedObject(plumbing.CommitObject, ID(strings.TrimSpace(out)), objectfile.MaxSize)
	if err != nil {
		return "", err
	}
	return b.putObject(objectfile.Object{Type: plumbing.CommitObject, Data: data}), nil
}

// Verification is git's check of one commit's signature.
type Verification struct {
	// Code is the letter of git log's %G? format.
	Code string
	// Key is the key's fingerprint, or its ID if the key is not available. Signer is its owner.
	Key, Signer string
}

// VerifyCommits checks signatures with the user's keyring and allowed signers, on all cores.
func (s *Store) VerifyCommits(ctx context.Context, commits []ID) ([]Verification, error) {
	const chunkSize, fieldCount = 32, 4
	results := make([]Verification, len(commits))
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	start := 0
	for chunk := range slices.Chunk(commits, chunkSize) {
		chunkResults := results[start:][:len(chunk)]
		start += len(chunk)
		workers.Go(func() error {
			args := []string{"--no-replace-objects", "log", "--no-show-signature", "--no-notes", "--no-walk=unsorted", "--format=%x00%G?%x00%GF%x00%GK%x00%GS%x00"}
			for _, id := range chunk {
				args = append(args, string(id))
			}
			out, err := s.Git(ctx, append(args, "--")...)
			fields := strings.Split(out, "\x00")
			if err == nil && len(fields) != len(chunk)*(fieldCount+1)+1 {
				err = fmt.Errorf("git log printed %d fields for %d commits", len(fields), len(chunk))
			}
			for i := 0; err == nil && i < len(chunk); i++ {
				f := fields[i*(fieldCount+1)+1:]
				if chunkResults[i] = (Verification{Code: f[0], Key: f[1], Signer: f[3]}); f[1] == "" {
					chunkResults[i].Key = f[2]
				}
			}
			return err
		})
	}
	return results, workers.Wait()
}
