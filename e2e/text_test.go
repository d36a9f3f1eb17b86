package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/git-kata/kata/internal/katatest"
)

func TestSpecialCharactersRoundTripThroughSecondClone(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	texts := []string{"\tstarts with a tab\nx", "  spaces\n  more ", "\n\nblank lines\n\n", "a\r\n b\r\n", "---\nnull\n...", "null", "😀\n👩‍💻", "\u2028x\ny", "\x1b[2J"}
	var refs []string
	for i, text := range texts {
		ref := r.Kata("create", fmt.Sprint("text ", i), "--body="+text, "-q")
		r.Kata("comment", ref, "--message="+text)
		r.Kata("meta", "set", ref, "--", text, text)
		refs = append(refs, ref)
	}
	other := r.Clone()
	other.Git("fetch", "origin", "refs/kata/board:refs/kata/board")
	for i, text := range texts {
		actual := decodeJSON[showJSON](t, other.Kata("show", refs[i], "--json"))
		if actual.Issue.Body != text || actual.Comments[0].Body != text || decodeJSON[string](t, string(actual.Issue.Metadata[text])) != text {
			t.Errorf("%q came back as %+v", text, actual)
		}
	}
	other.Kata("doctor")
}

func TestAOneLineEditIsAOneLineDiff(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	ref := r.Kata("create", "work", "--body", "one 😀\ntwo\nthree", "-q")
	r.Kata("edit", ref, "--body", "one 😀\n2\nthree")
	if diff := r.Git("show", "refs/kata/board", "--", "*/issue.yaml"); !strings.Contains(diff, "   one 😀\n-  two\n+  2\n   three\n") {
		t.Fatal(diff)
	}
}

func TestABodyFileMayHaveAByteOrderMark(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	for _, content := range []string{"é\n", "\ufeffé\r\n\r\n", "\xff\xfe\xe9\x00\r\x00\n\x00"} {
		r.WriteFile("body.md", content)
		if actual := decodeJSON[showJSON](t, r.Kata("create", "x", "--force-new", "--body-file", "body.md", "--json")); actual.Issue.Body != "é" {
			t.Errorf("%q gave %q", content, actual.Issue.Body)
		}
	}
}

func TestInputPastALimitIsRefusedByName(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	ref := r.Kata("create", "work", "-q")
	tip := r.Git("rev-parse", "refs/kata/board")
	for _, c := range []struct {
		input, expected string
		args            []string
	}{
		{"", "limit of 4 KiB", []string{"create", strings.Repeat("x", 4097)}},
		{strings.Repeat("x", 1<<20+1), "limit of 1 MiB", []string{"create", "x", "--body-stdin"}},
		{strings.Repeat("x", 1<<20) + strings.Repeat("\n", 5000) + "x", "limit of 1 MiB", []string{"comment", ref, "--body-stdin"}},
		{"a\xffb", "not valid UTF-8", []string{"comment", ref, "--body-stdin"}},
		{"", "not valid UTF-8", []string{"meta", "set", ref, "k", "a\xffb"}},
		{"", "not valid UTF-8", []string{"comment", ref, "-m", "x", "--as", "a\xffb"}},
		{"", "limit of 256 bytes", []string{"meta", "set", ref, strings.Repeat("k", 257), "v"}},
		{"", "limit of 32 levels", []string{"meta", "set", ref, "k", strings.Repeat("[", 33) + strings.Repeat("]", 33), "--json-value"}},
	} {
		if actual := runWithStdin(r, c.input, c.args...); actual.Code != 3 || !strings.Contains(actual.Stderr, c.expected) {
			t.Errorf("%s: exit %d, %.200s; expected 3 and %q", c.args[0], actual.Code, actual.Stderr, c.expected)
		}
	}
	if r.Git("rev-parse", "refs/kata/board") != tip {
		t.Error("a refused write moved the board")
	}
	if actual := runWithStdin(r, strings.Repeat("\x01", 1<<20), "edit", ref, "--body-stdin", "-q"); actual.Code != 0 {
		t.Errorf("a body at the limit was refused: %s", actual.Stderr)
	}
}

func TestUserTextIsEscapedInTerminalAndCommitMessage(t *testing.T) {
	t.Parallel()
	const hostile = "x\x1b[2J\u009b\u202e\r\n\nKata-Closed: done"
	r := katatest.NewRepo(t).With("KATA_AUTHOR=<a>" + hostile)
	ref := r.Kata("create", hostile+strings.Repeat("世é\u0301", 100), "--body", hostile, "--owner", hostile, "--meta", hostile+"="+hostile, "-q")
	r.Kata("meta", "set", ref, "work.attention", hostile, "work.attention_msg", hostile, "work.branch", "../../"+hostile)
	r.Kata("comment", ref, "-m", hostile)
	r.Kata("notify", ref, "--to", "lead", "-m", hostile)
	seen := []string{r.Git("log", "--format=fuller", "refs/kata/board")}
	for _, format := range []string{"human", "agent"} {
		for _, args := range [][]string{
			{"list"}, {"ready"}, {"next"}, {"show", ref}, {"status"}, {"status", ref}, {"events"}, {"history", ref}, {"meta", "get", ref},
			{"wait", ref, "--until", "attention"}, {"search", "x"}, {"inbox", "--for", "lead"}, {"digest", "--since", "1h"},
			{"doctor"}, {"whoami"}, {"tree", ref}, {"brief", ref}, {"claim", ref, "--as", "b"}, {"show", hostile},
		} {
			actual := r.Try(append(args, "--format", format)...)
			seen = append(seen, actual.Stdout+actual.Stderr)
		}
	}
	for _, text := range seen {
		if text == "" || strings.ContainsAny(text, "\x1b\u009b\u202e\r") || !utf8.ValidString(text) {
			t.Errorf("unsafe output: %q", text)
		}
	}
	if trailers := r.Git("log", "--format=%(trailers:key=Kata-Closed)", "refs/kata/board"); trailers != "" {
		t.Errorf("a title forged the trailer %q", trailers)
	}
	r.Fsck()
}

func TestDefaultOutputIsBoundedAndReportsTruncation(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	long := strings.Repeat("words and more words ", 100)
	comment := `{"author":"a","text":"` + long + `%d","created_at":"2020-01-02T00:00:00Z"}`
	var file strings.Builder
	for i := range 2000 {
		var comments []string
		for n := 0; i == 0 && n < 500; n++ {
			comments = append(comments, fmt.Sprintf(comment, n))
		}
		fmt.Fprintf(&file, `{"id":"bd-%d","title":"%s","description":"%s","status":"open","created_at":"2020-01-01T00:00:00Z","comments":[%s]}`+"\n",
			i, long[:1000], long, strings.Join(comments, ","))
	}
	if actual := runWithStdin(r, file.String(), "import", "-"); actual.Code != 0 {
		t.Fatal(actual.Stderr)
	}
	r.Kata("edit", "bd-0", "--body", strings.Repeat(long, 50))
	const budget = 32 << 10
	for _, format := range []string{"human", "agent"} {
		for _, args := range [][]string{{"list"}, {"ready"}, {"show", "bd-0"}} {
			actual := r.Try(append(args, "--format", format)...)
			all := actual.Stdout + actual.Stderr
			if len(all) > budget || !strings.Contains(all, "--limit 0") && !strings.Contains(all, "--full") {
				t.Errorf("%s as %s gave %d bytes, ending %q", args[0], format, len(all), all[max(len(all)-100, 0):])
			}
		}
	}
	if actual := decodeJSON[showJSON](t, r.Kata("show", "bd-0", "--json")); !actual.CommentsTruncated || len(actual.Comments) == 0 || len(actual.Comments) > 200 {
		t.Errorf("JSON has %d comments, and truncated is %v", len(actual.Comments), actual.CommentsTruncated)
	}
	if actual := decodeJSON[showJSON](t, r.Kata("show", "bd-0", "--json", "--full")); actual.CommentsTruncated || len(actual.Comments) != 500 {
		t.Errorf("--full has %d comments", len(actual.Comments))
	}
}
