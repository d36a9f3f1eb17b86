package exporter

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	json "encoding/json/v2"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
)

// ExportCSV writes one row for each issue that filter selects, oldest first. Deleted issues, comments and history are omitted.
func ExportCSV(ctx context.Context, b *board.Board, w io.Writer, filter query.Filter) (Summary, error) {
	return board.Read(ctx, b, func(s *storage.Snapshot) (summary Summary, err error) {
		selection, err := s.SelectFilter(filter)
		if err != nil {
			return summary, err
		}
		buffered := bufio.NewWriterSize(w, 1<<16)
		// Without a byte order mark, Excel decodes the file in the system's legacy code page.
		_, _ = buffered.WriteString("\ufeff") // Flush returns any error.
		out := csv.NewWriter(buffered)
		_ = out.Write([]string{
			"id", "title", "status", "closed_reason", "priority", "owner", "labels", "parent", "blocked_by", "related",
			"author", "created_at", "updated_at", "closed_at", "scheduled_on", "deadline_on", "body", "close_message", "metadata", "uid",
		})
		for is, err := range selection.Scan(query.ByOldest) {
			if err == nil {
				err = out.Write(buildRow(s, is))
			}
			if err != nil {
				return summary, err
			}
			summary.Issues++
		}
		return summary, buffered.Flush()
	})
}

func buildRow(s *storage.Snapshot, is *issue.Issue) []string {
	// A qualified id is never numeric, as a short id such as 123e45 can be.
	joinIDs := func(uids ...events.UID) string {
		var ids []string
		for _, uid := range uids {
			if other, _ := s.PeekIssue(uid); other != nil && !other.Deleted() {
				ids = append(ids, s.Manifest.Project+"#"+other.ShortID)
			}
		}
		return EscapeCell(strings.Join(ids, ", "))
	}
	var priority, parent, closedAt, metadata string
	closure := cmp.Or(is.Close, new(issue.Close))
	if is.Priority != nil {
		priority = strconv.Itoa(*is.Priority)
	}
	if is.Parent != "" {
		parent = joinIDs(is.Parent)
	}
	if is.Close != nil {
		closedAt = closure.At.String()
	}
	if len(is.Metadata) > 0 {
		encoded, _ := json.Marshal(is.Metadata, json.Deterministic(true)) // Values are valid JSON.
		metadata = string(encoded)
	}
	return []string{
		EscapeCell(s.Manifest.Project + "#" + is.ShortID), EscapeCell(is.Title), string(is.Status), EscapeCell(string(closure.Reason)), priority,
		EscapeCell(is.Holder(s.At)), EscapeCell(strings.Join(is.Labels, ", ")), parent, joinIDs(is.BlockedBy...), joinIDs(is.Related...),
		EscapeCell(is.Author), is.CreatedAt.String(), is.UpdatedAt.String(), closedAt, formatDate(is, issue.ScheduledKey), formatDate(is, issue.DeadlineKey),
		EscapeCell(is.Body), EscapeCell(closure.Message), metadata, EscapeCell(string(is.UID)),
	}
}

// formatDate returns the value of a date key, or "" if it is not a date.
func formatDate(is *issue.Issue, key string) string {
	if _, ok := is.Date(key); ok {
		return is.Text(key)
	}
	return ""
}

// EscapeCell prefixes an apostrophe to text that a spreadsheet would evaluate as a formula, or convert to a number, date or boolean.
func EscapeCell(text string) string {
	if isInterpreted(text) {
		return "'" + text
	}
	return text
}

// UnescapeCell is the inverse of EscapeCell. Jira and Linear escape formulas in the same way.
func UnescapeCell(cell string) string {
	if text, found := strings.CutPrefix(cell, "'"); found && isInterpreted(text) {
		return text
	}
	return cell
}

// isInterpreted ignores leading apostrophes, so that text which already looks escaped survives a round trip.
func isInterpreted(text string) bool {
	text = strings.TrimLeftFunc(text, func(c rune) bool { return c == '\'' || unicode.IsSpace(c) || unicode.IsControl(c) })
	first, _ := utf8.DecodeRuneInString(text)
	if strings.ContainsRune("=+-@＝＋－＠", first) || strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return true
	}
	if len(text) > 40 || !strings.ContainsFunc(text, unicode.IsDigit) {
		return false
	}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(c rune) bool { return !unicode.IsLetter(c) }) {
		const months = " january february march april may june july august september october november december"
		if !slices.Contains([]string{"e", "t", "z", "am", "pm"}, word) && (len(word) < 3 || !strings.Contains(months, " "+word)) {
			return false
		}
	}
	return true
}
