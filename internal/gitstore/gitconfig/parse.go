package gitconfig

import (
	"errors"
	"io/fs"
	"os"
	"strings"
)

// ReadFile reads one file, which may be absent. It reports false for a
// file that only git can parse.
func ReadFile(path string) (Config, bool) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Is(err, fs.ErrNotExist)
	}
	return Parse(string(data))
}

// Parse supports the syntax that "git config" writes, and comments. go-git's
// decoder cannot distinguish a bare key (true) from an empty value (false), and adds a
// tenth of a millisecond to every start.
func Parse(text string) (Config, bool) {
	var c Config
	section := ""
	for line := range strings.Lines(text) {
		line, ok := strings.Trim(line, " \t\r\n"), true
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[':
			section, ok = parseSection(line)
		default:
			name, text, valued := strings.Cut(line, "=")
			name = strings.TrimRight(name, " \t")
			value := "true"
			if valued {
				value, ok = parseValue(strings.TrimLeft(text, " \t"))
			}
			ok = ok && section != "" && isConfigName(name)
			c = append(c, Setting{section + "." + strings.ToLower(name), value})
		}
		if !ok {
			return nil, false
		}
	}
	return c, true
}

// parseSection reads `[name]` or `[name "subsection"]`.
func parseSection(line string) (string, bool) {
	name, sub, nested := strings.Cut(line[1:], ` "`)
	if !nested {
		name, closed := strings.CutSuffix(name, "]")
		return strings.ToLower(name), closed && isConfigName(name)
	}
	sub, closed := strings.CutSuffix(sub, `"]`)
	return strings.ToLower(name) + "." + sub, closed && isConfigName(name) && !strings.ContainsAny(sub, "\"\\\x00")
}

func isConfigName(name string) bool {
	for i, c := range []byte(name) {
		if letter := (c|0x20)-'a' < 26; !letter && (i == 0 || c != '-' && c-'0' > 9) {
			return false
		}
	}
	return name != ""
}

// parseValue undoes quotes and escapes, and drops a comment.
func parseValue(text string) (string, bool) {
	var value []byte
	quoted, end := false, 0
	for i := 0; i < len(text) && (quoted || text[i] != '#' && text[i] != ';'); i++ {
		switch c := text[i]; {
		case c < ' ':
			return "", false // Versions of git differ on a tab inside a value.
		case c == ' ' && !quoted:
			if len(value) > 0 {
				value = append(value, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c != '\\':
			value = append(value, c)
		case i+1 < len(text) && (text[i+1] == '"' || text[i+1] == '\\'):
			i++
			value = append(value, text[i])
		default:
			return "", false
		}
		end = len(value)
	}
	return string(value[:end]), !quoted
}
