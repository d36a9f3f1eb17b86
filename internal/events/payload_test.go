package events

import (
	"slices"
	"strconv"
	"testing"
)

const (
	firstUID  UID = "01ARZ3NDEKTSV4RRFFQ69G5FAV"
	secondUID UID = "01ARZ3NDEKTSV4RRFFQ69G5FAW"
)

func TestSummary(t *testing.T) {
	for expected, payload := range map[string]Payload{
		"create a":                              &Created{Title: "a"},
		"retitle to a":                          &Updated{Title: new("a")},
		"edit the body":                         &Updated{Body: new("a")},
		"edit the title and body":               &Updated{Title: new("a"), Body: new("b")},
		"unset a, set b to 1":                   &MetadataUpdated{Diff: map[string]Change{"b": {To: "1"}, "a": {From: "2"}}},
		"edit comment c:9g5fav: a":              &CommentEdited{Comment: firstUID, Body: "a"},
		"set parent 9g5fav, add blocker 9g5faw": &LinksChanged{ParentSet: firstUID, BlockedByAdded: []UID{secondUID}},
		"claim":                                 &Assigned{Owner: "a", Claimed: true},
		"assign to a":                           &Assigned{Owner: "a"},
		"update the plan p":                     &PlanApplied{Cycle: 2, Plan: PlanSpec{Slug: "p"}},
		"apply cycle 2 of the plan p":           &PlanApplied{Cycle: 2, Added: 1, Plan: PlanSpec{Slug: "p"}},
		"issue.future":                          &Unknown{Name: "issue.future"},
	} {
		if actual := payload.Summary(); actual != expected {
			t.Errorf("%s: actual %q, expected %q", payload.Type(), actual, expected)
		}
	}
}

func TestEveryTypeIsUniqueAndHasSummary(t *testing.T) {
	seen := map[Type]bool{}
	for _, payload := range ListPayloads() {
		if updated, ok := payload.(*Updated); ok {
			updated.Title = new("a")
		}
		_, isDiff := payload.(*MetadataUpdated)
		_, isLinks := payload.(*LinksChanged)
		if seen[payload.Type()] || payload.Summary() == "" && !isDiff && !isLinks {
			t.Errorf("%s is registered twice or has no summary", payload.Type())
		}
		seen[payload.Type()] = true
	}
}

func TestLinkedIssuesAndIdempotencyKey(t *testing.T) {
	key := Key{Key: "k"}
	for _, c := range []struct {
		payload Payload
		linked  []UID
		key     Key
	}{
		{&Created{Related: []UID{secondUID}, Key: key}, []UID{secondUID}, key},
		{&LinksChanged{ParentRemoved: firstUID, BlockedByRemoved: []UID{secondUID}}, []UID{firstUID, secondUID}, Key{}},
		{&Closed{Parent: firstUID, Key: key}, []UID{firstUID}, key},
		{&Commented{Key: key}, nil, key},
	} {
		if linked, key := ListLinkedIssues(c.payload), GetIdempotencyKey(c.payload); !slices.Equal(linked, c.linked) || key != c.key {
			t.Errorf("%s: actual %v and %v, expected %v and %v", c.payload.Type(), linked, key, c.linked, c.key)
		}
	}
}

func TestSortOrdersByUIDThenSeq(t *testing.T) {
	list := []Event{{Header: Header{UID: secondUID, Seq: 1}}, {Header: Header{UID: firstUID, Seq: 3}}, {Header: Header{UID: firstUID, Seq: 2}}}
	Sort(list)
	if actual := []int{list[0].Seq, list[1].Seq, list[2].Seq}; !slices.Equal(actual, []int{2, 3, 1}) {
		t.Errorf("actual order %v", actual)
	}
}

func TestParseTimeLayouts(t *testing.T) {
	for text, expected := range map[string]string{
		"2030-03-01T09:00:00.5+02:00":   "2030-03-01T07:00:00.500Z",
		"2030-03-01 09:00:00 +0200":     "2030-03-01T07:00:00.000Z",
		"2030-03-01t09:00":              "2030-03-01T09:00:00.000Z",
		"2030-03-01":                    "2030-03-01T00:00:00.000Z",
		"Fri, 01 Mar 2030 09:00:00 GMT": "2030-03-01T09:00:00.000Z",
		"01/03/2030":                    "",
	} {
		if actual, ok := ParseTime(text); ok != (expected != "") || ok && actual.String() != expected {
			t.Errorf("%q: actual %v, %v; expected %q", text, actual, ok, expected)
		}
	}
}

func TestUIDs(t *testing.T) {
	for rule, holds := range map[string]bool{
		"a new uid contains its time":         NewUID(1e12).Time() == 1e12,
		"a negative time is clamped":          NewUID(-5).Time() == 0,
		"a derived uid is deterministic":      DeriveUID("plan", "p") == DeriveUID([]string{"plan", "p"}...),
		"part boundaries affect the hash":     DeriveUID("ab", "c") != DeriveUID("a", "bc"),
		"a lower-case uid is not canonical":   !UID(firstUID.Lower()).Valid() && firstUID.Valid(),
		"the short id is a lower-case suffix": firstUID.Short() == "9g5fav",
	} {
		if !holds {
			t.Error(rule)
		}
	}
}

func TestMarshalRoundTripsStruct(t *testing.T) {
	spec := PlanSpec{Slug: "no", Limits: Limits{MaxCycles: 2}}
	spec.Inherit(&PlanSpec{Model: "small", Limits: Limits{MaxCycles: 5, MaxParallel: 3}})
	data, err := Marshal(&spec)
	if expected := "slug: \"no\"\nmodel: small\nmax_parallel: 3\nmax_cycles: 2\n"; err != nil || string(data) != expected {
		t.Errorf("actual %q, %v; expected %q", data, err, expected)
	}
}

func TestCanonicalMappingHasNoKeyLimit(t *testing.T) {
	created := &Created{Metadata: map[string]Value{}}
	for i := range maxKeys + 1 {
		created.Metadata[strconv.Itoa(i)] = "1"
	}
	if _, err := Encode(newTestEvent(created)); err != nil {
		t.Error(err)
	}
}
