package gitstore

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/git-kata/kata/internal/gitstore/objectfile"
)

// go-git v5 has 20-byte object IDs. This file converts the fields of commits and trees that hold 32-byte ones.

func isSHA256(id ID) bool { return len(id) == 2*sha256.Size }

// cutSHA256Headers reads the tree and parent headers of a commit, and replaces them with a zero SHA-1 tree.
func cutSHA256Headers(data []byte) (c Commit, rest []byte) {
	for key := "tree "; ; key = "parent " {
		line, next, _ := bytes.Cut(data, []byte("\n"))
		value, hasKey := bytes.CutPrefix(line, []byte(key))
		id, ok := ParseID(string(value))
		switch {
		case (!hasKey || !ok) && c.Tree == "":
			return c, nil
		case !hasKey || !ok:
			return c, fmt.Appendf(nil, "tree %s\n%s", plumbing.ZeroHash, data)
		case c.Tree == "":
			c.Tree = id
		default:
			c.Parents = append(c.Parents, id)
		}
		data = next
	}
}

// setSHA256Headers replaces the tree header of an encoded commit with the tree and parents of c.
func setSHA256Headers(data []byte, c Commit) []byte {
	headers := fmt.Appendf(nil, "tree %s\n", c.Tree)
	for _, parent := range c.Parents {
		headers = fmt.Appendf(headers, "parent %s\n", parent)
	}
	_, rest, _ := bytes.Cut(data, []byte("\n"))
	return append(headers, rest...)
}

func decodeSHA256Tree(id ID, data []byte) (entries []Entry, err error) {
	for len(data) > 0 {
		header, rest, _ := bytes.Cut(data, []byte{0})
		digits, name, _ := bytes.Cut(header, []byte(" "))
		mode, err := filemode.New(string(digits))
		if err != nil || len(name) == 0 || len(rest) < sha256.Size || bytes.ContainsRune(name, '/') {
			return nil, newCorruptTreeError(id)
		}
		if data = rest[sha256.Size:]; mode != filemode.Submodule {
			entries = append(entries, Entry{Name: string(name), ID: ID(hex.EncodeToString(rest[:sha256.Size])), Dir: mode == filemode.Dir})
		}
	}
	return entries, nil
}

func encodeSHA256Tree(entries []Entry) objectfile.Object {
	var data []byte
	for _, e := range entries {
		data = e.ID.appendRaw(fmt.Appendf(data, "%o %s\x00", uint32(e.fileMode()), e.Name))
	}
	return objectfile.Object{Type: plumbing.TreeObject, Data: data}
}
