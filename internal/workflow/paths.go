package workflow

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Covers reports whether one of the patterns matches file or one of its parent directories.
// Brackets match both as a character class and literally, as in app/[id]/page.tsx.
func Covers(patterns []string, file string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = cleanPattern(pattern)
		return pattern == file || strings.HasPrefix(file, pattern+"/") || matchGlob(pattern, file) || matchGlob(pattern+"/**", file)
	})
}

func matchGlob(pattern, name string) bool {
	return doublestar.MatchUnvalidated(pattern, name) || strings.Contains(name, "[") && doublestar.MatchUnvalidated(escapeBrackets(pattern, name), name)
}

// escapeBrackets escapes each bracket expression of pattern that occurs literally in name.
func escapeBrackets(pattern, name string) string {
	var escaped strings.Builder
	for {
		start := strings.IndexByte(pattern, '[')
		length := strings.IndexByte(pattern[start+1:], ']')
		if start < 0 || length < 0 {
			return escaped.String() + pattern
		}
		expression := pattern[start : start+length+2]
		escaped.WriteString(pattern[:start])
		if pattern = pattern[start+len(expression):]; strings.Contains(name, expression) {
			expression = strings.ReplaceAll(expression, "[", `\[`)
		}
		escaped.WriteString(expression)
	}
}

// Overlap reports whether some file could be covered by both lists of patterns.
// It is conservative: an undecided case overlaps.
func Overlap(a, b []string) bool {
	if len(a) == 0 || len(b) == 0 {
		return false
	}
	indexA, indexB := indexPatterns(a), indexPatterns(b)
	return indexA.intersectsAncestors(indexB) || indexB.intersectsAncestors(indexA)
}

// patternIndex groups split patterns by their leading literal segments, each followed by a slash.
// Two patterns can intersect only if one's key is a prefix of the other's, so Overlap compares few pairs.
type patternIndex map[string][][]string

func indexPatterns(patterns []string) patternIndex {
	index := make(patternIndex, len(patterns))
	for _, pattern := range patterns {
		segments, key := splitPattern(pattern), ""
		for i := 0; i < len(segments) && isLiteral(segments[i]); i++ {
			key += segments[i] + "/"
		}
		index[key] = append(index[key], segments)
	}
	return index
}

// intersectsAncestors compares each pattern with those of other whose key is a prefix of its own.
func (index patternIndex) intersectsAncestors(other patternIndex) bool {
	for key, patterns := range index {
		for length := len(key); ; length = strings.LastIndexByte(key[:length-1], '/') + 1 {
			for _, ancestor := range other[key[:length]] {
				if slices.ContainsFunc(patterns, func(pattern []string) bool { return patternsIntersect(pattern, ancestor) }) {
					return true
				}
			}
			if length == 0 {
				break
			}
		}
	}
	return false
}

func cleanPattern(pattern string) string {
	isDirectory := strings.HasSuffix(pattern, "/")
	pattern = path.Clean("/" + pattern)[1:]
	if isDirectory || pattern == "" {
		return path.Join(pattern, "**")
	}
	return pattern
}

// splitPattern splits a pattern at its slashes. Alternatives that span directories match anything.
func splitPattern(pattern string) []string {
	parts := strings.Split(cleanPattern(pattern), "/")
	for i, part := range parts {
		if strings.Count(part, "{") != strings.Count(part, "}") {
			return append(parts[:i], "**")
		}
	}
	return parts
}

func isLiteral(segment string) bool { return !strings.ContainsAny(segment, "*?[{") }

// patternsIntersect walks two patterns side by side. reach[j] says that the first i segments
// of a and the first j of b can match one path.
func patternsIntersect(a, b []string) bool {
	reach, next := make([]bool, len(b)+1), make([]bool, len(b)+1)
	reach[0] = true
	for i := 0; i <= len(a); i++ {
		clear(next)
		for j := 0; j <= len(b); j++ {
			if !reach[j] {
				continue
			}
			if i == len(a) && (j == len(b) || isDirectoryPrefix(a, b[:j])) || j == len(b) && isDirectoryPrefix(b, a[:i]) {
				return true
			}
			deepA, deepB := i < len(a) && a[i] == "**", j < len(b) && b[j] == "**"
			if deepA || deepB {
				next[j] = true
				if j < len(b) {
					reach[j+1] = true
				}
			} else if i < len(a) && j < len(b) && segmentsIntersect(a[i], b[j]) {
				next[j+1] = true
			}
		}
		reach, next = next, reach
	}
	return false
}

// isDirectoryPrefix reports whether pattern names a directory that contains the rest of another
// pattern, given the part of the other that matched it. A name with an extension
// is assumed to be a file, unless the other pattern uses it as a directory.
func isDirectoryPrefix(pattern, matched []string) bool {
	name := pattern[len(pattern)-1]
	return strings.LastIndexByte(name, '.') <= 0 || len(matched) > 0 && matched[len(matched)-1] == name
}

func segmentsIntersect(a, b string) bool {
	switch {
	case a == b:
		return true
	case isLiteral(a):
		return doublestar.MatchUnvalidated(b, a)
	case isLiteral(b):
		return doublestar.MatchUnvalidated(a, b)
	case getRouteParameter(a) != "" && getRouteParameter(b) != "" && getRouteParameter(a) != getRouteParameter(b):
		return false
	}
	const opens, closes = "*?[{", "*?]}"
	headA, headB := a[:strings.IndexAny(a, opens)], b[:strings.IndexAny(b, opens)]
	tailA, tailB := a[strings.LastIndexAny(a, closes)+1:], b[strings.LastIndexAny(b, closes)+1:]
	return (strings.HasPrefix(headA, headB) || strings.HasPrefix(headB, headA)) &&
		(strings.HasSuffix(tailA, tailB) || strings.HasSuffix(tailB, tailA))
}

// getRouteParameter returns the start of a segment such as [id], [slug].tsx or [[...path]], as web
// frameworks name files. It returns "" for a range or a negation, such as [a-z] or [!_].
func getRouteParameter(segment string) string {
	name, _, closed := strings.Cut(segment, "]")
	if !closed || len(name) < 3 || name[0] != '[' || name[1] == '!' || name[1] == '^' || name[2] == '-' {
		return ""
	}
	return name
}
