package gitstore

import (
	"crypto/sha1" //nolint:gosec // git names objects by it
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore/gitconfig"
	"github.com/git-kata/kata/internal/gitstore/objectfile"
)

// format is how a repository stores objects and refs.
type format struct {
	// idSize is the length of an object's hash in bytes.
	idSize   int
	reftable bool
	// partial is set in a partial clone, where git can fetch a missing object.
	partial bool
	// unknownExtension is set by an extension unknown here: only git may touch the files.
	unknownExtension bool
}

func readFormat(local gitconfig.Config) (format, error) {
	f := format{idSize: sha1.Size}
	if v := local.Get("core.repositoryformatversion"); v != "" && v != "0" && v != "1" {
		f.unknownExtension = true
	}
	for _, s := range local {
		if strings.HasPrefix(s.Key, "remote.") && strings.HasSuffix(s.Key, ".promisor") {
			f.partial = f.partial || gitconfig.IsTrue(s.Value)
		}
		name, ok := strings.CutPrefix(s.Key, "extensions.")
		if !ok {
			continue
		}
		switch name {
		case "objectformat":
			if s.Value == "sha256" {
				f.idSize = sha256.Size
			} else if s.Value != "sha1" {
				return f, failure.Unavailable.New("this repository names its objects by %q, which kata does not know; upgrade kata", s.Value)
			}
		case "refstorage":
			f.reftable = s.Value != "files"
		case "partialclone":
			f.partial = true
		case "noop", "noop-v1", "preciousobjects", "worktreeconfig", "relativeworktrees":
		default:
			f.unknownExtension = true
		}
	}
	return f, nil
}

func (f format) isSHA256() bool { return f.idSize == sha256.Size }

func (f format) newHash() hash.Hash {
	if f.isSHA256() {
		return sha256.New()
	}
	return sha1.New() //nolint:gosec // git names objects by it
}

// hashObject is the name that an object has in this repository.
func (f format) hashObject(o objectfile.Object) ID {
	var buf [64]byte
	h := f.newHash()
	header := append(append(buf[:0], o.Type.String()...), ' ')
	h.Write(append(strconv.AppendInt(header, int64(len(o.Data)), 10), 0))
	h.Write(o.Data)
	return ID(hex.EncodeToString(h.Sum(buf[:0])))
}

// isValidID reports whether id is well formed and of this repository's length.
func (f format) isValidID(id ID) bool {
	return len(id) == 2*f.idSize && isLowerHex(string(id))
}
