package gitstore

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// File is a blob at a slash-separated path.
type File struct {
	Path string
	ID   ID
}

// ListNewFiles returns the files of tree that none of the baseline trees has at the same path
// with the same content. It reads only the subtrees that differ from all of them.
func ListNewFiles(r Reader, tree ID, baselines ...ID) ([]File, error) {
	return appendNewFiles(nil, r, "", tree, baselines)
}

func appendNewFiles(files []File, r Reader, prefix string, tree ID, baselines []ID) ([]File, error) {
	if slices.Contains(baselines, tree) {
		return files, nil
	}
	entries, err := r.Tree(tree)
	if err != nil {
		return nil, err
	}
	baselineEntries := make([][]Entry, len(baselines))
	for i, baseline := range baselines {
		if baselineEntries[i], err = r.Tree(baseline); err != nil {
			return nil, err
		}
	}
	var counterparts []ID
	for _, e := range entries {
		counterparts = counterparts[:0]
		for _, list := range baselineEntries {
			if i, found := slices.BinarySearchFunc(list, e, compareEntries); found {
				counterparts = append(counterparts, list[i].ID)
			}
		}
		switch {
		case slices.Contains(counterparts, e.ID):
		case !e.Dir:
			files = append(files, File{prefix + e.Name, e.ID})
		default:
			if files, err = appendNewFiles(files, r, prefix+e.Name+"/", e.ID, counterparts); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// SearchFiles returns the paths of a commit's files that contain line, in any letter case.
// Git reads it from stdin, so no process list shows it.
func (s *Store) SearchFiles(ctx context.Context, commit ID, line string) (paths []string, err error) {
	cmd := s.newCommand(ctx, "grep", "--no-color", "--no-recurse-submodules", "--full-name", "-l", "-z", "-i", "-F", "-f", "-", string(commit), "--", ":/")
	cmd.Stdin = strings.NewReader(line + "\n")
	out, err := captureOutput(cmd)
	if failed, ok := errors.AsType[*GitError](err); ok && failed.ExitCode == 1 {
		return nil, nil
	}
	for match := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
		paths = append(paths, strings.TrimPrefix(match, string(commit)+":"))
	}
	return paths, err
}
