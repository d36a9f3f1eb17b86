package hooks

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Failure records a failed hook. Hooks print nothing, so each issue's latest failure is stored until a hook on that issue succeeds.
type Failure struct {
	Time  time.Time `json:"time"`
	Role  Role      `json:"hook"`
	Ref   string    `json:"ref"`
	Error string    `json:"error"`
}

// listFailureDirectories returns the directories for failure records, in order of preference. The user's cache directory
// covers the most likely failure: a read-only git directory.
func listFailureDirectories(gitDir string) []string {
	directories := []string{filepath.Join(gitDir, "kata", "hook-failures")}
	if cache, err := os.UserCacheDir(); err == nil {
		directories = append(directories, filepath.Join(cache, "kata", "hook-failures", hashFileName(gitDir)))
	}
	return directories
}

// hashFileName derives a safe file name from arbitrary text.
func hashFileName(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// recordOutcome deletes ref's failure record and, if outcome is an error, stores it in the first writable directory.
func recordOutcome(gitDir string, role Role, ref string, outcome error) {
	directories := listFailureDirectories(gitDir)
	for _, directory := range directories {
		_ = os.Remove(filepath.Join(directory, hashFileName(ref))) // usually absent
	}
	if outcome == nil {
		return
	}
	data, err := json.Marshal(Failure{time.Now().UTC().Truncate(time.Millisecond), role, ref, outcome.Error()})
	for _, directory := range directories {
		if err != nil || (file{path: filepath.Join(directory, hashFileName(ref))}).writeAtomically(data) == nil {
			return
		}
	}
}

// ClearFailures drops every recorded failure.
func ClearFailures(gitDir string) error {
	var errs []error
	for _, directory := range listFailureDirectories(gitDir) {
		errs = append(errs, os.RemoveAll(directory))
	}
	return errors.Join(errs...)
}

func readFailures(gitDir string) []Failure {
	var failures []Failure
	for _, directory := range listFailureDirectories(gitDir) {
		names, _ := os.ReadDir(directory) // absent until a hook fails
		for _, name := range names {
			var f Failure
			if data, err := os.ReadFile(filepath.Join(directory, name.Name())); err == nil && json.Unmarshal(data, &f) == nil {
				failures = append(failures, f)
			}
		}
	}
	slices.SortFunc(failures, func(a, b Failure) int { return a.Time.Compare(b.Time) })
	return failures
}
