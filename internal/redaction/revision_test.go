package redaction

import "testing"

func TestRecoverFromRevision(t *testing.T) {
	const redacted = "the key is [redacted 7 bytes]"
	for revision, expected := range map[string]string{
		"the key is hunter2":                "hunter2",
		"Note: the key is hunter2\nfor now": "hunter2",
		"the key is now in the vault":       "",
		"the key is somewhere":              "",
		"an other text hunter2":             "",
	} {
		if actual, ok := RecoverFromRevision(Location{Offset: 11, Length: 7}, revision, redacted); actual != expected || ok != (expected != "") {
			t.Errorf("%q: actual %q, expected %q", revision, actual, expected)
		}
	}
}
