// Package plan reads plan files: JSON, with or without comments, or YAML.
package plan

import (
	"bytes"
	_ "embed"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/workflow"
)

// The limits of one plan.
const (
	// MaxBytes bounds the file, and also what its YAML aliases expand to.
	MaxBytes = 8 << 20
	MaxTasks = 10_000
	// MaxItems bounds each list of paths, criteria or skills.
	MaxItems = 200
)

// Schema is the JSON Schema of a plan.
//
//go:embed plan.schema.json
var Schema string

// Plan is a plan that has been read.
type Plan = workflow.Plan

// ReadFile reads the plan in a file.
func ReadFile(name string) (*Plan, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, failure.Validation.New("cannot read the plan: %w", err)
	}
	defer f.Close()
	return Read(name, f)
}

// Read reads a plan and checks each of its fields. Errors start with name and a
// line. References between tasks are checked when the plan is applied, since
// they may name tasks that are already on the board.
func Read(name string, r io.Reader) (*Plan, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	switch {
	case err != nil:
		return nil, failure.Validation.New("cannot read the plan: %w", err)
	case len(text) > MaxBytes:
		return nil, workflow.PlanError(name, "%s", tooLargeMessage)
	case !utf8.Valid(text):
		return nil, workflow.PlanError(name, "the file is not UTF-8; save it in that encoding")
	}
	parse := parseYAML
	switch start := bytes.TrimSpace(text); {
	case bytes.HasPrefix(start, []byte("```")):
		return nil, workflow.PlanError(name, "the plan is inside a Markdown code fence; remove the lines of backticks")
	case isJSON(start):
		parse = parseJSON
	}
	root, err := parse(text)
	if err != nil {
		return nil, workflow.PlanError(name, "%v", err)
	}
	d := decoder{file: name, budget: MaxBytes}
	if !isJSON(bytes.TrimSpace(text)) {
		d.truncations = findTruncations(root, string(text))
	}
	p := d.readPlan(d.resolveNode(root, ""))
	if d.err != nil {
		return nil, d.err
	}
	return p, nil
}

// isJSON distinguishes JSON from YAML in flow style, whose first key has no quotes.
func isJSON(text []byte) bool {
	rest, braced := bytes.CutPrefix(text, []byte("{"))
	first, _ := utf8.DecodeRune(bytes.TrimSpace(rest))
	return first == '/' || braced && (first == '"' || first == '}' || first == utf8.RuneError)
}

const tooLargeMessage = "the plan is larger than 8 MiB; apply it in parts, or move long text into files that the tasks name"
