package github

import (
	"regexp"
	"strings"
	"sync"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/sanitize"
)

// maxBodyLength is GitHub's limit on a body or a comment, in characters.
const maxBodyLength = 65_536

// wordJoiner after an @ is invisible, and keeps GitHub from reading a mention.
const wordJoiner = "\u2060"

var (
	getMarkerPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?m)(?:\r?\n){0,2}^(?:<sub>`([^`\r\n]*)` via kata</sub>\r?\n)?<!-- kata:([0-9A-Z]{26}) -->")
	})
	// getMentionPattern also matches code, in which GitHub reads no mention, so that it can be skipped.
	getMentionPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?ms)^ {0,3}```[^`\n]*\n.*?^ {0,3}```|(?:^|[^\\\\`])`[^`\n]+`(?:[^`@]|\\z)|\\B@[A-Za-z0-9][\\w/-]*")
	})
)

// marker ends each issue and comment that the bridge creates. GitHub has no idempotency key, so it is how a retry finds them.
type marker struct {
	uid    events.UID
	author string
}

func (m marker) String() string {
	if m.uid == "" {
		return ""
	}
	return "\n\n<sub>`" + strings.ReplaceAll(sanitize.Line(m.author), "`", "'") + "` via kata</sub>\n<!-- kata:" + string(m.uid) + " -->"
}

// decodeText returns the board's form of a text from GitHub, and its last marker.
func decodeText(remote string) (text string, m marker) {
	if text = remote; strings.Contains(remote, "<!-- kata:") {
		if matches := getMarkerPattern().FindAllStringSubmatchIndex(remote, -1); matches != nil {
			last := matches[len(matches)-1]
			m.uid, _ = events.ParseUID(remote[last[4]:last[5]])
			if text = remote[:last[0]] + remote[last[1]:]; last[2] >= 0 {
				m.author = remote[last[2]:last[3]]
			}
		}
	}
	return strings.ReplaceAll(text, "@"+wordJoiner, "@"), m
}

// encodeText returns GitHub's form of a text. It disables each mention that the current remote text does not already have.
func encodeText(text, current string) string {
	existing := map[string]bool{}
	for _, mention := range getMentionPattern().FindAllString(current, -1) {
		existing[mention] = true
	}
	return getMentionPattern().ReplaceAllStringFunc(text, func(match string) string {
		if match[0] != '@' || strings.Contains(match, "`") || existing[match] {
			return match
		}
		return "@" + wordJoiner + match[1:]
	})
}
