package importer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// statusClass is the meaning of another tracker's status.
type statusClass int

const (
	statusUnknown statusClass = iota
	statusOpen
	// statusUnavailable is open, but started, in review or waiting for something that is not an issue.
	statusUnavailable
	statusDeferred
	statusClosed
)

// splitWords returns the lower-case words of text, without apostrophes.
func splitWords(text string) []string {
	text = strings.NewReplacer("'", "", "’", "").Replace(strings.ToLower(text))
	return strings.FieldsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

// foldName returns text in lower case, with only its letters and digits.
func foldName(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, norm.NFKC.String(text))
}

func classifyStatus(status string) statusClass {
	switch name := foldName(status); name {
	case "", "open", "opened", "todo", "new", "backlog", "pending", "ready", "reopened", "notstarted", "unstarted", "planned", "selectedfordevelopment":
		return statusOpen
	case "inprogress", "doing", "started", "active", "wip", "review", "inreview", "codereview", "testing", "qa", "triage", "blocked", "onhold", "waiting", "paused":
		return statusUnavailable
	case "deferred", "someday", "later", "icebox", "postponed", "draft":
		return statusDeferred
	case "closed", "done", "complete", "completed", "finished", "fixed", "merged", "resolved", "shipped", "released":
		return statusClosed
	}
	if reason, rest := matchReasonPrefix(splitWords(status)); reason != "" && len(rest) == 0 {
		return statusClosed
	}
	return statusUnknown
}

// setStatus applies a status of this class, and stores a status that is more specific than open or closed as metadata.
func (r *Record) setStatus(format Format, status string, class statusClass) {
	var stored, someday, notReady events.Value
	if name := foldName(status); name != "open" && name != "closed" {
		stored = toTextValue(status)
	}
	switch class {
	case statusClosed:
		r.Closed = &Closure{Reason: cmp.Or(parseCloseReason(status), events.Done)}
	case statusDeferred:
		someday = "true"
	case statusUnavailable:
		notReady = events.Text(fmt.Sprintf("its %s status is %s", format, status))
	}
	r.setMetadata(string(format)+".status", stored)
	r.setMetadata(issue.SomedayKey, someday)
	r.setMetadata(issue.NotReadyKey, notReady)
}

// parseCloseReason maps a status, a resolution or a close message to a reason other than done. It returns "" if none matches.
func parseCloseReason(text string) events.Reason {
	text = text[:min(len(text), 200)]
	if end := strings.IndexAny(text, ".;,(\n"); end >= 0 {
		text = text[:end]
	}
	words := splitWords(text)
	for len(words) > 0 && slices.Contains([]string{"closed", "closing", "close", "marked", "as", "this", "is", "a", "exact"}, words[0]) {
		words = words[1:]
	}
	reason, rest := matchReasonPrefix(words)
	lead, _, hasColon := strings.Cut(strings.Replace(text, " - ", ":", 1), ":")
	if len(rest) == 0 || rest[0] == "of" || rest[0] == "by" || hasColon && len(splitWords(lead)) == len(splitWords(text))-len(rest) {
		return reason
	}
	// In "Duplicate detection implemented" the keyword is the subject of completed work.
	isCompletion := func(word string) bool {
		return slices.Contains([]string{"implemented", "fixed", "added", "done", "complete", "completed", "resolved", "removed", "handled", "now", "works"}, word)
	}
	if slices.ContainsFunc(rest[:min(len(rest), 4)], isCompletion) {
		return ""
	}
	return reason
}

// matchReasonPrefix returns the reason that the first words state, and the remaining words.
func matchReasonPrefix(words []string) (reason events.Reason, rest []string) {
	for count := min(len(words), 3); count > 0; count-- {
		switch strings.Join(words[:count], "") {
		case "duplicate", "duplicates", "duplicated", "dup", "dupe":
			return events.Duplicate, words[count:]
		case "superseded", "superceded", "replacedby", "obsoletedby", "subsumed":
			return events.Superseded, words[count:]
		case "wontfix", "wontdo", "wontimplement", "willnotfix", "willnotdo", "notplanned", "cancelled", "canceled", "declined", "rejected", "abandoned",
			"obsolete", "notneeded", "nolongerneeded", "nolongerrelevant", "notapplicable", "outofscope", "notabug", "notaproblem", "notanissue",
			"cannotreproduce", "cantreproduce", "notreproducible", "norepro", "worksasdesigned", "worksasintended", "bydesign", "createdinerror":
			return events.WontFix, words[count:]
		case "invalid", "incomplete", "stale":
			if len(words) == 1 { // These also begin descriptions of a bug.
				return events.WontFix, nil
			}
		}
	}
	return "", nil
}

// setPriority reads a priority such as 2, P2 or High, and stores any other as the metadata key.
func (r *Record) setPriority(text scalar, key string, d *diagnostics) {
	names := [...]string{" highest urgent critical blocker ", " high ", " medium normal major ", " low minor ", " lowest trivial "}
	name := foldName(string(text))
	priority := slices.IndexFunc(names[:], func(list string) bool { return strings.Contains(list, " "+name+" ") })
	if n, err := strconv.ParseFloat(strings.Replace(strings.TrimPrefix(text.toKeyword(), "p"), ",", ".", 1), 64); err == nil && n == math.Trunc(n) {
		priority = int(n)
	}
	switch {
	case issue.CheckPriority(&priority) == nil:
		r.Priority = &priority
	case name != "" && name != "none" && name != "nopriority":
		r.setMetadata(key, events.Text(string(text)))
		d.warnAbout(r, "the priority %q is not 0 to 4; kept as the metadata %s", text, key)
	}
}
