package hooks

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/hooks/jsonedit"
)

// installHooks adds whatever the harness lacks of these hooks. An entry that is
// there is never rewritten, because Codex would ask for it to be trusted again.
func (s *Setup) installHooks(h Harness, roles []Role) error {
	if h.usesPlugin {
		return s.installPlugin(h, roles)
	}
	f, doc, err := s.readSettings(h.file, h.dialect)
	if err != nil {
		return err
	}
	if f.info == nil {
		doc, _ = jsonedit.Parse(h.getEmptySettings(), h.dialect)
	}
	installed := h.findEntries(doc)
	for _, expected := range h.hooks {
		if !slices.Contains(roles, expected.role) {
			continue
		}
		for _, matcher := range h.listMissingMatchers(expected, installed) {
			if err := h.addHook(doc, expected, matcher); err != nil {
				return f.wrapSyntaxError(err)
			}
		}
	}
	s.stageChange(f, doc.Bytes(), h.Title+" hooks", h.Name)
	s.Notes = append(s.Notes, h.listFaults(doc)...)
	if h.trustNote != "" && f.classifyChange(doc.Bytes()) != Unchanged {
		s.Notes = append(s.Notes, h.trustNote)
	}
	if h.Name == "codex" {
		s.disableCodexLoginShell()
		s.Notes = append(s.Notes, listCodexNotes(s.repo)...)
	}
	return nil
}

func (h Harness) addHook(doc *jsonedit.Document, expected hook, matcher string) error {
	if err := h.addVersion(doc); err != nil {
		return err
	}
	run := handler{Command: h.getHookCommand(expected.role), Timeout: float64(expected.timeout)}
	if h.flat {
		return doc.Append(run, "hooks", expected.event)
	}
	run.Type = "command"
	return doc.Append(group{Matcher: matcher, Hooks: []handler{run}}, "hooks", expected.event)
}

func (h Harness) addVersion(doc *jsonedit.Document) error {
	if h.version == 0 {
		return nil
	}
	return doc.Add(h.version, "version")
}

// uninstallHooks takes out kata's hooks, and deletes a file that held nothing else.
func (s *Setup) uninstallHooks(h Harness) error {
	if h.usesPlugin {
		return s.uninstallPlugin(h)
	}
	f, doc, err := s.readSettings(h.file, h.dialect)
	if err != nil {
		if h.mayContainHooks(s.repo.Root) {
			return err
		}
		return nil
	}
	entries := h.findEntries(doc)
	if len(entries) == 0 {
		return nil
	}
	for ; len(entries) > 0; entries = h.findEntries(doc) {
		if err := doc.Remove(entries[0].node); err != nil {
			return failure.Internal.New("cannot edit %s: %w", f.name, err)
		}
	}
	data := doc.Bytes()
	if bytes.Equal(data, h.getEmptySettings()) {
		data = nil
	}
	s.stageChange(f, data, h.Title+" hooks removed", h.Name)
	return nil
}

// getEmptySettings is what remains of a file that install made, once its hooks are gone.
func (h Harness) getEmptySettings() []byte {
	if h.version == 0 {
		return []byte(cmp.Or(h.newSettings, "{}\n"))
	}
	return fmt.Appendf(nil, "{\n  \"version\": %d\n}\n", h.version)
}
