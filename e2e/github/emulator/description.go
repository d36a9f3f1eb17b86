package emulator

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// description is GitHub's OpenAPI description.
type description struct {
	Paths      map[string]Object
	Components map[string]Object
}

func loadDescription(path string) (*description, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	d := new(description)
	return d, json.Unmarshal(data, d)
}

// findOperation prefers the path with the fewest parameters, as a router does.
func (d *description) findOperation(method, path string) (operation Object) {
	segments, fewest := strings.Split(path, "/"), len(path)
	for template, operations := range d.Paths {
		candidate, _ := operations[strings.ToLower(method)].(Object)
		if count := strings.Count(template, "{"); candidate != nil && count < fewest && strings.Count(template, "/") == len(segments)-1 &&
			slices.EqualFunc(strings.Split(template, "/"), segments, func(a, b string) bool { return a == b || strings.HasPrefix(a, "{") && b != "" }) {
			operation, fewest = candidate, count
		}
	}
	return operation
}

// convertSchema inlines references and keeps the keywords that constrain a value. It also forbids undeclared properties.
func (d *description) convertSchema(value any) Object {
	source, schema := d.resolveReference(value), Object{}
	for key, member := range source {
		switch key {
		case "type", "enum", "required", "minItems", "maxLength":
			schema[key] = member
		case "items":
			schema[key] = d.convertSchema(member)
		case "oneOf", "anyOf":
			var alternatives []Object
			for _, alternative := range member.([]any) {
				alternatives = append(alternatives, d.convertSchema(alternative))
			}
			schema["anyOf"] = alternatives
		case "properties":
			properties := Object{}
			for name, property := range member.(Object) {
				properties[name] = d.convertSchema(property)
			}
			schema[key], schema["additionalProperties"] = properties, false
		}
	}
	return schema
}

func (d *description) resolveReference(value any) Object {
	object, _ := value.(Object)
	if reference, ok := object["$ref"].(string); ok {
		names := strings.Split(reference, "/")
		return d.resolveReference(d.Components[names[2]][names[3]])
	}
	return object
}

func (d *description) validateValue(schemaObject, value any) error {
	var schema jsonschema.Schema
	if err := json.Unmarshal(encodeJSON(d.convertSchema(schemaObject)), &schema); err != nil {
		return err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	return resolved.Validate(value)
}

// validateRequest checks the route, each query parameter and the body.
func (d *description) validateRequest(method string, address *url.URL, body Object) error {
	operation := d.findOperation(method, address.EscapedPath())
	if operation == nil {
		return fmt.Errorf("GitHub has no route %s %s", method, address.Path)
	}
	parameters, _ := operation["parameters"].([]any)
	for name, values := range address.Query() {
		i := slices.IndexFunc(parameters, func(p any) bool { return d.resolveReference(p)["name"] == name })
		if i < 0 {
			return fmt.Errorf("%s has no parameter %s", address.Path, name)
		}
		var value any = values[0]
		if number, err := strconv.Atoi(values[0]); err == nil {
			value = number
		}
		if err := d.validateValue(d.resolveReference(parameters[i])["schema"], value); err != nil {
			return fmt.Errorf("parameter %s: %w", name, err)
		}
	}
	declared := d.resolveReference(operation["requestBody"])
	switch {
	case body == nil && declared["required"] != true:
		return nil
	case declared == nil:
		return fmt.Errorf("%s %s takes no body", method, address.Path)
	default:
		return d.validateValue(declared["content"].(Object)["application/json"].(Object)["schema"], body)
	}
}
