package issue

import (
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/sanitize"
)

// CheckSpelling refuses a key that is a misspelling of one that kata reads, and likewise an
// attention level. Either would be stored without error and then have no effect, or the wrong one.
func CheckSpelling(key string, value events.Value) error {
	if name, text, found := strings.Cut(key, "="); found {
		return failure.Validation.New("a metadata key cannot contain =; give the key and the value separately, as in: kata meta set REF %s %s", sanitize.Quote(name), sanitize.Quote(text))
	}
	if meant := FindMisspelledKey(key); meant != "" {
		return failure.Validation.New("kata reads the key %s, and would ignore %q; use: kata meta set REF %[1]s VALUE", meant, key).WithCode("misspelled_key")
	}
	level, _ := value.Text()
	if meant := failure.FindMisspelling(level, OK, NeedsHuman, Stuck); key == AttentionKey && meant != "" {
		return failure.Validation.New("%q is not the level %s, and would be an alarm of its own; use: kata meta set REF %s %[2]s", level, meant, key).WithCode("invalid_metadata_value")
	}
	return nil
}

// FindMisspelledKey returns the key that kata reads of which key is a near miss, or "".
func FindMisspelledKey(key string) string {
	return failure.FindMisspelling(key, AttentionKey, AttentionMessageKey, BranchKey, ScheduledKey, DeadlineKey)
}
