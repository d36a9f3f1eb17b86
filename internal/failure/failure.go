// Package failure is the one table of kata's errors: each kind, and the exit
// code that it ends a command with.
package failure

import (
	"errors"
	"fmt"
)

// Kind classifies an error for programs. It is the "kind" of the JSON form.
type Kind string

// The kinds, in the order of their exit codes.
const (
	Internal     Kind = "internal"
	ChecksFailed Kind = "checks_failed"
	Usage        Kind = "usage"
	Validation   Kind = "validation"
	NotFound     Kind = "not_found"
	Conflict     Kind = "conflict"
	Confirm      Kind = "confirm"
	Unavailable  Kind = "unavailable"
	Timeout      Kind = "timeout"
)

// ExitCode is the status that a command exits with after an error of this kind.
func (k Kind) ExitCode() int {
	switch k {
	case Usage:
		return 2
	case Validation:
		return 3
	case NotFound:
		return 4
	case Conflict:
		return 5
	case Confirm:
		return 6
	case Unavailable:
		return 7
	case Timeout:
		return 8
	default:
		return 1
	}
}

// Error is an error that kata has classified. Its text names the cause and the remedy.
type Error struct {
	Kind Kind
	// Code distinguishes errors of one kind that a program may branch on.
	Code    string
	Details Details
	err     error
}

// New makes an error of this kind. The format may wrap a cause with %w.
func (k Kind) New(format string, args ...any) *Error {
	return &Error{Kind: k, err: fmt.Errorf(format, args...)}
}

// WithCode sets the code.
func (e *Error) WithCode(code string) *Error {
	e.Code = code
	return e
}

// WithDetails sets the facts that go with the code.
func (e *Error) WithDetails(d Details) *Error {
	e.Details = d
	return e
}

func (e *Error) Error() string { return e.err.Error() }

func (e *Error) Unwrap() error { return e.err }

// Of classifies any error. The result has the whole text of err, and the kind,
// code and details of the outermost Error in it; without one it is Internal.
func Of(err error) *Error {
	out := Error{Kind: Internal}
	if known, ok := errors.AsType[*Error](err); ok {
		out = *known
	}
	out.err = err
	return &out
}

// Is reports whether err is of this kind.
func (k Kind) Is(err error) bool {
	return err != nil && Of(err).Kind == k
}
