package importer

import (
	"slices"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/query"
)

// addQueries validates and keeps the named queries in the header of an export.
func (f *File) addQueries(part nativePart) error {
	for _, version := range part.queries {
		// The name becomes a path on the board.
		if name, err := query.ParseSavedName(version.Name); err != nil || name != version.Name || !version.UID.Valid() {
			return part.newError("the named query %q has an invalid name or uid; export again", version.Name)
		}
		f.queries = append(f.queries, boardtree.QueryVersion(version))
	}
	return nil
}

// storeQueries adds the versions of named queries that the board lacks.
func (f *File) storeQueries(t Target) error {
	for _, version := range f.queries {
		existing, _, err := t.Tree.ReadQueryVersions(version.Name)
		if err == nil && !slices.ContainsFunc(existing, func(v boardtree.QueryVersion) bool { return v.UID == version.UID }) {
			err = t.Edit.PutQueryVersion(version)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
