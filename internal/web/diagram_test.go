package web

import (
	"math/rand/v2"
	"testing"
)

func TestBoxesNeverOverlapAndArrowsPointRight(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 300 {
		n, cyclic := 2+random.IntN(30), round%3 == 0
		var arrows []arrow
		for range random.IntN(3 * n) {
			if from, to := random.IntN(n), random.IntN(n); from < to || cyclic && from != to {
				arrows = append(arrows, arrow{from, to, blocks})
			}
		}
		d := layOutDiagram(n, arrows)
		for i, a := range d.Boxes {
			if a.X < 0 || a.Y < 0 || a.X+boxWidth > d.Width || a.Y+boxHeight > d.Height {
				t.Fatalf("%v: box %d lies outside", arrows, i)
			}
			for j, b := range d.Boxes[:i] {
				if a.X == b.X && max(a.Y-b.Y, b.Y-a.Y) < boxHeight {
					t.Fatalf("%v: boxes %d and %d overlap", arrows, i, j)
				}
			}
		}
		for _, a := range arrows {
			if !cyclic && d.Boxes[a.from].X >= d.Boxes[a.to].X {
				t.Fatalf("%v: %v does not point right", arrows, a)
			}
		}
	}
}

func TestOnlyImpliedBlockersAreOmitted(t *testing.T) {
	for _, c := range []struct {
		arrows   []arrow
		expected int
	}{
		{[]arrow{{0, 3, blocks}, {2, 3, blocks}, {0, 1, blocks}, {1, 2, blocks}}, 3},
		{[]arrow{{0, 1, blocks}, {0, 2, blocks}, {1, 3, blocks}, {2, 3, blocks}}, 4},
		{[]arrow{{0, 1, subtask}, {1, 2, blocks}, {0, 2, blocks}}, 3},
		{[]arrow{{0, 1, blocks}, {1, 2, blocks}, {0, 2, verifies}}, 3},
	} {
		if kept := removeImpliedArrows(c.arrows, computeDepths(4, c.arrows)); len(kept) != c.expected {
			t.Errorf("of %v, kept %v", c.arrows, kept)
		}
	}
}
