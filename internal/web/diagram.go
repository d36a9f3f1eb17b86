package web

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
)

// Sizes in a diagram, in pixels.
const (
	boxWidth, boxHeight = 190, 76
	columnGap, rowGap   = 58, 12
	columnPitch         = boxWidth + columnGap
	margin              = 6
	// looseColumns is the least number of columns that boxes without arrows are spread over.
	looseColumns = 4
)

// arrow leads from one box to another that comes after it. Boxes are numbered from zero.
type arrow struct {
	from, to int
	kind     string
}

// The kinds of arrow, which are also classes of the style sheet.
const blocks, verifies, subtask = "blocks", "verifies", "subtask"

// point is the top left corner of a box.
type point struct{ X, Y int }

// stroke is an SVG path. Only the last stroke of an arrow has a head.
type stroke struct {
	Path, Kind string
	Head       bool
}

// diagram is a graph laid out from left to right.
type diagram struct {
	Width, Height       int
	BoxWidth, BoxHeight int
	Boxes               []point
	Strokes             []stroke
}

// slot is a position in a column. It holds a box, or lets the arrows from one box pass between the others.
type slot struct {
	column, height int
	middle         int
	before, after  []*slot
}

// hop is an arrow's step from one column to the next.
type hop struct {
	from, to *slot
	kind     string
}

// layOutDiagram puts each box one column right of the last that leads to it, as near as it can to the height of those.
func layOutDiagram(boxes int, arrows []arrow) diagram {
	slots := make([]*slot, boxes)
	depth := computeDepths(boxes, arrows)
	for i, column := range depth {
		slots[i] = &slot{column: column, height: boxHeight}
	}
	hops, passes := routeArrows(slots, removeImpliedArrows(arrows, depth))
	linked := map[*slot]bool{}
	for _, h := range hops {
		linked[h.from], linked[h.to] = true, true
		if h.from.column < h.to.column {
			h.from.after, h.to.before = append(h.from.after, h.to), append(h.to.before, h.from)
		}
	}
	var columns [][]*slot
	var loose []*slot
	for _, s := range slices.Concat(slots, passes) {
		if !linked[s] {
			loose = append(loose, s)
			continue
		}
		for len(columns) <= s.column {
			columns = append(columns, nil)
		}
		columns[s.column] = append(columns[s.column], s)
	}
	top := margin
	for _, column := range columns {
		top = max(top, stackColumn(column, func(s *slot) []*slot { return s.before }))
	}
	if len(columns) > 0 {
		// Nothing leads to the first column, so it goes by the second.
		top = max(top, stackColumn(columns[0], func(s *slot) []*slot { return s.after }))
	}
	across := max(len(columns), looseColumns)
	for i, s := range loose {
		s.column, s.middle = i%across, top+i/across*(boxHeight+rowGap)+boxHeight/2
	}
	return buildDiagram(slots, hops, top)
}

// computeDepths gives each box the length of the longest path to it. An arrow that closes a cycle does not count.
func computeDepths(boxes int, arrows []arrow) []int {
	before := make([][]int, boxes)
	for _, a := range arrows {
		before[a.to] = append(before[a.to], a.from)
	}
	depth, seen, done := make([]int, boxes), make([]bool, boxes), make([]bool, boxes)
	var visit func(int)
	visit = func(i int) {
		if seen[i] {
			return
		}
		seen[i] = true
		for _, from := range before[i] {
			if visit(from); done[from] {
				depth[i] = max(depth[i], depth[from]+1)
			}
		}
		done[i] = true
	}
	for i := range boxes {
		visit(i)
	}
	return depth
}

// removeImpliedArrows leaves out each blocker that is implied by another, which is most of them in a dense plan.
func removeImpliedArrows(arrows []arrow, depth []int) []arrow {
	arrows = slices.Clone(arrows)
	// In this order a box's ancestors are known before it is a source, and its nearest blockers come first.
	slices.SortStableFunc(arrows, func(a, b arrow) int { return cmp.Or(depth[a.to]-depth[b.to], depth[b.from]-depth[a.from]) })
	ancestors := make([]big.Int, len(depth))
	return slices.DeleteFunc(arrows, func(a arrow) bool {
		if a.kind == subtask || depth[a.from] >= depth[a.to] {
			return false
		}
		set := &ancestors[a.to]
		implied := set.Bit(a.from) == 1
		set.Or(set, &ancestors[a.from]).SetBit(set, a.from, 1)
		return implied && a.kind == blocks
	})
}

// routeArrows cuts the arrows into hops. Long arrows of one kind from one box share the slots that they pass through.
func routeArrows(slots []*slot, arrows []arrow) (hops []hop, passes []*slot) {
	onward := map[hop]*slot{}
	for _, a := range arrows {
		from, to := slots[a.from], slots[a.to]
		for from.column+1 < to.column {
			key := hop{from: from, kind: a.kind}
			if onward[key] == nil {
				pass := &slot{column: from.column + 1}
				onward[key], passes, hops = pass, append(passes, pass), append(hops, hop{from, pass, a.kind})
			}
			from = onward[key]
		}
		hops = append(hops, hop{from, to, a.kind})
	}
	return hops, passes
}

// stackColumn orders a column by the height of each slot's neighbours, and spaces it out. It returns where the next slot would start.
func stackColumn(column []*slot, neighbours func(*slot) []*slot) int {
	for _, s := range column {
		sum := 0
		for _, other := range neighbours(s) {
			sum += other.middle
		}
		s.middle = sum / max(len(neighbours(s)), 1)
	}
	slices.SortStableFunc(column, func(a, b *slot) int { return cmp.Compare(a.middle, b.middle) })
	top := margin
	for _, s := range column {
		s.middle = max(s.middle, top+s.height/2)
		top = s.middle + s.height/2 + rowGap
	}
	return top
}

func (s *slot) getLeft() int { return margin + s.column*columnPitch }

func buildDiagram(slots []*slot, hops []hop, height int) diagram {
	d := diagram{Height: height, BoxWidth: boxWidth, BoxHeight: boxHeight}
	for _, s := range slots {
		d.Boxes = append(d.Boxes, point{s.getLeft(), s.middle - boxHeight/2})
		d.Width, d.Height = max(d.Width, s.getLeft()+boxWidth+margin), max(d.Height, s.middle+boxHeight/2+margin)
	}
	for _, h := range hops {
		const head = 8 // The curve ends early, so that the head points straight at its box.
		x1, y1, x2, y2 := h.from.getLeft()+boxWidth, h.from.middle, h.to.getLeft()-head, h.to.middle
		end := h.to.getLeft() - 1
		if h.to.height == 0 {
			end = h.to.getLeft() + boxWidth
		}
		path := fmt.Sprintf("M%d %dC%d %d %d %d %d %dH%d", x1, y1, x1+columnGap/2, y1, x2-columnGap/2, y2, x2, y2, end)
		d.Strokes = append(d.Strokes, stroke{path, h.kind, h.to.height > 0})
	}
	return d
}
