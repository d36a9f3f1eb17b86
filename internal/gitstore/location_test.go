package gitstore

import "testing"

func TestLocateURLIgnoresProtocolAndCredentials(t *testing.T) {
	for _, url := range []string{
		"https://example.com/team/api", "https://user:secret@Example.com/team/api.git/", "git@example.com:team/api.git", "ssh://git@example.com:2222/team/api.git",
	} {
		if actual, expected := locateURL(url, ""), (Location{Address: "example.com/team/api"}); actual != expected {
			t.Errorf("%s: actual %+v, expected %+v", url, actual, expected)
		}
	}
}
