package importer

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	json "encoding/json/v2"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/parallel"
	"github.com/git-kata/kata/internal/sanitize"
)

// MaxRecord is the maximum size of one JSON record, in bytes.
const MaxRecord = 16 << 20

// object is one JSON object of a file, and the line that it starts on.
type object struct {
	Location
	text []byte
}

// scanner reads the objects of a file: JSON lines, indented JSON, or the elements of arrays, which may be nested once.
type scanner struct {
	in  *lineCounter
	dec *jsontext.Decoder
	// sawArray distinguishes an empty array from an empty file.
	sawArray bool
}

func newScanner(r io.Reader) *scanner {
	in := &lineCounter{r: r, line: 1}
	return &scanner{in: in, dec: jsontext.NewDecoder(in, lenientOptions())}
}

// lenientOptions accepts duplicate keys and unpaired surrogate escapes, which other encoders write.
func lenientOptions() json.Options {
	return json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// readObject returns the next object, or io.EOF after the last.
func (s *scanner) readObject() (object, error) {
	for {
		kind := s.dec.PeekKind()
		if kind != ']' && (kind != '[' || s.dec.StackDepth() > 1) {
			break
		}
		s.sawArray = true
		if _, err := s.dec.ReadToken(); err != nil {
			return object{}, s.wrapError(err)
		}
	}
	text, err := s.dec.ReadValue()
	if err != nil {
		return object{}, s.wrapError(err)
	}
	end := s.dec.InputOffset()
	o := object{Location: Location{Line: s.in.advanceTo(end - int64(len(text)))}, text: bytes.Clone(text)}
	s.in.advanceTo(end)
	switch {
	case text.Kind() != '{':
		return o, o.newError("found %s where a JSON object should be", sanitize.Cut(string(text), 40))
	case !utf8.Valid(text):
		return o, o.newError("the text is not UTF-8; save the file as UTF-8")
	}
	return o, nil
}

// wrapError adds the line number to a decoder error.
func (s *scanner) wrapError(err error) error {
	if errors.Is(err, errTooLong) {
		return Location{Line: s.in.findRecordLine()}.newError("the record is over %d MiB, the limit for import; shorten or remove it", MaxRecord>>20)
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case err == io.EOF: //nolint:errorlint // The decoder gives it bare, and only between records.
		return err
	case !ok:
		return failure.Validation.New("%w; check the path", cmp.Or(errors.Unwrap(err), err))
	}
	start := s.in.findRecordLine()
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return Location{Line: start}.newError("the file ends in the middle of its JSON; export it again")
	}
	at := Location{Line: s.in.advanceTo(syntax.ByteOffset)}
	switch {
	case bytes.HasPrefix(s.in.unread.Bytes(), []byte("<<<<<<<")):
		return at.newError("the file holds an unresolved git conflict; resolve it, or export again")
	case start < at.Line:
		return at.newError("not valid JSON (%v) in the record that starts on line %d; correct it, or export again", syntax.Err, start)
	}
	return at.newError("not valid JSON (%v); correct the line, or export again", syntax.Err)
}

// decodeJSON reads text, which is the object or a part of it, as a T.
func decodeJSON[T any](o object, text []byte) (v T, err error) {
	err = json.Unmarshal(text, &v, lenientOptions())
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case err == nil:
		return v, nil
	case !ok:
		return v, o.newError("a part of the record is missing; export again")
	}
	field := strings.TrimPrefix(string(semantic.JSONPointer), "/")
	if errors.Is(err, errTime) {
		return v, o.newError("%s: %v", field, semantic.Err)
	}
	return v, o.newError("%s holds a value of the wrong type (%v); correct it, or export again", field, semantic.JSONKind)
}

// decodeAll parses first and all following objects in parallel, and passes the results to use in file order.
func decodeAll[T any](s *scanner, first object, parse func(object) (T, error), use func(T) error) error {
	const batchBytes = 4 << 20
	batch, size := []object{first}, 0
	for {
		o, scanErr := s.readObject()
		if scanErr == nil {
			batch, size = append(batch, o), size+len(o.text)
			if size < batchBytes {
				continue
			}
		}
		parsed, errs := make([]T, len(batch)), make([]error, len(batch))
		_ = parallel.For(len(batch), func(i int) error {
			parsed[i], errs[i] = parse(batch[i])
			return nil // The error to report is the first in the file, not the first found.
		})
		for i, err := range errs {
			if err == nil {
				err = use(parsed[i])
			}
			if err != nil {
				return err
			}
		}
		if errors.Is(scanErr, io.EOF) {
			return nil
		}
		if scanErr != nil {
			return scanErr
		}
		batch, size = batch[:0], 0
	}
}

var errTooLong = errors.New("record too long")

// lineCounter is a reader that buffers the bytes after the last record, to count
// their lines and to enforce MaxRecord.
type lineCounter struct {
	r      io.Reader
	unread bytes.Buffer
	// offset and line are the file position where unread starts.
	offset int64
	line   int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	const separators = 64
	capacity := MaxRecord + separators - c.unread.Len()
	if capacity <= 0 {
		return 0, errTooLong
	}
	n, err := io.ReadFull(c.r, p[:min(len(p), capacity)])
	c.unread.Write(p[:n])
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return n, err
}

// advanceTo discards the bytes before offset, and returns its line number.
func (c *lineCounter) advanceTo(offset int64) int {
	if offset > c.offset {
		c.line += bytes.Count(c.unread.Next(int(offset-c.offset)), []byte("\n"))
		c.offset = offset
	}
	return c.line
}

// findRecordLine returns the line on which the next record starts.
func (c *lineCounter) findRecordLine() int {
	rest := bytes.TrimLeft(c.unread.Bytes(), " \t\r\n,[")
	return c.advanceTo(c.offset + int64(c.unread.Len()-len(rest)))
}
