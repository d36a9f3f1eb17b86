package words

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestMatching(t *testing.T) {
	for _, c := range []struct {
		text, query string
		match       bool
	}{
		{"Fix the LOGIN page", "login", true},
		{"Café déjà vu", "CAFE deja", true},
		{"Cafe\u0301", "café", true},
		{"Straße in Łódź, Ørsted", "STRASSE lodz orsted", true},
		{"İstanbul ırmak", "istanbul IRMAK", true},
		{"ΟΔΌΣ", "οδος", true},
		{"שָׁלוֹם", "שלום", true},
		{"مُحَمَّد", "محمد", true},
		{"ｆｕｌｌ ﬁle soft\u00adhyphen", "full file softhyphen", true},
		{"parse_config() in a/b.go", "config b.go", true},
		{"it crashes", "crash", true},
		{"it crashes", "rash", false},
		{"good", "go", false},
		{"port 8080", "808", false},
		{"修复登录页面的错误", "登录", true},
		{"修复登录页面的错误", "错", true},
		{"修复登录页面的错误", "登录页面", true},
		{"修复登录页面的错误", "录登", false},
		{"東京の京都", "東京都", false},
		{"東京と京都", "東京 京都", true},
		{"OAuth2のログインが失敗する", "oauth2 ログイン", true},
		{"ｻｰﾊﾞｰ", "サーバー", true},
		{"ハス", "バス", false},
		{"ハ\u3099ス", "バス", true},
		{"로그인을 고치다", "로그인", true},
		{"ภาษาไทยง่าย", "ไทย", true},
		{"कुल", "कल", false},
		{"ship🚀🔥 ⚠️", "🔥 ⚠", true},
	} {
		tokens, folded, match := slices.Collect(Tokens(c.text)), Fold(c.text), true
		for _, w := range Parse(c.query) {
			found := w.Find(folded) >= 0
			match = match && found
			for _, expected := range w.Tokens() {
				indexed := slices.ContainsFunc(tokens, func(token string) bool {
					return token == expected || w.IsPrefix() && strings.HasPrefix(token, expected)
				})
				if found && !indexed {
					t.Errorf("%q is in %q but not among its tokens %q", expected, c.text, tokens)
				}
			}
		}
		if match != c.match {
			t.Errorf("%q in %q: actual %v", c.query, c.text, match)
		}
	}
}

func TestOriginMapsFoldedOffsetToText(t *testing.T) {
	text := "Ééé\u0301 ﬁ ｻｰﾊﾞｰ Straße TARGET end"
	at := Origin(text, Parse("target")[0].Find(Fold(text)))
	if text[at:] != "TARGET end" {
		t.Errorf("actual %q", text[at:])
	}
}

func TestExcerptShowsTheMatch(t *testing.T) {
	for _, c := range []struct{ text, query, expected string }{
		{"short\n\n  text here", "here", "short text here"},
		{strings.Repeat("filler ", 50) + "the Crash", "crash", "…filler filler filler the Crash"},
		{strings.Repeat("前", 99) + "登录" + strings.Repeat("后", 200), "登录", "…" + strings.Repeat("前", 30) + "登录" + strings.Repeat("后", 126) + "…"},
	} {
		if actual := Excerpt(c.text, []int{Parse(c.query)[0].Find(Fold(c.text))}); actual != c.expected {
			t.Errorf("actual %q, expected %q", actual, c.expected)
		}
	}
}

// Search finds rows by their tokens and then checks them with Find, so the two must agree.
func FuzzFindAgreesWithTokens(f *testing.F) {
	f.Add("a aa aaa 1 11", "aa 1")
	f.Add("कुल x\u0903y \u0903go 東京go", "go 京")
	f.Fuzz(func(t *testing.T, text, query string) {
		tokens := slices.Collect(Tokens(text))
		for _, w := range Parse(query) {
			indexed := slices.ContainsFunc(tokens, func(token string) bool {
				return token == w.text || w.IsPrefix() && strings.HasPrefix(token, w.text)
			})
			at := w.Find(Fold(text))
			if indexed && at < 0 || !indexed && at >= 0 && w.class == spaced {
				t.Errorf("%q in %q: indexed is %v, but Find gives %d", w.text, text, indexed, at)
			}
			if at >= 0 && utf8.RuneCountInString(Excerpt(text, []int{at})) > excerptLength {
				t.Error("the excerpt is too long")
			}
		}
	})
}
