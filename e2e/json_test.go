package e2e_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/cli"
	"github.com/git-kata/kata/internal/katatest"
)

var update = flag.Bool("update", false, "rewrite the stored files that tests compare with")

// schema holds a line for each path in a command's JSON, and each type that it takes.
type schema map[string]bool

func (s schema) addPath(path string, value any) {
	switch v := value.(type) {
	case map[string]any:
		s[path+" object"] = true
		// These have their own keys, or are described once under a name.
		switch key := path[strings.LastIndexAny(path, ". ")+1:]; {
		case key == "metadata" || key == "diff" || key == "totals":
			return
		case v["event_uid"] != nil && v["payload"] != nil:
			s.addPath("Payload("+fmt.Sprint(v["type"])+") ", v["payload"])
			delete(v, "payload")
			path = "Event "
		case v["revision"] != nil && v["uid"] != nil:
			path = "Issue "
		}
		for key, member := range v {
			s.addPath(path+"."+key, member)
		}
	case []any:
		s[path+" array"] = true
		for _, item := range v {
			s.addPath(path+"[]", item)
		}
	case nil:
		s[path+" null"] = true
	default:
		s[fmt.Sprintf("%s %T", path, v)] = true
	}
}

// schemaScript runs every command on an empty board, with one result, with many, and into errors.
// A word in capitals stands for the short id of the issue with that title.
const schemaScript = `
list
init; init --with-codex-hooks
list; ready; next; search x; labels; events; status; inbox; doctor; digest --since 1h; audit closes; projects list; projects prune; whoami; version; quickstart
claim --next; show zzzzzz; create
create A --body text --label x --priority 1 --meta k=v --idempotency-key k; list; ready; next; search text; labels; events; show A
create B --parent A --owner agent-a; create C --blocked-by B --related A; create A; create other --idempotency-key k
create D; edit C --title C --body new --priority 2 --blocks D --remove-related A; edit C --priority -; label add C y; label rename y z; label rm C z
meta set A work.attention stuck work.attention_msg help; meta get A; meta get A k; meta unset A k; meta unset A k --if-match 1
comment A -m hello --teammate left; notify A --to tester -m look; inbox; status; wait A --until stuck; wait B --timeout 1ms
claim C --ttl 1h; claim C --ttl 2h; claim C --as agent-b; status C; assign C agent-b; unassign C --expect-owner x; unassign C
schedule C 2001-01-01; deadline C 2001-01-02; someday C; close A --wontfix -m unneeded
close B --done -m works --commit HEAD --pr url --test t --reviewed p --evidence external:e; show B; reopen B; show A; show C
delete C --force --confirm DELETE_project#C; restore C; list --sort oldest --limit 1 --include-total; list; history A; events; digest --since 1h; audit closes
plan apply plan.json; claim t; brief t; ask t -m why; answer t -m because; handoff t --status success -m ready --commit HEAD; diff t
verdict t fail -m wrong --as agent-b; retry t; hold t -m stop; tree t; import issues.jsonl; templates; create moving; move moving other; sync ../remote.git
edit A B --priority 3; edit --query label:x --priority 4 --dry; undo; show B --commits
close --from-commits HEAD; audit signatures; redact A --text-file secret.txt --force --confirm REDACT_project#A; purge C --force --confirm PURGE_project#C
query save q label:x; query list; query delete q; list --query lable:x
create D; comment D -m @agent-b; comment A -m because --reply HANDLE; show D; show A; inbox --for agent-b; inbox --for agent-b --clear; conflict A --keep
attach D secret.txt; attachment D; attachment D secret.txt; attachment D secret.txt --output copy.txt; detach D secret.txt
`

func TestJSONKeepsItsStoredSchema(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	r.Git("init", "--bare", "../remote.git")
	r.WriteFile("plan.json", `{"goal": "g", "rootSlug": "g", "tasks": [{"name": "t", "scopedGoal": "t"}]}`)
	r.WriteFile("issues.jsonl", `{"id": "bd-1", "title": "imported", "status": "open", "created_at": "2020-01-01T00:00:00Z", "comment_count": 1}`)
	r.Git("init", "../other")
	r.Try("-C", "../other", "init")
	r.WriteFile(".kata/templates/bug.yml", "name: Bug\ndescription: d\nbody: [{id: os, attributes: {label: OS, options: [Linux]}, validations: {required: true}}]")
	r.WriteFile(".kata/templates/broken.yml", "[")
	r.WriteFile("secret.txt", "hello")
	seen, refs, ran := schema{}, map[string]string{}, map[string]bool{}
	for line := range strings.FieldsFuncSeq(schemaScript, func(r rune) bool { return r == ';' || r == '\n' }) {
		args := strings.Fields(line)
		cmd, _, _ := cli.NewCommandTree().Find(args)
		ran[cmd.CommandPath()] = true
		for i, arg := range args {
			if ref := refs[arg]; ref != "" && args[i-1] != "create" && args[i-1] != "--title" {
				args[i] = ref
			}
			args[i] = strings.NewReplacer("_project#C", " project#"+refs["C"], "_project#A", " project#"+refs["A"]).Replace(args[i])
		}
		actual := r.Try(append(args, "--json")...)
		if actual.Code != 0 {
			seen.addPath("Error ", decodeJSON[any](t, actual.Stderr))
		}
		if actual.Code == 0 || actual.Stdout != "" {
			seen.addPath(strings.TrimPrefix(cmd.CommandPath(), "kata ")+" ", decodeJSON[any](t, actual.Stdout))
			collectRefs(refs, actual.Stdout)
		}
	}
	assertAllCommandsRan(t, cli.NewCommandTree(), ran)
	compareWithStored(t, "testdata/json_schema.txt", strings.Join(slices.Sorted(maps.Keys(seen)), "\n")+"\n")
}

func collectRefs(refs map[string]string, stdout string) {
	var made struct {
		Tasks   map[string]string
		Comment struct{ Handle string }
		Issue   struct {
			Title   string
			ShortID string `json:"short_id"`
		}
	}
	_ = json.Unmarshal([]byte(stdout), &made) // Other commands give these keys other types.
	maps.Copy(refs, made.Tasks)
	refs["HANDLE"] = made.Issue.ShortID + strings.TrimPrefix(made.Comment.Handle, "c")
	refs[made.Issue.Title] = made.Issue.ShortID
}

func assertAllCommandsRan(t *testing.T, cmd *cobra.Command, ran map[string]bool) {
	t.Helper()
	// These print no JSON result, or have tests of their own.
	exempt := []string{"export", "schema", "tui", "ui", "watch", "github", "mcp", "attention-hook", "agent-contract-hook"}
	for _, sub := range cmd.Commands() {
		if sub.Hidden || slices.Contains(exempt, sub.Name()) {
			continue
		}
		if assertAllCommandsRan(t, sub, ran); !ran[sub.CommandPath()] && !sub.HasSubCommands() && sub.CommandPath() != "kata comment edit" {
			t.Errorf("the tour does not run %s", sub.CommandPath())
		}
	}
}

func compareWithStored(t *testing.T, path, actual string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(actual), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if string(stored) != actual {
		t.Errorf("%s is out of date; run go test ./e2e -update, and check that the diff only adds.\n%s", path, diff.Diff("stored", stored, "now", []byte(actual)))
	}
}
