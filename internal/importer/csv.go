package importer

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/git-kata/kata/internal/failure"
)

// maxTitleRows is the number of rows above the header that readCSV skips.
const maxTitleRows = 20

// csvRow is a row that has some text.
type csvRow struct {
	Location
	cells []string
}

// csvTable is a CSV file below its header.
type csvTable struct {
	*File
	columns   []column
	rows      []csvRow
	dateOrder string
	// names maps Jira's account ids to display names.
	names map[string]string
	// seenStatuses and titleCounts are keyed by folded text.
	seenStatuses map[string]bool
	titleCounts  map[string]int
}

// readCSV reads an export of Jira or Linear, or any sheet with a title column. head is a prefix of r.
func (f *File) readCSV(r io.Reader, head []byte, options Options) error {
	if order := options.DateOrder; order != "" && order != dayFirst && order != monthFirst {
		return failure.Usage.New("--date-order is %q; use dmy or mdy", order)
	}
	if bytes.HasPrefix(head, []byte("PK\x03\x04")) {
		return Location{Line: 1}.newError("this is a workbook or a zip archive; save the sheet as CSV UTF-8")
	}
	// Excel for macOS can end rows with a bare CR.
	if i := bytes.IndexAny(head, "\r\n"); i >= 0 && head[i] == '\r' && !bytes.HasPrefix(head[i:], []byte("\r\n")) {
		r, head = carriageReturnReader{r}, bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	}
	separator, headerLine := findHeader(head)
	if headerLine == 0 && bytes.Contains(head, []byte("\n{")) {
		return Location{Line: 1}.newError("there is text before the JSON; remove it")
	} else if headerLine == 0 {
		return Location{Line: 1}.newError("the file is not JSON, and no CSV header with a Title or Summary column is in its first %d rows; %s", maxTitleRows, knownFormats)
	}
	rows, isTerminated, err := readRows(r, separator, headerLine)
	if err != nil {
		return err
	}
	t := csvTable{File: f, rows: rows[1:], dateOrder: options.DateOrder, seenStatuses: map[string]bool{}, titleCounts: map[string]int{}}
	f.Format, t.columns = classifyColumns(rows[0].cells)
	// A tracker writes rows of equal length, so a shorter last row without a line ending is truncated.
	if last := rows[len(rows)-1]; f.Format != Sheet && !isTerminated && len(rows) > 1 && len(last.cells) < min(len(rows[len(rows)-2].cells), len(t.columns)-1) {
		return last.newError("the file ends in the middle of a row; export it again")
	}
	// Joined exports repeat their header.
	t.rows = slices.DeleteFunc(t.rows, func(row csvRow) bool { return slices.Equal(row.cells, rows[0].cells) })
	t.scanRows()
	for _, row := range t.rows {
		if err := t.addRow(row); err != nil {
			return err
		}
	}
	t.resolveTitles()
	return nil
}

// carriageReturnReader replaces each CR with LF.
type carriageReturnReader struct{ io.Reader }

func (r carriageReturnReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

// findHeader returns the separator and the line of the first row with the most recognized columns. line is 0 if that row has no title.
func findHeader(head []byte) (separator rune, line int) {
	bestScore := 0
	for _, candidate := range ",;\t|" {
		reader := newCSVReader(bytes.NewReader(head), candidate)
		reader.LazyQuotes = true
		for range maxTitleRows {
			row, err := reader.Read()
			if err != nil {
				break
			}
			if score, hasTitle := scoreHeader(row); score > bestScore || score == bestScore && hasTitle && line == 0 {
				if bestScore, separator, line = score, candidate, 0; hasTitle {
					line, _ = reader.FieldPos(0)
				}
			}
		}
	}
	return separator, line
}

// readRows returns the rows from headerLine on, and whether the input ends with a line ending.
func readRows(r io.Reader, separator rune, headerLine int) (rows []csvRow, isTerminated bool, err error) {
	in := &lineCounter{r: r, line: 1}
	reader := newCSVReader(in, separator)
	// A quote inside an unquoted cell is text, as in spreadsheets.
	reader.LazyQuotes = true
	for {
		cells, err := reader.Read()
		switch {
		case errors.Is(err, io.EOF):
			return rows, isTerminated, nil
		case errors.Is(err, errTooLong):
			return nil, false, Location{Line: in.line}.newError("the row is over %d MiB, the limit for import; shorten it, or close its quotes", MaxRecord>>20)
		case err != nil:
			return nil, false, failure.Validation.New("%w; check the file", err)
		}
		row := csvRow{cells: cells}
		row.Line, _ = reader.FieldPos(0)
		raw := in.unread.Bytes()[:reader.InputOffset()-in.offset]
		if isTerminated = bytes.HasSuffix(raw, []byte("\n")); !utf8.Valid(raw) {
			return nil, false, row.newError("the text is not UTF-8; save the sheet as CSV UTF-8")
		}
		if row.Line >= headerLine && hasUnclosedQuote(raw, separator) {
			return nil, false, row.newError("a quoted cell is not closed, or has text after its closing quote; correct it, or export again")
		}
		in.advanceTo(reader.InputOffset())
		if row.Line >= headerLine && slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" }) {
			rows = append(rows, row)
		}
	}
}

// hasUnclosedQuote reports whether raw has a malformed quoted cell, into which a lenient reader would absorb later cells and rows.
func hasUnclosedQuote(raw []byte, separator rune) bool {
	if bytes.IndexByte(raw, '"') < 0 {
		return false
	}
	_, err := newCSVReader(bytes.NewReader(raw), separator).Read()
	return errors.Is(err, csv.ErrQuote) || errors.Is(err, csv.ErrBareQuote) && bytes.Count(bytes.TrimSpace(raw), []byte("\n")) > 0 && bytes.Count(raw, []byte(`"`))%2 == 1
}

// scanRows infers the date order, and collects the names of Jira's account ids.
func (t *csvTable) scanRows() {
	t.names = map[string]string{}
	nameColumns := map[string]int{}
	for i, c := range t.columns {
		if c.key == "assignee" || c.key == "reporter" || c.key == "creator" || c.key == "project_lead" {
			nameColumns[c.key+"_id"] = i
		}
	}
	for i, c := range t.columns {
		nameIndex, isAccountID := nameColumns[c.key]
		for _, row := range t.rows {
			switch {
			case max(i, nameIndex) >= len(row.cells):
			case c.role >= roleCreated && t.dateOrder == "":
				t.dateOrder = inferDateOrder(strings.TrimSpace(row.cells[i]))
			case isAccountID && row.cells[i] != "":
				t.names[row.cells[i]] = row.cells[nameIndex]
			}
		}
	}
}

// resolveTitles rewrites each link that names an issue by its title, and by no id.
func (t *csvTable) resolveTitles() {
	ids := map[string]string{}
	for _, r := range t.Records {
		if title := foldID(r.Title); t.titleCounts[title] == 1 {
			ids[title] = r.ID
		}
	}
	for _, r := range t.Records {
		delete(ids, foldID(r.ID))
	}
	for _, r := range t.Records {
		for i, link := range r.Links {
			r.Links[i].To = cmp.Or(ids[foldID(link.To)], link.To)
		}
	}
}
