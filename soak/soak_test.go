package main

import (
	"path/filepath"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

func TestAShortSoakLosesNothing(t *testing.T) {
	report, err := runSoak(t.Context(), options{kata: filepath.Join(katatest.Bin(t), "kata"), dir: katatest.TempDir(t), kills: 100, seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Log("\n", report)
}

func TestCheckDetectsLostPartialAndDuplicateWrites(t *testing.T) {
	for name, c := range map[string]struct {
		write
		eventCounts
	}{
		"lost":     {write{"create", "token", true}, eventCounts{}},
		"half":     {write{"edit", "token", false}, eventCounts{commented: 1}},
		"repeated": {write{"comment", "token", true}, eventCounts{commented: 2}},
	} {
		l := report{writes: []write{c.write}}
		if l.checkWrites(map[string]eventCounts{"token": c.eventCounts}) == nil {
			t.Errorf("a %s write passed", name)
		}
	}
}
