package importer

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/failure"
)

// File is a parsed export.
type File struct {
	Format Format
	// Project is the name in kata's own export.
	Project string
	// Records are the normalized issues of another tracker.
	Records []*Record

	native  []nativeIssue
	queries []boardtree.QueryVersion
	diagnostics
}

// Options resolves what a file leaves ambiguous.
type Options struct {
	// Project selects a project of a kenn-io/kata export, or a tag of a Task Master file.
	Project string
	// IDPrefix is prepended to the ids of the file.
	IDPrefix string
	// DateOrder is "dmy" or "mdy", for a CSV file with dates such as 01/02/2026.
	DateOrder string
}

// parseResult is the result of parsing one object.
type parseResult struct {
	record *Record
	diagnostics
}

// detectionSize is the number of bytes in which Read looks for a JSON value or a CSV header.
const detectionSize = 256 << 10

// Read parses an export, detecting the format from its content.
func Read(r io.Reader, options Options) (*File, error) {
	in := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), detectionSize)
	head, err := in.Peek(detectionSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, failure.Validation.New("%w; check the path", err)
	}
	f := &File{}
	if isJSON(head) {
		err = f.readJSON(in, options)
	} else {
		err = f.readCSV(in, head, options)
	}
	if err != nil {
		return nil, err
	}
	return f, f.finishReading(options)
}

// isJSON also accepts blank input and a conflict marker, for which the JSON scanner has errors.
func isJSON(head []byte) bool {
	text := bytes.TrimLeft(head, " \t\r\n[]")
	return len(text) == 0 || text[0] == '{' || bytes.HasPrefix(text, []byte("<<<<<<<"))
}

func (f *File) readJSON(r io.Reader, options Options) error {
	s := newScanner(r)
	first, err := s.readObject()
	if errors.Is(err, io.EOF) && s.sawArray {
		f.Format = GitHub
		return nil
	} else if errors.Is(err, io.EOF) {
		return failure.Validation.New("the file is empty; check that the export succeeded").WithCode("import_unreadable")
	} else if err != nil {
		return fmt.Errorf("%w\n%s", err, knownFormats)
	}
	if f.Format, err = detectFormat(first); err != nil {
		return err
	}
	switch f.Format {
	case Native:
		return f.readNative(s, first)
	case Upstream:
		return f.readUpstream(s, first, options.Project)
	case TaskMaster:
		return f.readTaskMaster(s, first, options.Project)
	case Beads:
		err = decodeAll(s, first, parseBeads, f.addResult)
		f.deferBeadsLeaves()
		return err
	default:
		return decodeAll(s, first, parseGitHub, f.addResult)
	}
}

func (f *File) finishReading(options Options) error {
	switch {
	case options.Project != "" && f.Format != Upstream && f.Format != TaskMaster:
		return failure.Usage.New("--from-project is for a kenn-io/kata export or a Task Master file, and this is a %s one; leave it out", f.Format)
	case options.DateOrder != "" && !f.Format.isCSV():
		return failure.Usage.New("--date-order is for a CSV file, and this is a %s one; leave it out", f.Format)
	case options.IDPrefix != "" && (f.Format == Native || f.Format == Upstream):
		return failure.Usage.New("--id-prefix does not apply to a %s export, whose ids are unique; leave it out", f.Format)
	case strings.ContainsAny(options.IDPrefix, "# \t\r\n"):
		return failure.Usage.New("--id-prefix %q cannot be part of a ref; use one such as web-", options.IDPrefix)
	}
	for _, r := range f.Records {
		if r.ID = options.IDPrefix + r.ID; r.InternalID != "" {
			r.InternalID = options.IDPrefix + r.InternalID
		}
		for i := range r.Links {
			r.Links[i].To = options.IDPrefix + r.Links[i].To
		}
	}
	return f.normalizeRecords()
}

const knownFormats = "import reads the JSON of kata, kenn-io/kata, beads, GitHub and Task Master, CSV with a Title or Summary column, and a Backlog.md directory"

func (f *File) addResult(p parseResult) error {
	if p.record != nil {
		f.Records = append(f.Records, p.record)
	}
	f.addAll(p.diagnostics)
	return nil
}

// detectFormat identifies the format by the keys of the first object.
func detectFormat(first object) (Format, error) {
	keys, err := decodeJSON[map[string]jsontext.Value](first, first.text)
	has := func(key string) bool { return keys[key] != nil }
	switch {
	case err != nil:
		return "", err
	case has("kata_export"):
		return Native, nil
	case has("kind") && has("data"):
		return Upstream, nil
	case has("number") || has("state") || has("createdAt"):
		return GitHub, nil
	case has("id") && (has("title") || has("status")) || has("_type") || has("_schema"):
		return Beads, nil
	case len(findTaskLists(keys)) > 0:
		return TaskMaster, nil
	}
	return "", first.newError("the format is not known; %s", knownFormats)
}
