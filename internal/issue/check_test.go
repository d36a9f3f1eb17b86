package issue

import (
	"fmt"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/events"
)

func getError[T any](_ T, err error) error { return err }

func checkCloseWith(reason events.Reason, message string, evidence ...string) error {
	list, err := ParseEvidenceList(evidence)
	if err != nil {
		return err
	}
	return CheckClose("ref", &events.Closed{Reason: reason, Message: message, Evidence: list})
}

func TestValidation(t *testing.T) {
	for rule, c := range map[string]struct {
		err error
		// expected is a part of the error, or "" for valid input.
		expected string
	}{
		"blank title":         {CheckTitle(" "), "blank"},
		"NUL in a title":      {CheckTitle("a\x00"), "NUL"},
		"long title":          {CheckTitle(strings.Repeat("a", MaxTitle+1)), "4 KiB"},
		"long text":           {CheckText("body", strings.Repeat("a", MaxText+1), MaxText), "1 MiB"},
		"invalid UTF-8":       {CheckText("body", "\xff", MaxText), "UTF-8"},
		"lowest priority":     {CheckPriority(new(4)), ""},
		"priority 5":          {CheckPriority(new(5)), "out of range"},
		"space in a label":    {getError(ParseLabels([]string{"a b"})), "not a label"},
		"too many labels":     {getError(ParseLabels(make([]string, MaxLabels+1))), "over the limit"},
		"too many links":      {(&Issue{Related: make([]events.UID, MaxLinks+1)}).CheckLinks(), "limit"},
		"long metadata key":   {CheckMetadata(strings.Repeat("k", MaxName+1), "1"), "256 bytes"},
		"deep metadata":       {CheckMetadata("k", events.Value(strings.Repeat("[", 33)+strings.Repeat("]", 33))), "nests"},
		"invalid date":        {CheckMetadata(DeadlineKey, `"2030-02-30"`), "YYYY-MM-DD"},
		"someday as a string": {CheckMetadata(SomedayKey, `"true"`), "true or false"},
		"local time zone":     {CheckMetadata(TimezoneKey, `"Local"`), "IANA"},
		"checklist of text":   {CheckMetadata(ChecklistKey, `["a"]`), "takes a list"},
		"checklist id":        {CheckMetadata(ChecklistKey, `[{"id":"1"}]`), "ULID"},
		"valid close":         {checkCloseWith(events.Done, "Added the flag.", "test:go test"), ""},
		"unknown reason":      {checkCloseWith("finished", "Added the flag."), "reason"},
		"trivial message":     {checkCloseWith(events.WontFix, " Done! "), "needs a message"},
		"missing evidence":    {checkCloseWith(events.Done, "Added the flag."), "needs evidence"},
		"unrelated evidence":  {checkCloseWith(events.WontFix, "Out of scope.", "pr:1"), "takes no pr"},
		"two originals":       {checkCloseWith(events.Duplicate, "Same crash.", "duplicate-of:a", "duplicate-of:b"), "exactly one"},
		"repeated evidence":   {checkCloseWith(events.Done, "Added the flag.", "pr:1", "pr:1"), "twice"},
		"untyped evidence":    {checkCloseWith(events.Done, "Added the flag.", "abc"), "has no type"},
	} {
		if (c.err == nil) != (c.expected == "") || !strings.Contains(fmt.Sprint(c.err), c.expected) {
			t.Errorf("%s: actual %v, expected %q", rule, c.err, c.expected)
		}
	}
}

func TestLabelsAreNormalized(t *testing.T) {
	if actual, err := ParseLabels([]string{" Bug ", "a:b", "bug"}); err != nil || fmt.Sprint(actual) != "[a:b bug]" {
		t.Errorf("actual %v, %v", actual, err)
	}
}

func TestUnchangedValuesProduceNoEvent(t *testing.T) {
	second := []events.UID{secondUID}
	is := newHistory(&events.Created{Title: "t", Parent: secondUID, BlockedBy: second, Metadata: map[string]events.Value{"k": "1"}})
	setsMetadata := func(key string, value events.Value) bool {
		update, _ := is.SetMetadata(map[string]events.Value{key: value})
		return update != nil
	}
	for rule, holds := range map[string]bool{
		"same title":          is.UpdateText(new("t"), nil) == nil,
		"new body":            is.UpdateText(new("t"), new("b")).Title == nil,
		"same links":          is.ChangeLinks(Links{Parent: secondUID, BlockedBy: second}, Links{Related: second}) == nil,
		"new parent":          is.ChangeLinks(Links{Parent: firstUID}, Links{}).ParentRemoved == secondUID,
		"removed parent":      is.ChangeLinks(Links{}, Links{Parent: secondUID}).ParentRemoved == secondUID,
		"same metadata":       !setsMetadata("k", "1"),
		"absent key, removed": !setsMetadata("other", ""),
		"new key":             setsMetadata("other", "1"),
	} {
		if !holds {
			t.Error(rule)
		}
	}
}
