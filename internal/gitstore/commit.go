package gitstore

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/git-kata/kata/internal/gitstore/objectfile"
)

// Signature says who made a commit, and when, to the second.
type Signature struct {
	Name, Email string
	When        time.Time
}

// Commit is a commit, without any extra header.
type Commit struct {
	Tree              ID
	Parents           []ID
	Author, Committer Signature
	Message           string
	// IsSigned is set by a reader if the commit has a cryptographic signature, valid or not.
	IsSigned bool
}

func decodeCommit(id ID, data []byte) (Commit, error) {
	var c Commit
	if isSHA256(id) {
		c, data = cutSHA256Headers(data)
	}
	var decoded object.Commit
	if err := decoded.Decode(objectfile.Object{Type: plumbing.CommitObject, Data: data}.Encoded()); err != nil {
		return Commit{}, fmt.Errorf("commit %s: %w", id, objectfile.ErrCorrupt)
	}
	c.Author, c.Committer, c.Message = decodeSignature(decoded.Author, data), decodeSignature(decoded.Committer, data), decoded.Message
	headers, _, _ := bytes.Cut(data, []byte("\n\n"))
	c.IsSigned = bytes.Contains(headers, []byte("\ngpgsig"))
	c.Tree = cmp.Or(c.Tree, ID(decoded.TreeHash.String()))
	for _, parent := range decoded.ParentHashes {
		c.Parents = append(c.Parents, ID(parent.String()))
	}
	return c, nil
}

func decodeSignature(s object.Signature, commit []byte) Signature {
	switch _, offset := s.When.Zone(); {
	case offset == 0:
		s.When = s.When.UTC()
	case offset > 0 && offset < 3600 && !bytes.Contains(commit, fmt.Appendf(nil, "> %d +00", s.When.Unix())):
		s.When = s.When.In(time.FixedZone("", -offset)) // go-git drops the sign of a zone such as -0030.
	}
	return Signature(s)
}

func encodeCommit(c Commit) objectfile.Object {
	commit := object.Commit{Author: cleanSignature(c.Author), Committer: cleanSignature(c.Committer), Message: cleanMessage(c.Message)}
	if !isSHA256(c.Tree) {
		commit.TreeHash = c.Tree.toHash()
		for _, parent := range c.Parents {
			commit.ParentHashes = append(commit.ParentHashes, parent.toHash())
		}
	}
	o, _ := objectfile.Encode(commit.Encode) // Only the writer can fail, and it is memory.
	if isSHA256(c.Tree) {
		o.Data = setSHA256Headers(o.Data, c)
	}
	return o
}

func cleanMessage(message string) string {
	if message = strings.ReplaceAll(message, "\x00", ""); message != "" && !strings.HasSuffix(message, "\n") {
		message += "\n"
	}
	return message
}

func cleanSignature(s Signature) object.Signature {
	return object.Signature{Name: cmp.Or(CleanIdentity(s.Name), "unknown"), Email: CleanIdentity(s.Email), When: s.When}
}

// CleanIdentity drops the characters that would end a name or an address early.
func CleanIdentity(s string) string {
	return strings.TrimSpace(strings.Map(func(c rune) rune {
		if c < ' ' || c == '<' || c == '>' {
			return -1
		}
		return c
	}, s))
}
