package main

import (
	"strings"
	"testing"
)

func TestTheDemoRunsToItsEnd(t *testing.T) {
	var out strings.Builder
	if err := runDemo(&out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	for _, expected := range []string{"accept tabs: the check exited with status 1", "3 tasks are merged into main", "attention: stuck — the grammar is ambiguous", ": close as done", "1 open, 9 closed"} {
		if !strings.Contains(out.String(), expected) {
			t.Errorf("the demo never shows %q:\n%s", expected, &out)
		}
	}
}
