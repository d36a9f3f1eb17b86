package sanitize

import (
	"os/exec"
	"testing"
)

func TestQuoteRoundTripsThroughTheShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("sh is not installed")
	}
	for _, word := range []string{"", "widgets#k3x9m2", "#x", "a$(echo${IFS}x)", "`echo x`", "it's", `a\'; echo x`, "two words", "a\nb", "~", "*", "{a,b}", "a=b", `"`, "é登录"} {
		actual, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '[%s]' "+Quote(word)).Output()
		if err != nil || string(actual) != "["+word+"]" {
			t.Errorf("Quote(%q) = %s, which the shell read as %q (%v)", word, Quote(word), actual, err)
		}
	}
	if actual := Quote("origin/main"); actual != "origin/main" {
		t.Errorf("a plain word was quoted: %s", actual)
	}
}
