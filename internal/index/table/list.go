package table

// List is a sequence of byte strings.
type List struct{ items, bounds Part }

// List adds a list of n items. The function may reuse the slice that it returns.
func (w *Writer) List(n int, item func(i int) []byte) {
	start := w.size
	bounds := make([]byte, wordSize, (n+1)*wordSize)
	for i := range n {
		w.writeBytes(item(i))
		bounds = appendWord(bounds, w.size-start)
	}
	w.endPart()
	w.Part(bounds)
}

// List takes the next part, which Writer.List wrote.
func (f *File) List() List { return List{items: f.Part(), bounds: f.Part()} }

// Len is the number of items.
func (l *List) Len() int { return l.bounds.Len()/wordSize - 1 }

// At returns item i.
func (l *List) At(i int) []byte {
	bounds := l.bounds.Slice(i*wordSize, (i+2)*wordSize)
	return l.items.Slice(decodeWord(bounds), decodeWord(bounds[wordSize:]))
}
