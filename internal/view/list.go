// Package view holds the read models, one to a file. Each reads one snapshot of a board and changes nothing.
package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
)

// ListRequest asks for one page of issues.
type ListRequest struct {
	query.Filter
	Order query.Order
	// Limit is 0 for no limit.
	Limit int
	// Cursor is an earlier page's NextCursor.
	Cursor string
	// Total asks for the number of all issues that match.
	Total bool
	// At is a git revision of the board, or "" for the tip.
	At string
	// Each, if set, receives the rows as they are found, instead of Page.Rows. It needs a Limit of 0.
	Each func(Row)
}

// Page is part of a list.
type Page struct {
	Rows []Row
	// Truncated means that more issues match. NextCursor continues an order by creation time.
	Truncated  bool
	NextCursor string
	Total      *int
	// Order is the request's, unless the query has a sort: term. IsSorted means that it has one.
	Order    query.Order
	IsSorted bool
}

// List returns the issues that match. It reads the index, never the whole board.
func List(ctx context.Context, b *board.Board, req ListRequest) (Page, error) {
	if err := checkLimit(req.Limit); err != nil {
		return Page{}, err
	}
	return board.ReadAt(ctx, b, req.At, func(s *storage.Snapshot) (Page, error) {
		selection, err := s.SelectFilter(req.Filter)
		if err != nil {
			return Page{}, err
		}
		return listPage(s, selection, req)
	})
}

func checkLimit(limit int) error {
	if limit < 0 {
		return failure.Validation.New("the limit %d is negative; use 0 for no limit", limit)
	}
	return nil
}

// Join adds the page that another board returned for the same request.
func (p *Page) Join(other Page, req ListRequest) {
	p.Rows, p.Truncated = append(p.Rows, other.Rows...), p.Truncated || other.Truncated
	p.Order, p.IsSorted = other.Order, other.IsSorted
	if other.Total != nil {
		p.Total = new(*other.Total + *cmp.Or(p.Total, new(0)))
	}
	if len(p.Rows) > len(other.Rows) {
		slices.SortFunc(p.Rows, func(a, b Row) int { return p.Order.Compare(a.Issue, b.Issue) })
	}
	if req.Limit > 0 && len(p.Rows) > req.Limit {
		p.Rows, p.Truncated = p.Rows[:req.Limit], true
	}
	p.setNextCursor()
}

func listPage(s *storage.Snapshot, selection *storage.Selection, req ListRequest) (page Page, err error) {
	page.Order, page.IsSorted = selection.GetOrder(req.Order), selection.HasOrder()
	isAfterCursor, err := parseListCursor(req.Cursor, page.Order)
	if err != nil {
		return page, err
	}
	if err := warnUnreadable(s); err != nil {
		return page, err
	}
	addRow := req.Each
	if addRow == nil {
		addRow = func(r Row) { page.Rows = append(page.Rows, r) }
	}
	for is, err := range selection.Scan(page.Order) {
		if err != nil {
			return page, err
		}
		if !isAfterCursor(is) {
			continue
		}
		if page.Truncated = req.Limit > 0 && len(page.Rows) == req.Limit; page.Truncated {
			break
		}
		row, err := buildRow(s, is)
		if err != nil {
			return page, err
		}
		addRow(row)
	}
	if req.Total {
		page.Total = new(0)
		*page.Total, err = selection.Count()
	}
	page.setNextCursor()
	return page, err
}

// warnUnreadable reports the issues that the index omits because their files cannot be read.
func warnUnreadable(s *storage.Snapshot) error {
	ix, err := s.LoadIndex()
	if err == nil {
		s.WarnProblems(ix.Problems())
	}
	return err
}

func (p *Page) setNextCursor() {
	if p.NextCursor = ""; p.Truncated && isStableOrder(p.Order) {
		p.NextCursor = formatListCursor(p.Rows[len(p.Rows)-1].Issue)
	}
}

func formatListCursor(last *issue.Issue) string {
	return fmt.Sprintf("%d.%s", last.CreatedAt, last.UID)
}

// isStableOrder reports whether writes leave the order of existing issues unchanged.
func isStableOrder(order query.Order) bool { return order == query.ByNewest || order == query.ByOldest }

// parseListCursor returns a predicate for the issues that sort after the cursor.
func parseListCursor(cursor string, order query.Order) (func(*issue.Issue) bool, error) {
	if cursor == "" {
		return func(*issue.Issue) bool { return true }, nil
	}
	if !isStableOrder(order) {
		return nil, failure.Validation.New("a cursor needs an order that writes cannot change; add --sort oldest or --sort created")
	}
	digits, id, _ := strings.Cut(cursor, ".")
	milliseconds, err := strconv.ParseInt(digits, 10, 64)
	uid, ok := events.ParseUID(id)
	if err != nil || !ok {
		return nil, failure.Validation.New("%q is not a list cursor; pass the next_cursor of the page before", cursor)
	}
	last := &issue.Issue{UID: uid, CreatedAt: events.Time(milliseconds)}
	return func(is *issue.Issue) bool { return order.Compare(is, last) > 0 }, nil
}
