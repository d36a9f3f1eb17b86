package storage

import (
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/failure"
)

func FuzzEventCursor(f *testing.F) {
	id := strings.Repeat("a", 40)
	for _, seed := range []string{"", FirstCursor, id, "0." + id + ".3", id + "." + id + ".-1", id + ".."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := ParseEventCursor(text)
		if err != nil {
			if !failure.Usage.Is(err) {
				t.Errorf("%q gave %v, which is no usage error", text, err)
			}
			return
		}
		if reparsed, err := ParseEventCursor(c.String()); err != nil || reparsed != c || c.Offset < 0 {
			t.Errorf("%q gave %+v, which reads back as %+v, %v", text, c, reparsed, err)
		}
	})
}
