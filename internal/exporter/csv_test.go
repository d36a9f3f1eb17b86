package exporter

import "testing"

func TestEscapeCellRoundTrips(t *testing.T) {
	for isEscaped, texts := range map[bool][]string{
		true:  {"=1+1", "+x", "-x", "@SUM(A1)", "\t=1", " =1", "\r-2", "＝1", "'=1", "007", "123e45", "1-2", "Mar 1", "10:30 pm", "50%", "TRUE"},
		false: {"", "Fix the parser", "'quoted'", "v1.2", "shop#123e45", "a=b", "3 bugs"},
	} {
		for _, text := range texts {
			if cell := EscapeCell(text); (cell == "'"+text) != isEscaped || UnescapeCell(cell) != text {
				t.Errorf("%q is written as %q, and read as %q", text, cell, UnescapeCell(cell))
			}
		}
	}
}
