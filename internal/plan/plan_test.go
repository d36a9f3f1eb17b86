package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/text/encoding/unicode"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/workflow"
)

func readSample(t testing.TB, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func readAndCheck(text string, earlier ...events.TaskSpec) (*Plan, error) {
	p, err := Read("p", strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return p, p.Check(earlier)
}

func TestPlanEncodingsAreEquivalent(t *testing.T) {
	expected := &Plan{
		Summary: "Widget export",
		PlanSpec: events.PlanSpec{
			Slug: "widget-export", Goal: "Export widgets as CSV.\nKeep the old format working 🙂", BaseBranch: "main",
			Acceptance: []string{"An export can be imported again"}, Model: "small",
			Limits: events.Limits{MaxParallel: 3, MaxAttempts: 4, MaxCycles: 2},
			PreservedFields: `{"$schema":"plan.schema.json","repoUrl":"https://example.com/widgets",` +
				`"slackKickoffRef":{"channel":"C1","ts":"17.5"},"syncStateToGit":false}`,
		},
		Tasks: []workflow.PlanTask{
			{Goal: "Write the CSV encoder.", Brief: "See https://example.com/csv /* all of it */.", TaskSpec: events.TaskSpec{
				Name: "writer", Type: events.Worker, PathsAllowed: []string{"export/**"}, PathsForbidden: []string{"export/legacy"},
				Acceptance: []string{"Commas are quoted"}, Verify: "go test ./export", StartingRef: "v1", Model: "large", MaxAttempts: 1,
				Skills:          []events.Skill{{Name: "style", Path: "docs/style.md"}},
				PreservedFields: `{"measurements":[{"command":"wc -l","name":"size","toleranceFraction":0.1}],"openPR":true}`,
			}},
			{Goal: "Check the encoder.", TaskSpec: events.TaskSpec{Name: "check", Type: events.Verifier, Verifies: "writer", DependsOn: []string{"writer"}}},
			{Goal: "Find the callers.", TaskSpec: events.TaskSpec{Name: "survey", Type: events.Subplanner, ReadOnly: true, DependsOn: []string{"writer"}}},
		},
	}
	asJSON, asYAML := readSample(t, "full.json"), readSample(t, "full.yaml")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(asJSON)
	for name, text := range map[string]string{
		"json":             asJSON,
		"json, CRLF, BOM":  "\ufeff" + strings.ReplaceAll(asJSON, "\n", "\r\n"),
		"json, comments":   "// a plan\n" + strings.Replace(asJSON, "]}\n  ]", "]}, /* more\nlater */\n  ],", 1) + "// end",
		"json, tabs":       strings.ReplaceAll(asJSON, "  ", "\t"),
		"json, escapes":    strings.NewReplacer("🙂", `\ud83d\ude42`, "/", `\/`).Replace(asJSON),
		"json, UTF-16":     wide,
		"yaml":             asYAML,
		"yaml, CRLF, BOM":  "\ufeff" + strings.ReplaceAll(asYAML, "\n", "\r\n"),
		"yaml, other case": strings.NewReplacer("false", "FALSE", "[writer]", "[Writer]", "subplanner", "Subplanner").Replace(asYAML),
		"yaml, markers":    "# a plan\n---\n" + asYAML + "\n---\n",
	} {
		actual, err := readAndCheck(text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for i := range actual.Tasks {
			actual.Tasks[i].Location = ""
		}
		if !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s:\n actual %+v\nexpected %+v", name, actual, expected)
		}
	}
}

func formatPlan(lines ...string) string {
	return "goal: g\nrootSlug: r\ntasks:\n- {scopedGoal: g, " + strings.Join(lines, "}\n- {scopedGoal: g, ") + "}\n"
}

func TestPlanErrorsIncludeLocation(t *testing.T) {
	bomb := "goal: g\nslack0: &a0 [x, x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("slack%d: &a%d [*a%d, *a%d, %s]\n", i+1, i+1, i, i, strings.Repeat("x", 4000))
	}
	for _, c := range []struct{ text, expected string }{
		{"", "p: the file is empty"},
		{"\xff\x00", "p: the file is not UTF-8"},
		{"{\n\"goal\" \"g\"}", "p: not valid JSON: line 2"},
		{"goal: g\n\trootSlug: r", "p: not valid YAML: line 2"},
		{"```json\n{}\n```", "p: the plan is inside a Markdown code fence"},
		{"[1]", "p:1: expected an object"},
		{formatPlan("name: a") + "---\ngoal: h", "line 5: a second document"},
		{"goal: g\ntasks: []", "p:1: rootSlug is missing"},
		{"{\"goal\": \"g\",\n\"goal\": \"h\"}", `p:2: the field "goal" is given twice`},
		{"{\"tasks\": [\n/* one\ntwo */ {\"colour\": 1}]}", `p:3: tasks[0].colour: unknown field "colour"; the fields here are name,`},
		{"maxParallel: 0", "p:1: maxParallel: expected a whole number"},
		{"maxCycles: 1.5", "p:1: maxCycles: expected a whole number"},
		{"baseBranch: --orphan", "p:1: baseBranch: \"--orphan\" must be one line"},
		{formatPlan("name: a, depends_on: [b]"), `p:4: tasks[0].depends_on: unknown field "depends_on"; write dependsOn`},
		{formatPlan("name: ../a"), `p:4: tasks[0].name: "../a" is not a name`},
		{formatPlan("name: a, dependsOn: b"), "p:4: tasks[0].dependsOn: expected a list"},
		{formatPlan("name: a, readOnly: maybe"), "tasks[0].readOnly: expected true or false"},
		{formatPlan("name: a, type: boss"), `tasks[0].type: unknown type "boss"`},
		{formatPlan("name: a, type: verifier"), "tasks[0]: verifies is missing"},
		{formatPlan("name: a, type: worker, verifies: b"), "tasks[0]: only a verifier has verifies"},
		{formatPlan("name: a, skills: [{name: s}]"), "tasks[0].skills[0]: path is missing"},
		{formatPlan("name: a, pathsAllowed: [src, 'x[']"), `tasks[0].pathsAllowed[1]: "x[" is not a path pattern`},
		{formatPlan("name: a, pathsAllowed: [../x]"), "has .. in it"},
		{formatPlan("name: a", "name: a"), `p:5: tasks[1]: the name "a" is already used at p:4`},
		{formatPlan("name: a, dependsOn: [b]"), `p:4: tasks[0]: dependsOn names "b"`},
		{formatPlan("name: a, verifies: b"), `p:4: tasks[0]: verifies names "b"`},
		{formatPlan("name: a, verifies: a"), "which is a verifier"},
		{formatPlan("name: a, dependsOn: [a]"), "cycle: a -> a;"},
		{formatPlan("name: a, dependsOn: [b]", "name: b, dependsOn: [a]"), "p:4: tasks[0]: these tasks wait for each other in a cycle: a -> b -> a;"},
		{formatPlan("name: a", "name: v, verifies: a, dependsOn: [b]", "name: b, dependsOn: [a]"), "cycle: a -> v -> b -> a;"},
		{formatPlan("name: a, dependsOn: [v]", "name: v, verifies: a"), "cycle: a -> v -> a;"},
		{"slack: &a [*a]", "nested more than 32 deep"},
		{"&a {<<: *a}", "merge keys are nested"},
		{bomb, "larger than 8 MiB"},
		{strings.Repeat("#", MaxBytes+1), "larger than 8 MiB"},
		{`{"slack":` + strings.Repeat("[", 4<<20), "p: "},
		{"tasks: [" + strings.Repeat("a,", MaxTasks+1) + "]", "the list has 10001 items, and the limit is 10000"},
	} {
		_, err := readAndCheck(c.text)
		if !failure.Validation.Is(err) || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%.60q:\n actual %.200v\nexpected %s", c.text, err, c.expected)
		}
	}
}

func TestPlanMayReferToExistingTasks(t *testing.T) {
	earlier := events.TaskSpec{Name: "old", DependsOn: []string{"a", "deleted"}}
	if _, err := readAndCheck(formatPlan("name: b, dependsOn: [old]"), earlier); err != nil {
		t.Error(err)
	}
	if _, err := readAndCheck(formatPlan("name: a, dependsOn: [old]"), earlier); err == nil {
		t.Error("a cycle through an earlier task was accepted")
	}
}

func TestSchemaMatchesReader(t *testing.T) {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(Schema), &schema); err != nil {
		t.Fatal(err)
	}
	for known, s := range map[string]*jsonschema.Schema{planFields: &schema, taskFields: schema.Defs["task"]} {
		expected := slices.Sorted(strings.SplitSeq(known, ", "))
		if actual := slices.Sorted(maps.Keys(s.Properties)); !slices.Equal(actual, expected) {
			t.Errorf("the schema has %v, and the reader %v", actual, expected)
		}
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	good := readSample(t, "full.json")
	for _, edit := range [][2]string{
		{"", ""}, {`"summary"`, `"andonRef"`}, {`"summary"`, `"title"`}, {`"openPR"`, `"open"`}, {`"rootSlug"`, `"prBase"`},
		{`"survey"`, `"Survey"`}, {`"subplanner"`, `"verifier"`}, {`"verifier"`, `"worker"`}, {`"type": "verifier",`, ""},
		{`: 3`, `: 0`}, {`"Check the encoder."`, `" "`}, {`"path"`, `"url"`},
	} {
		text := strings.Replace(good, edit[0], edit[1], 1)
		var doc map[string]any
		if err := json.Unmarshal([]byte(text), &doc); err != nil {
			t.Fatal(err)
		}
		_, read := readAndCheck(text)
		if valid := resolved.Validate(doc); (valid == nil) != (read == nil) {
			t.Errorf("after %q the schema says %v, and the reader %v", edit, valid, read)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(readSample(f, "full.json"))
	f.Add(readSample(f, "full.yaml"))
	f.Fuzz(func(t *testing.T, text string) {
		p, err := readAndCheck(text)
		if err != nil {
			if !failure.Validation.Is(err) || !strings.HasPrefix(err.Error(), "p:") {
				t.Fatalf("the error has no location: %v", err)
			}
			return
		}
		for _, task := range p.Tasks {
			if task.Name == "" || task.Goal == "" || task.PreservedFields != "" && !json.Valid([]byte(task.PreservedFields)) {
				t.Fatalf("accepted %+v", task)
			}
			workflow.Overlap(task.PathsAllowed, p.Tasks[0].PathsAllowed)
		}
	})
}

func TestFlowStyleYAMLIsNotParsedAsJSON(t *testing.T) {
	p, err := Read("plan.yaml", strings.NewReader("{goal: Port it., rootSlug: port, tasks: [{name: lexer, scopedGoal: Port the lexer.}]}"))
	if err != nil || p.Goal != "Port it." || p.Tasks[0].Name != "lexer" {
		t.Errorf("actual %+v, %v", p, err)
	}
}

func TestTextThatYAMLWouldTruncateIsRefused(t *testing.T) {
	for field, expected := range map[string]string{
		"brief: Fix bug #12 but keep the API":             `p:6: tasks[0].brief: YAML reads "#12 but keep the API" as a comment`,
		"brief: Count the # of rows":                      `"# of rows" as a comment`,
		"brief: #12 has the details":                      "as a comment",
		"brief: Fix the\n    café bug #12":                "as a comment",
		"brief: Fix the bug in\n    #12":                  "as a comment",
		"brief: !important keep the API":                  "as a tag",
		"brief: &mut self is wrong here":                  `"&mut" as an anchor`,
		"verify: grep -c # x":                             "as a comment",
		"acceptance:\n  - Closes #12":                     "tasks[0].acceptance[0]",
		"pathsAllowed:\n  - docs/issue #12":               "tasks[0].pathsAllowed[0]",
		`brief: "Fix bug #12" # quoted`:                   "",
		"brief: |\n    Fix bug #12":                       "",
		"brief: Port C# code, see a#b":                    "",
		"brief: Fix it  # two spaces set a comment apart": "",
		"brief: # none yet":                               "",
		"brief: Fix it\n  #model: large":                  "",
		"brief: &shared Fix it\n  verify: *shared":        "",
		"model: large # the default is too small":         "",
		"maxAttempts: 3 #three":                           "",
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			text := strings.ReplaceAll("goal: g\nrootSlug: r\ntasks:\n- name: a\n  scopedGoal: g\n  "+field+"\n", "\n", newline)
			if _, err := readAndCheck(text); (err == nil) != (expected == "") || !strings.Contains(fmt.Sprint(err), expected) {
				t.Errorf("%q: actual %v, expected %q", field, err, expected)
			}
		}
	}
}
