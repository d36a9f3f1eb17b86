package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

func TestListWithoutLimitIsTheSameAsOnePage(t *testing.T) {
	repo := katatest.NewRepo(t)
	var issues strings.Builder
	for i := range 300 {
		fmt.Fprintf(&issues, `{"id":"old-%d","title":"issue <%[1]d>","description":%q,"status":"open","labels":["l%d"]}`+"\n", i, strings.Repeat("text\n", i), i%3)
	}
	repo.WriteFile("issues.jsonl", issues.String())
	repo.Kata("import", "issues.jsonl")
	for _, filter := range []string{"--status=all", "--label=l1", "--label=none"} {
		if repo.Kata("list", filter, "--limit=0", "--json") != repo.Kata("list", filter, "--limit=1000", "--json") {
			t.Errorf("the lists of %s differ", filter)
		}
	}
	for _, filter := range []string{"--no-label=l1", "--no-label=l1 --unowned"} {
		if actual := repo.Kata(strings.Fields("list --limit=1 --include-total --json " + filter)...); !strings.Contains(actual, `"total":200,`) {
			t.Errorf("%s: actual %.200s", filter, actual)
		}
	}
	for _, command := range []string{"ready", "list --all"} {
		if actual := repo.Kata(strings.Fields(command + " --json")...); strings.Count(actual, `"qualified_id"`) != 300 {
			t.Errorf("%s --json is cut: %.100s", command, actual)
		}
	}
	if actual := repo.Kata("ready", "--json", "--limit=200"); !strings.Contains(actual, `"truncated":true`) {
		t.Errorf("ready ignored its limit: %.100s", actual)
	}
	if actual := repo.Try("list", "--limit=0", "--parent=none", "--json"); actual.Code == 0 || actual.Stdout != "" {
		t.Errorf("a refused list gave %+v", actual)
	}
}
