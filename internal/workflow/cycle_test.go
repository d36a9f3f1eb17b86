package workflow

import (
	"fmt"
	"testing"
)

func TestCycles(t *testing.T) {
	edges := map[int][]int{1: {2}, 2: {3, 4}, 3: {2}, 4: {5, 6}, 5: {6}, 7: {7}}
	next := func(n int) []int { return edges[n] }
	if actual := fmt.Sprint(Cycles([]int{1, 2, 3, 4, 5, 6, 7}, next)); actual != "[[2 3 2] [7 7]]" {
		t.Errorf("Cycles gave %s", actual)
	}
	if actual := fmt.Sprint(CycleThrough(3, next), CycleThrough(1, next)); actual != "[3 2 3] []" {
		t.Errorf("CycleThrough gave %s", actual)
	}
}
