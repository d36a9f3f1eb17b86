// Package gitconfig holds git configuration, and parses its common syntax.
package gitconfig

import (
	"slices"
	"strings"
)

// Config is a list of settings, in which the last one of a key wins.
type Config []Setting

// Setting has its Key in canonical form: lower case except for the subsection.
type Setting struct{ Key, Value string }

// Get returns the value of a canonical key, or "" if it is not set.
func (c Config) Get(key string) string {
	for _, s := range slices.Backward(c) {
		if s.Key == key {
			return s.Value
		}
	}
	return ""
}

// HasIncludes reports whether c includes another file.
func (c Config) HasIncludes() bool {
	return slices.ContainsFunc(c, func(s Setting) bool {
		return strings.HasPrefix(s.Key, "include.") || strings.HasPrefix(s.Key, "includeif.")
	})
}

// CanonicalizeKey converts the section and the name of key to lower case.
func CanonicalizeKey(key string) string {
	first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
	if first < 0 {
		return key
	}
	return strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:])
}

// IsTrue reads value as a git boolean.
func IsTrue(value string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(value))
}
