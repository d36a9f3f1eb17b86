package forms

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// Field is one field of the edit form, with its value as text.
type Field struct {
	Name, Label, Hint string
	Value             string
	IsMultiline       bool
	// Choices, if set, lists the valid values.
	Choices []string
	// IsSet marks a list whose additions and removals merge with those of a concurrent edit.
	IsSet bool
}

// ListPriorityChoices returns the values of a priority field.
func ListPriorityChoices() []string {
	choices := []string{"none"}
	for p := range issue.LowestPriority + 1 {
		choices = append(choices, strconv.Itoa(p))
	}
	return choices
}

// ListEditFields returns every editable field and link of an issue.
func ListEditFields(r view.Row) []Field {
	priority, parent := "none", ""
	if r.Priority != nil {
		priority = strconv.Itoa(*r.Priority)
	}
	if r.ParentPeer != nil {
		parent = r.ParentPeer.ShortID
	}
	newLinkField := func(name, label string, peers []view.Peer) Field {
		var ids []string
		for _, peer := range peers {
			ids = append(ids, peer.ShortID)
		}
		return Field{Name: name, Label: label, Hint: "Ids", Value: strings.Join(ids, " "), IsSet: true}
	}
	fields := []Field{
		{Name: "title", Label: "Title", Value: r.Title},
		{Name: "body", Label: "Body", Hint: "Markdown", Value: r.Body, IsMultiline: true},
		{Name: "priority", Label: "Priority", Value: priority, Choices: ListPriorityChoices()},
		{Name: "owner", Label: "Owner", Hint: "Nobody", Value: r.Owner},
		{Name: "labels", Label: "Labels", Hint: "bug parser", Value: strings.Join(r.Labels, " "), IsSet: true},
		{Name: "parent", Label: "Parent", Hint: "An id", Value: parent},
		newLinkField("blocked-by", "Blocked by", r.Blockers),
		newLinkField("blocks", "Blocks", r.Blocks),
		newLinkField("related", "Related", r.RelatedPeers),
		{Name: issue.ScheduledKey, Label: "Scheduled", Hint: "YYYY-MM-DD", Value: r.Text(issue.ScheduledKey)},
		{Name: issue.DeadlineKey, Label: "Deadline", Hint: "YYYY-MM-DD", Value: r.Text(issue.DeadlineKey)},
		{Name: "metadata", Label: "Metadata", Hint: "key = value, one to a line", Value: formatMetadata(r.Metadata), IsMultiline: true, IsSet: true},
	}
	for i, f := range fields {
		// This is the text that a front end displays and sends back.
		if fields[i].Value = sanitize.Line(f.Value); f.IsMultiline {
			fields[i].Value = sanitize.Block(f.Value)
		}
	}
	return fields
}

// formatMetadata writes each value as JSON, so that its type survives an edit. The dates have fields of their own.
func formatMetadata(metadata map[string]events.Value) string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		if key != issue.ScheduledKey && key != issue.DeadlineKey {
			lines = append(lines, key+" = "+string(metadata[key]))
		}
	}
	return strings.Join(lines, "\n")
}

// parseMetadata reads the lines of formatMetadata. A value that is not JSON is a string.
func parseMetadata(text string) (map[string]events.Value, error) {
	values := map[string]events.Value{}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		key, value, found := strings.Cut(line, " = ")
		if !found {
			key, value, found = strings.Cut(line, "=")
		}
		if !found {
			return nil, failure.Validation.New("the metadata line %q has no equals sign; write it as key = value", sanitize.Cut(line, 80))
		}
		parsed, err := events.ParseValue(strings.TrimSpace(value))
		if err != nil {
			parsed = events.Text(strings.TrimSpace(value))
		}
		values[strings.TrimSpace(key)] = parsed
	}
	return values, nil
}

// Edit writes the fields whose Values differ from their Base, and those that have a merge conflict.
// It is refused if someone else has changed one of them since Base.
type Edit struct {
	storage.IndexReader
	Ref string
	// Base and Values map the names of ListEditFields to their text before and after editing.
	Base, Values map[string]string
}

// Apply implements storage.Operation.
func (op *Edit) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	is, err := tx.Resolve(op.Ref)
	if err != nil {
		return nil, err
	}
	alert, err := view.ReadAlert(tx.Snapshot, is)
	if err != nil {
		return nil, err
	}
	target := ops.Target{Ref: op.Ref}
	changes := editChanges{ops.Edit{Target: target}, ops.Label{Target: target}, ops.SetMetadata{Target: target, Values: map[string]events.Value{}}, false}
	var overwritten []string
	for _, f := range ListEditFields(alert.Row) {
		value, isSent := op.Values[f.Name]
		base := op.Base[f.Name]
		isEqual := func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
		switch isEdited := !isEqual(value, base); {
		case !isSent || !isEdited && (!is.HasConflict(events.Field(f.Name)) || !isEqual(f.Value, base)):
			continue
		case !f.IsSet && !isEqual(f.Value, base) && !isEqual(f.Value, value):
			overwritten = append(overwritten, fmt.Sprintf("the %s is now %q", strings.ToLower(f.Label), sanitize.Cut(f.Value, 300)))
		case f.Name == "parent":
			base = f.Value
		}
		if err := changes.addField(f.Name, base, value); err != nil {
			return nil, err
		}
	}
	if overwritten != nil {
		return nil, newStaleError("%s was edited by someone else meanwhile: %s; send again to replace that", is.ShortID, strings.Join(overwritten, ", "))
	}
	operations := []storage.Operation{&changes.label, &changes.metadata}
	if changes.hasEdit {
		operations = append(operations, &changes.edit)
	}
	return is, applyAll(tx, operations...)
}

type editChanges struct {
	edit     ops.Edit
	label    ops.Label
	metadata ops.SetMetadata
	// hasEdit means that edit is not empty.
	hasEdit bool
}

func (c *editChanges) addField(name, base, value string) (err error) {
	added, removed := subtractList(value, base), subtractList(base, value)
	switch trimmed := strings.TrimSpace(value); name {
	case "title":
		c.edit.Title = &value
	case "body":
		c.edit.Body = &value
	case "owner":
		c.edit.Owner = &value
	case "priority":
		c.edit.Priority, err = query.ParsePriority(trimmed)
		c.edit.ClearPriority = c.edit.Priority == nil
	case "parent":
		if c.edit.Add.Parent = trimmed; trimmed == "" {
			c.edit.Remove.Parent = base
		}
	case "blocked-by":
		c.edit.Add.BlockedBy, c.edit.Remove.BlockedBy = added, removed
	case "blocks":
		c.edit.Add.Blocks, c.edit.Remove.Blocks = added, removed
	case "related":
		c.edit.Add.Related, c.edit.Remove.Related = added, removed
	case "labels":
		c.label.Add, c.label.Remove = added, removed
	case "metadata":
		return c.addMetadata(base, value)
	default:
		if c.metadata.Values[name] = ""; trimmed != "" {
			c.metadata.Values[name], err = ops.ParseValue(name, trimmed, false)
		}
	}
	c.hasEdit = cmp.Or(c.edit.Title, c.edit.Body, c.edit.Owner) != nil || c.edit.Priority != nil || c.edit.ClearPriority || !c.edit.Add.Empty() || !c.edit.Remove.Empty()
	return err
}

func (c *editChanges) addMetadata(baseText, text string) error {
	base, baseErr := parseMetadata(baseText)
	values, err := parseMetadata(text)
	for _, key := range slices.Concat(slices.Collect(maps.Keys(base)), slices.Collect(maps.Keys(values))) {
		if base[key] != values[key] {
			c.metadata.Values[key] = values[key]
		}
	}
	return cmp.Or(err, baseErr)
}

// subtractList returns the items of the list in text that the list in other lacks.
func subtractList(text, other string) []string {
	excluded := map[string]bool{}
	for _, item := range SplitList(other) {
		excluded[item] = true
	}
	return slices.DeleteFunc(SplitList(text), func(item string) bool { return excluded[item] })
}
