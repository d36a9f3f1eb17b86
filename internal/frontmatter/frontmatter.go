// Package frontmatter reads text files that begin with a YAML header between two lines of "---".
package frontmatter

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

// ReadFile returns a file's text with LF line endings. It accepts UTF-8, and UTF-16 with a byte order mark.
func ReadFile(directory fs.FS, name string, maxSize int64) (string, error) {
	if info, err := fs.Stat(directory, name); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() || info.Size() > maxSize {
		return "", fmt.Errorf("it is not a regular file of at most %d MiB", maxSize>>20)
	}
	data, err := fs.ReadFile(directory, name)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err == nil && !utf8.Valid(data) {
		err = errors.New("the text is not UTF-8; save the file as UTF-8")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), err
}

// Split returns the header and the trimmed body of text. header starts with a newline, so that YAML errors have the file's line numbers.
func Split(text string) (header, body string, found bool) {
	lines := strings.Split(strings.TrimLeft(text, " \t\n"), "\n")
	isDelimiter := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	end := slices.IndexFunc(lines[1:], isDelimiter) + 1
	if !isDelimiter(lines[0]) || end == 0 {
		return "", strings.TrimSpace(text), false
	}
	return "\n" + strings.Join(lines[1:end], "\n") + "\n", strings.TrimSpace(strings.Join(lines[end+1:], "\n")), true
}

// List is a YAML sequence of scalars, or one comma-separated scalar.
type List []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *List) UnmarshalYAML(node *yaml.Node) error {
	items := strings.Split(node.Value, ",")
	if node.Kind != yaml.ScalarNode {
		if err := node.Decode(&items); err != nil {
			return err
		}
	}
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" {
			*l = append(*l, item)
		}
	}
	return nil
}
