package hooks

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// OutageKind is the cause of an Outage.
type OutageKind string

// The kinds. Only Authentication does not end by itself: it also covers a missing login or an untrusted directory.
const (
	RateLimit      OutageKind = "rate-limit"
	Quota          OutageKind = "quota"
	Unavailable    OutageKind = "unavailable"
	Authentication OutageKind = "authentication"
)

// Outage is a failure of the model's service or account, which any task would have met.
type Outage struct {
	Kind    OutageKind `json:"kind"`
	Message string     `json:"message"`
	// ResetAt is when the limit ends, or zero if the harness did not say.
	ResetAt time.Time `json:"reset_at,omitzero"`
}

// apiFailure is an error event of a harness. It never holds text from the model or from a tool.
type apiFailure struct {
	// status is the HTTP status, or 0.
	status int
	// category is the harness's own name for the kind of error, if it has one.
	category, message string
}

// findHTTPStatus returns the last HTTP error status that text names, or 0.
func findHTTPStatus(text string) (status int) {
	for _, match := range regexp.MustCompile(`(?i)\b(?:status|code|error|HTTP)"?:? ?([45]\d\d)\b`).FindAllStringSubmatch(text, -1) {
		status, _ = strconv.Atoi(match[1])
	}
	return status
}

// classifyOutage returns nil for a failure that is specific to the task, such as an oversized prompt.
func (f apiFailure) classifyOutage(resetAt, now time.Time) *Outage {
	if f.status == 0 {
		f.status = findHTTPStatus(f.message)
	}
	matchesText := func(pattern string) bool {
		return regexp.MustCompile("(?i)" + pattern).MatchString(f.category + " " + f.message)
	}
	outage := &Outage{Message: summarizeText(f.message), ResetAt: resetAt}
	switch {
	case f.status == http.StatusPaymentRequired || matchesText(`quota|usage.limit|credit balance|out of credits|billing|hit your [\w -]*limit`):
		outage.Kind = Quota
	case f.status == http.StatusTooManyRequests || matchesText(`rate.?limit|too many requests|resource.exhausted`):
		outage.Kind = RateLimit
	case f.status == http.StatusUnauthorized || f.status == http.StatusForbidden ||
		matchesText(`authenticat|auth type|unauthorized|ProviderAuthError|api.key|(log|sign) in again|missing environment variable`):
		outage.Kind = Authentication
	case f.status >= http.StatusInternalServerError || f.status == http.StatusRequestTimeout ||
		matchesText(`server.error|overloaded|high demand|at capacity|unavailable|connection|(cannot|unable to|could not) connect|`+
			`stream disconnected|fetch failed|error sending request|request timed out|ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT`):
		outage.Kind = Unavailable
	default:
		return nil
	}
	if resetAt.IsZero() {
		outage.ResetAt = parseResetTime(f.message, now)
	}
	return outage
}

// parseResetTime finds a delay or a local time in an error message. It returns zero if there is neither.
func parseResetTime(message string, now time.Time) time.Time {
	const quantity = `(\d+(?:\.\d+)?) ?(ms|[dhms])(?:ays?|ours?|in(?:ute)?s?|ec(?:ond)?s?)?`
	if phrase := regexp.MustCompile(`(?i)(?:resets?|retry|again) (?:in|after) (?:` + quantity + `,? ?)+`).FindString(message); phrase != "" {
		units := map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
		for _, match := range regexp.MustCompile(quantity).FindAllStringSubmatch(strings.ToLower(phrase), -1) {
			count, _ := strconv.ParseFloat(match[1], 64)
			now = now.Add(time.Duration(count * float64(units[match[2]])))
		}
		return now
	}
	match := regexp.MustCompile(`again at (?:(\w+ \d+)\w\w(, \d+) )?(\d+:\d\d [AP]M)`).FindStringSubmatch(message)
	if match == nil {
		return time.Time{}
	}
	date := match[1] + match[2]
	if date == "" {
		date = now.Format("Jan 2, 2006")
	}
	resetAt, err := time.ParseInLocation("Jan 2, 2006 3:04 PM", date+" "+match[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	return resetAt.Add(time.Minute) // The message omits the seconds.
}
