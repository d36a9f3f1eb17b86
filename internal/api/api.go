// Package api defines the JSON types that docs/output.md documents and that several results share.
// Keys may be added, but never renamed or removed.
package api

import "github.com/git-kata/kata/internal/failure"

// MapSlice converts each element of list. The result is [] and not null when it is empty.
func MapSlice[T, J any](list []T, to func(T) J) []J {
	out := make([]J, len(list))
	for i, item := range list {
		out[i] = to(item)
	}
	return out
}

// NonNil replaces a nil list with an empty one, which encodes as [].
func NonNil[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// Error is the JSON form of an error.
type Error struct {
	Kind     failure.Kind    `json:"kind"`
	Code     string          `json:"code,omitempty"`
	Message  string          `json:"message"`
	ExitCode int             `json:"exit_code"`
	Data     failure.Details `json:"data,omitzero"`
}
