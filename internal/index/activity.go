package index

import (
	"math"
	"reflect"
	"slices"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/index/rowcodec"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
)

// termEventType, followed by a type, finds the rows of the kind activity that have such an event.
const termEventType issue.Term = "\x00event:"

// Activity is the events of one issue in fold order, without the text of bodies and comments.
type Activity struct {
	ShortID, Title string
	Events         []events.Event
	// Problems are the event files that cannot be read.
	Problems []boardtree.Problem
}

// encodedActivity is the part of an Activity that is not in the row's Issue.
type encodedActivity struct {
	Headers  []events.Header
	Payloads [][]byte
	Problems []boardtree.Problem
}

// getActivityShape describes the types that the kind activity stores in row.Encoded.
func getActivityShape() string {
	shape := rowcodec.Shape[encodedActivity]()
	for _, payload := range events.ListPayloads() {
		shape += string(payload.Type()) + rowcodec.ShapeOf(reflect.TypeOf(payload))
	}
	return shape
}

// ReadActivity reads from the tree those of an issue's events that may be of eventType, or with "" of any type, and not before since.
func ReadActivity(tree *boardtree.Tree, is *issue.Issue, eventType events.Type, since events.Time) (a Activity, err error) {
	a.ShortID, a.Title = is.ShortID, is.Title
	files, err := tree.EventFiles(is.UID)
	if err != nil {
		return a, err
	}
	// An event's uid is never older than its wall time.
	a.Events, a.Problems, err = tree.Read(slices.DeleteFunc(files, func(f boardtree.EventFile) bool {
		return f.UID.Time() < since || eventType != "" && !f.MayHaveType(eventType)
	}))
	for i, e := range a.Events {
		switch e.Payload.(type) {
		case *events.Created, *events.Commented, *events.Updated:
			a.Events[i].Payload = events.NewPayload(e.Type)
		}
	}
	return a, err
}

func loadActivityRow(tree *boardtree.Tree, is *issue.Issue) (_ *row, terms []issue.Term, _ error) {
	a, err := ReadActivity(tree, is, "", 0)
	encoded := encodedActivity{Problems: a.Problems}
	for _, e := range a.Events {
		encoded.Headers, encoded.Payloads = append(encoded.Headers, e.Header), append(encoded.Payloads, rowcodec.AppendValue(nil, reflect.ValueOf(e.Payload).Elem()))
		terms = append(terms, termEventType+issue.Term(e.Type))
	}
	if a.Problems != nil {
		terms = append(terms, termEventType)
	}
	return &row{Issue: issue.Issue{UID: is.UID, ShortID: is.ShortID, Title: is.Title, UpdatedAt: is.UpdatedAt}, Encoded: rowcodec.Append(nil, &encoded)}, terms, err
}

// ListActivity is ReadActivity for every issue that has changed since a time. It has its own cache, of every event of the board.
func ListActivity(store *gitstore.Store, tree *boardtree.Tree, eventType events.Type, since events.Time) (list []Activity, err error) {
	ix, err := openIndex(&Index{directory: newDirectory(store, activity), tree: tree})
	if err != nil {
		return nil, err
	}
	defer ix.Close()
	conditions := query.And{query.TimeRange{Field: query.UpdatedAt, From: since, To: math.MaxInt64}}
	if eventType != "" {
		conditions = append(conditions, query.AnyTerm(termEventType+issue.Term(eventType), termEventType))
	}
	for r, err := range ix.scanRows(Query{Where: conditions, Order: query.ByOldest}) {
		if err != nil {
			return nil, err
		}
		encoded := rowcodec.Decode[encodedActivity](r.Encoded)
		a := Activity{ShortID: r.Issue.ShortID, Title: r.Issue.Title, Problems: encoded.Problems}
		for i, header := range encoded.Headers {
			if eventType == "" || header.Type == eventType {
				payload := events.NewPayload(header.Type)
				rowcodec.DecodeValue(encoded.Payloads[i], reflect.ValueOf(payload).Elem())
				a.Events = append(a.Events, events.Event{Header: header, Payload: payload})
			}
		}
		list = append(list, a)
	}
	return list, nil
}
