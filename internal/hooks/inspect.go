package hooks

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/hooks/jsonedit"
)

// Report is the state of a repository's hooks.
type Report struct {
	// Faults are sentences that each name a file, what is wrong in it, and the remedy.
	Faults []string
	// Warnings name the correct hooks that some launches skip without an error.
	Warnings []string
	// Failures are the recorded hook failures, oldest first.
	Failures []Failure
}

// Inspect reports on kata's hooks in this working tree. It writes nothing.
func Inspect(ctx context.Context, repo Repository) Report {
	report := Report{Failures: readFailures(repo.GitDir)}
	for _, h := range Harnesses() {
		if repo.Root == "" || !h.mayContainHooks(repo.Root) {
			continue
		}
		if h.usesPlugin {
			report.Warnings = append(report.Warnings, h.listSkipReasons(ctx, repo, 1)...)
			continue
		}
		_, doc, err := readSettings(repo.Root, h.file, h.dialect)
		if err != nil {
			report.Faults = append(report.Faults, err.Error())
			continue
		}
		installed := h.findEntries(doc)
		if len(installed) == 0 {
			continue
		}
		report.Faults = slices.Concat(report.Faults, h.listFaults(doc), h.listMissingHooks(installed), h.listMissingPrograms(repo.Root, installed))
		report.Warnings = append(report.Warnings, h.listSkipReasons(ctx, repo, len(installed))...)
	}
	return report
}

// listSkipReasons returns why the hookCount hooks in the working tree would not run in some launches.
func (h Harness) listSkipReasons(ctx context.Context, repo Repository, hookCount int) (reasons []string) {
	committed, _ := repo.runGit(ctx, "cat-file", "blob", "HEAD:"+h.file) // It fails if HEAD lacks the file.
	isCommitted := h.usesPlugin && isManagedPlugin([]byte(committed))
	if doc, err := jsonedit.Parse([]byte(committed), h.dialect); err == nil {
		isCommitted = len(h.findEntries(doc)) >= hookCount
	}
	if !isCommitted {
		reasons = append(reasons, h.file+": kata's hooks are not committed, so they do not run in other worktrees and clones; commit the file")
	}
	if h.explainDistrust != nil {
		if reason := h.explainDistrust(repo); reason != "" {
			reasons = append(reasons, h.file+": kata's hooks do not run, because "+reason)
		}
	}
	return reasons
}

// mayContainHooks reports whether the settings file mentions kata. Errors in other files are not reported.
func (h Harness) mayContainHooks(root string) bool {
	path := filepath.Join(root, filepath.FromSlash(h.file))
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return true
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize))
	return err != nil || strings.Contains(string(data), "kata")
}

// listFaults returns the faults that adding entries cannot repair.
func (h Harness) listFaults(doc *jsonedit.Document) []string {
	var faults []string
	redo := fmt.Sprintf("run kata init --remove-hooks, then kata init --with-agent-hooks %s", h.Name)
	for _, e := range h.findEntries(doc) {
		i := slices.IndexFunc(h.hooks, e.matchesHook)
		if i < 0 {
			continue
		}
		expected, at := h.hooks[i], fmt.Sprintf("%s, line %d: the %s hook", h.file, e.node.Line(), e.role)
		for trigger := range strings.FieldsSeq(expected.excludedTriggers) {
			if h.matchesTrigger(e.matcher, trigger) && !slices.Contains(e.getKataArguments(), "attention-native") {
				faults = append(faults, fmt.Sprintf("%s also runs on %q, which makes attention wrong; %s", at, trigger, redo))
			}
		}
		if expected.maxTimeout > 0 && e.Timeout > float64(expected.maxTimeout) {
			faults = append(faults, fmt.Sprintf("%s has a timeout over %s's cap; set it to %d", at, h.Title, expected.maxTimeout))
		}
	}
	if off := doc.Root().Get("disableAllHooks"); off.Exists() {
		if disabled := false; off.Decode(&disabled) == nil && disabled {
			faults = append(faults, fmt.Sprintf(`%s, line %d: "disableAllHooks" keeps kata's hooks from running; remove it`, h.file, off.Line()))
		}
	}
	return faults
}

// listMissingHooks lists the triggers on which attention would go stale. Having only the
// briefing hook is a choice, and so is going without it.
func (h Harness) listMissingHooks(installed []entry) []string {
	if !slices.ContainsFunc(installed, func(e entry) bool { return e.role != Brief }) {
		return nil
	}
	var gaps []string
	for _, expected := range h.hooks {
		if missing := h.listMissingMatchers(expected, installed); len(missing) > 0 && expected.role != Brief {
			when := strings.TrimSpace(expected.event + " " + strings.Join(missing, "|"))
			gaps = append(gaps, fmt.Sprintf("%s: no %s hook runs on %s; run kata init --with-agent-hooks %s", h.file, expected.role, when, h.Name))
		}
	}
	return gaps
}

// listMissingPrograms lists the programs that hooks call and that cannot be found.
// A path that the harness's shell would expand is not checked.
func (h Harness) listMissingPrograms(root string, installed []entry) []string {
	var faults []string
	for _, e := range installed {
		program, _ := e.splitCommand()
		if strings.ContainsAny(program, "$~%") {
			continue
		}
		path := program
		if filepath.Base(path) != path && !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		fault := fmt.Sprintf("%s: hooks call %q, which cannot be found; install kata there, or put it on PATH", h.file, program)
		if _, err := exec.LookPath(path); err != nil && !slices.Contains(faults, fault) {
			faults = append(faults, fault)
		}
	}
	return faults
}
