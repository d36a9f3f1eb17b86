package gitstore

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// Location identifies the repository behind a remote, whatever protocol, credentials or name reach it.
type Location struct {
	// Address is "host/path" for a network URL, and the host name and the real path for a local one.
	Address string
	// Path is the local path, or "".
	Path string
}

// Locate returns where a remote is fetched from.
func (s *Store) Locate(r Remote) Location {
	if !r.Configured {
		return locateURL(r.source, s.dir)
	}
	return locateURL(s.ConfigAll("remote." + r.Name + ".url")[0], cmp.Or(s.WorkTree(), s.CommonDir()))
}

// LocateSelf returns the location by which a clone of this repository knows it.
func (s *Store) LocateSelf() Location { return locateURL(s.CommonDir(), "") }

// GetPushURL returns the URL that a configured remote is pushed to, without credentials.
func (s *Store) GetPushURL(r Remote) string {
	return stripCredentials(cmp.Or(s.Config("remote."+r.Name+".pushurl"), s.Config("remote."+r.Name+".url"), r.Name))
}

func locateURL(text, baseDirectory string) Location {
	text = strings.TrimPrefix(text, "file://")
	host, path, hasColon := strings.Cut(text, ":")
	if parsed, err := url.Parse(stripCredentials(text)); err == nil && parsed.Host != "" {
		host, path = parsed.Hostname(), parsed.Path
	} else if !hasColon || strings.ContainsAny(host, `/\`) || filepath.VolumeName(text) != "" {
		path = resolvePath(baseDirectory, text)
		if !pathExists(path) && pathExists(path+".git") {
			path += ".git" // Git tries this suffix too.
		}
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		host, _ = os.Hostname()
		return Location{Address: host + ":" + strings.TrimSuffix(filepath.ToSlash(path), "/.git"), Path: path}
	}
	host = host[strings.LastIndexByte(host, '@')+1:]
	return Location{Address: strings.ToLower(host + "/" + strings.TrimSuffix(strings.Trim(path, "/"), ".git"))}
}

// TrackingKey is the directory name under which the remote's tracking refs are kept.
func (r Remote) TrackingKey() string { return r.key }

// WithTrackingKey returns the remote with the tracking refs of another key, such as its name before git remote rename.
func (r Remote) WithTrackingKey(key string) Remote {
	r.key = key
	return r
}
