package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/katatest"
)

func TestLinkLimitRejectsAdditionalLinks(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	full, other := r.Kata("create", "full", "-q"), r.Kata("create", "other", "-q")
	blockers := make([]string, issue.MaxLinks)
	for i := range blockers {
		blockers[i] = string(events.DeriveUID(fmt.Sprint(i)))
	}
	export := strings.Replace(r.Kata("export"), `"title":"full"`, `"title":"full","blocked_by":["`+strings.Join(blockers, `","`)+`"]`, 1)
	r = katatest.NewRepo(t)
	if actual := runWithStdin(r, export, "import", "-"); actual.Code != 0 {
		t.Fatal(actual.Stderr)
	}
	if actual := runWithStdin(r, "", "edit", other, "--blocks", full); actual.Code != 3 || !strings.Contains(actual.Stderr, "limit of 10000") {
		t.Errorf("exit %d, %s; expected 3 and the limit", actual.Code, actual.Stderr)
	}
	r.Kata("edit", full, "--remove-blocked-by", blockers[0])
	r.Kata("edit", other, "--blocks", full)
}
