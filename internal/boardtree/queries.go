package boardtree

import (
	"errors"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
)

const queriesDir = "queries"

// QueryVersion is one version of a named query. Like an event it is never changed, so the versions of two clones merge.
type QueryVersion struct {
	// Name and UID are derived from the file's path.
	Name string     `yaml:"-"`
	UID  events.UID `yaml:"-"`
	// Text is empty in a version that deletes the query.
	Text string      `yaml:"query,omitempty"`
	By   string      `yaml:"by"`
	At   events.Time `yaml:"at"`
	// Replaces lists the heads that the writer saw.
	Replaces []events.UID `yaml:"replaces,omitempty"`
}

// PutQueryVersion adds a version of a named query. The caller has validated its name.
func (e *Edit) PutQueryVersion(version QueryVersion) error {
	data, err := events.Marshal(&version)
	e.PutFile(getQueryPath(version.Name)+"/"+version.UID.Lower()+".yaml", data)
	return err
}

func getQueryPath(name string) string { return queriesDir + "/" + name }

// ListQueryNames returns the name of each named query, including deleted ones.
func (t *Tree) ListQueryNames() (names []string, err error) {
	entries, err := t.listPath(queriesDir)
	for _, entry := range entries {
		if entry.Dir {
			names = append(names, entry.Name)
		}
	}
	slices.Sort(names)
	return names, err
}

// ReadQueryVersions returns the versions of a named query, oldest first. Unreadable files are returned as problems.
func (t *Tree) ReadQueryVersions(name string) (versions []QueryVersion, problems []Problem, err error) {
	entries, err := t.listPath(getQueryPath(name))
	for _, entry := range entries {
		uid, ok := parseUIDName(strings.TrimSuffix(entry.Name, ".yaml"))
		if !ok {
			continue
		}
		version := QueryVersion{Name: name, UID: uid}
		err := t.decodeFile(getQueryPath(name)+"/"+entry.Name, entry, func(data []byte) error { return events.Unmarshal(data, &version) })
		if problem, ok := errors.AsType[*Problem](err); ok {
			problems = append(problems, *problem)
		} else if err != nil {
			return nil, nil, err
		} else {
			versions = append(versions, version)
		}
	}
	return versions, problems, err
}
