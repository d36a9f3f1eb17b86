package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/wait"
)

// request is a tool's arguments. Its fields are the tool's schema, in which
// each is required unless it is omitempty.
type request interface {
	runTool(context.Context, *call) (output.Result, error)
}

// accessMode is whether a tool writes to the board.
type accessMode bool

const (
	readOnly  accessMode = false
	readWrite accessMode = true
)

type tool struct {
	spec    func() (*sdk.Tool, error)
	runTool func(context.Context, *call, []byte) (output.Result, error)
}

func newTool[R request](name string, access accessMode, description string) tool {
	schema := sync.OnceValues(buildSchema[R])
	return tool{
		spec: func() (*sdk.Tool, error) {
			s, err := schema()
			// No tool destroys anything, since the board keeps every earlier state.
			hints := &sdk.ToolAnnotations{ReadOnlyHint: access == readOnly, DestructiveHint: new(false), OpenWorldHint: new(false)}
			return &sdk.Tool{Name: name, Description: description, InputSchema: s, Annotations: hints}, err
		},
		runTool: func(ctx context.Context, c *call, arguments []byte) (output.Result, error) {
			s, _ := schema() // spec has reported any error.
			req, err := decodeArguments[R](s, arguments)
			if err != nil {
				return nil, err
			}
			var actor actorArgument
			_ = json.Unmarshal(arguments, &actor) // decode has reported any error.
			if err := c.openBoard(ctx, actor.As); err != nil {
				return nil, err
			}
			defer c.Close()
			return req.runTool(ctx, c)
		},
	}
}

func buildSchema[R request]() (*jsonschema.Schema, error) {
	s, err := jsonschema.For[R](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[duration]():             {Type: "string"},
		reflect.TypeFor[wait.Condition]():       newEnumSchema(wait.ListConditions()...),
		reflect.TypeFor[events.HandoffStatus](): newEnumSchema(events.Success, events.Partial, events.Blocked),
		reflect.TypeFor[events.ReplyKind]():     newEnumSchema(events.ListReplyKinds()...),
		reflect.TypeFor[events.Result]():        newEnumSchema(events.Pass, events.Fail, events.Inconclusive),
		reflect.TypeFor[events.Reason]():        newEnumSchema(events.Done, events.WontFix, events.Duplicate, events.Superseded, events.AuditNoChange),
	}})
	if err != nil {
		return nil, err
	}
	// Some models' APIs refuse a list of types, which is how "or null" is said.
	for _, property := range s.Properties {
		if n := len(property.Types); n > 0 {
			property.Type, property.Types = property.Types[n-1], nil
		}
	}
	return s, nil
}

func newEnumSchema[T ~string](choices ...T) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "string"}
	for _, choice := range choices {
		s.Enum = append(s.Enum, string(choice))
	}
	return s
}

// decodeArguments validates argument names and types against schema; the operation validates their values. A null is treated as omitted.
func decodeArguments[R request](schema *jsonschema.Schema, arguments []byte) (req R, err error) {
	if len(arguments) == 0 {
		arguments = []byte("{}")
	}
	var given map[string]*json.RawMessage
	if json.Unmarshal(arguments, &given) != nil {
		return req, failure.Usage.New("the arguments must be a JSON object")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if names := schema.PropertyOrder; schema.Properties[name] == nil {
			return req, failure.Usage.New("unknown argument %q%s; use %s", name, failure.Suggest(name, names), failure.List(names))
		}
	}
	for _, name := range schema.Required {
		if given[name] == nil {
			return req, failure.Usage.New("the argument %s is missing; add it", name)
		}
	}
	// Each argument is decoded separately, so that a type error at any depth names that argument.
	for _, name := range slices.Sorted(maps.Keys(given)) {
		argument, err := json.Marshal(map[string]*json.RawMessage{name: given[name]})
		if err == nil {
			err = json.Unmarshal(argument, &req)
		}
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return req, failure.Usage.New("the argument %s has a %s; give %s", name, mismatch.Value, describeType(schema.Properties[name]))
		}
		if err != nil {
			return req, err
		}
	}
	return req, nil
}

// describeType names the type that s requires.
func describeType(s *jsonschema.Schema) string {
	switch {
	case s == nil:
		return "what the tool's schema asks for"
	case s.Items != nil:
		return "an array of " + s.Items.Type + "s"
	case s.AdditionalProperties != nil:
		return "an object of " + s.AdditionalProperties.Type + "s"
	}
	return "a value of type " + s.Type
}

// duration is written as the commands take it, such as "90s" or "10m".
type duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(cmp.Or(string(text), "0"))
	if err != nil {
		return failure.Usage.New("%q is not a duration; give it a unit, as in 30s or 10m", text)
	}
	*d = duration(parsed)
	return nil
}

// actorArgument is embedded in every request that writes or depends on the actor.
type actorArgument struct {
	As string `json:"as,omitempty" jsonschema:"your name, if several agents share this server"`
}

// target is part of a request that writes to one issue.
type target struct {
	Ref string `json:"ref" jsonschema:"the issue's short id"`
	actorArgument
}

func (t target) toTarget() ops.Target { return ops.Target{Ref: t.Ref} }
