package hooks

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/failure"
)

// pluginSource runs kata's hooks in OpenCode, which has no hook settings.
//
//go:embed plugin.js
var pluginSource string

// pluginRolesPrefix precedes the JSON array of the roles that a plugin file runs.
const pluginRolesPrefix = "const roles = "

// isManagedPlugin reports whether data starts with the comment that kata writes.
func isManagedPlugin(data []byte) bool {
	header, _, _ := strings.Cut(pluginSource, ".")
	return bytes.HasPrefix(bytes.TrimPrefix(data, []byte(byteOrderMark)), []byte(header))
}

// installPlugin writes the plugin with roles, and with those that the existing file runs.
func (s *Setup) installPlugin(h Harness, roles []Role) error {
	f, err := readFile(s.repo.Root, h.file)
	if err != nil {
		return err
	}
	if f.info != nil && !isManagedPlugin(f.data) {
		return failure.Conflict.New("%s exists, and kata did not write it; rename it, and run this again", f.name)
	}
	_, declaration, _ := bytes.Cut(f.data, []byte(pluginRolesPrefix))
	declaration, _, _ = bytes.Cut(declaration, []byte("\n"))
	roles = slices.Concat(roles, decodeEvent[[]Role](declaration))
	slices.Sort(roles)
	array, _ := json.Marshal(slices.Compact(roles))
	source := strings.Replace(pluginSource, pluginRolesPrefix+"[]", pluginRolesPrefix+string(array), 1)
	s.stageChange(f, f.convertNewlines(source), h.Title+" hooks", h.Name)
	return nil
}

func (s *Setup) uninstallPlugin(h Harness) error {
	f, err := readFile(s.repo.Root, h.file)
	if err != nil && h.mayContainHooks(s.repo.Root) {
		return err
	}
	if isManagedPlugin(f.data) {
		s.stageChange(f, nil, h.Title+" hooks removed", h.Name)
	}
	return nil
}
