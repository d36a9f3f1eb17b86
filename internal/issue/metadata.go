package issue

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
)

// Metadata keys whose values kata reads, and so checks.
const (
	ScheduledKey = "scheduled_on"
	DeadlineKey  = "deadline_on"
	SomedayKey   = "someday"
	TimezoneKey  = "timezone"
	ChecklistKey = "checklist"
	TeammateKey  = "teammate"
)

// CheckMetadata refuses a key or value that is past a limit, or of the wrong
// type for a reserved key. An absent value passes.
func CheckMetadata(key string, v events.Value) error {
	if err := CheckNonBlank("metadata key", key, MaxName); err != nil || v == "" {
		return err
	}
	if err := CheckText("value of "+key, v.String(), MaxValue); err != nil {
		return err
	}
	if v[0] != '"' && v.Depth() > MaxValueDepth {
		return failure.Validation.New("the value of %s nests past the limit of %d levels; flatten it", key, MaxValueDepth)
	}
	if err := checkReserved(key, v); err != nil {
		return failure.Validation.New("%s cannot be %s: %w", key, string(v), err).WithCode("invalid_metadata_value")
	}
	return nil
}

func checkReserved(key string, v events.Value) error {
	text, _ := v.Text()
	switch key {
	case ScheduledKey, DeadlineKey:
		_, err := parseDate(text, time.UTC)
		return err
	case SomedayKey:
		if v != "true" && v != "false" {
			return errors.New("it takes true or false, with --json-value")
		}
	case TimezoneKey:
		if _, err := time.LoadLocation(text); err != nil || text == "" || text == "Local" {
			return errors.New("it takes an IANA name, such as Europe/Paris")
		}
	case RecurrenceKey:
		return checkRule(text)
	case ChecklistKey:
		return checkChecklist(v)
	}
	return nil
}

func checkChecklist(v events.Value) error {
	var items []struct {
		ID   events.UID `json:"id"`
		Text string     `json:"text"`
		Done bool       `json:"done"`
	}
	if json.Unmarshal([]byte(v), &items) != nil {
		return errors.New(`it takes a list of {"id", "text", "done"}, with --json-value`)
	}
	for _, item := range items {
		if !item.ID.Valid() {
			return fmt.Errorf("the id %q is not an upper-case ULID", item.ID)
		}
	}
	return nil
}

// SetMetadata makes the event that gives keys these values, where an absent
// value removes its key. It returns nil if nothing would change.
func (is *Issue) SetMetadata(values map[string]events.Value) (*events.MetadataUpdated, error) {
	diff := map[string]events.Change{}
	keys := len(is.Metadata)
	for key, v := range values {
		if old := is.Metadata[key]; old != v || is.HasConflict(events.FieldMetadata.WithKey(key)) {
			if err := CheckMetadata(key, v); err != nil {
				return nil, err
			}
			diff[key] = events.Change{From: old, To: v}
			if old == "" && v != "" {
				keys++
			}
		}
	}
	if keys > max(MaxKeys, len(is.Metadata)) {
		return nil, failure.Validation.New("%s would pass the limit of %d metadata keys; unset some", is.ShortID, MaxKeys)
	}
	// A message repeated with a new level is written again, so that it belongs to the new alarm.
	_, newLevel := diff[AttentionKey]
	if v := values[AttentionMessageKey]; v != "" && (newLevel || is.Alarmed() && is.AttentionMessage() == "") {
		diff[AttentionMessageKey] = events.Change{From: is.Metadata[AttentionMessageKey], To: v}
	}
	if len(diff) == 0 {
		return nil, nil
	}
	return is.newMetadataUpdate(diff), nil
}

// newMetadataUpdate adds the alarm's message to a diff that repeats the level, which would otherwise start an alarm without one.
func (is *Issue) newMetadataUpdate(diff map[string]events.Change) *events.MetadataUpdated {
	level, setsLevel := diff[AttentionKey]
	if _, setsMessage := diff[AttentionMessageKey]; setsLevel && !setsMessage && level.From == level.To && is.AttentionMessage() != "" {
		diff[AttentionMessageKey] = events.Change{From: is.Metadata[AttentionMessageKey], To: is.Metadata[AttentionMessageKey]}
	}
	return &events.MetadataUpdated{Diff: diff, Revision: is.Revision + 1}
}
