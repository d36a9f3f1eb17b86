package permission

import (
	"slices"
	"testing"
)

func TestIsAllowed(t *testing.T) {
	prefixes := []string{"kata", "git commit", "go test ./...", "make 'a b'", ""}
	for line, expected := range map[string]bool{
		`kata show $KATA_REF`:                                   true,
		`kata verdict "${KATA_TARGET}" pass -m 'ok' 2>&1`:       true,
		"kata comment x -m \"one\n# heading\ntwo\"":             true,
		"git commit -m \"$(cat <<'EOF'\n# a `b` $c\nEOF\n)\"":   true,
		"kata comment x --body-stdin <<'EOF'\n$(make)\nEOF":     true,
		`go test ./... | kata comment "$KATA_REF" --body-stdin`: true,
		`make 'a b' -j2`:               true,
		``:                             false,
		`kata show "`:                  false,
		`git push`:                     false,
		`git`:                          false,
		`katamari`:                     false,
		`kata list && make`:            false,
		`kata list; make`:              false,
		`kata list &`:                  false,
		`kata list > notes.txt`:        false,
		`kata list >& notes.txt`:       false,
		`kata comment x < notes.txt`:   false,
		`EDITOR=make kata edit x -e`:   false,
		`kata comment x -m "$(make)"`:  false,
		"kata comment x -m \"`make`\"": false,
		`kata comment x -m "$API_KEY"`: false,
		`kata show $KATA_MODEL`:        false,
		`kata show ${KATA_REF@P}`:      false,
		`kata show ${!KATA_REF}`:       false,
		`kata show $((KATA_REF))`:      false,
		`kata import <(make)`:          false,
		`$KATA_REF show`:               false,
		`cat notes.txt`:                false,
		`kata() { make; }`:             false,
		"kata comment x --body-stdin <<EOF\n$(make)\nEOF": false,
	} {
		if actual := IsAllowed(line, prefixes); actual != expected {
			t.Errorf("%q: actual %v, expected %v", line, actual, expected)
		}
	}
}

func TestListCommands(t *testing.T) {
	actual := ListCommands(`CI=1 go vet ./... && go test -run 'A|B' ./... 2>&1`)
	if expected := []string{"go vet ./...", "go test -run 'A|B' ./..."}; !slices.Equal(actual, expected) {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}
