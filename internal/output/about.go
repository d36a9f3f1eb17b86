package output

import (
	"runtime"
	"runtime/debug"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/storage"
)

// Whoami is the result of whoami.
type Whoami struct {
	Actor    string              `json:"actor"`
	Source   storage.ActorSource `json:"source"`
	Teammate string              `json:"teammate,omitempty"`
}

// NewWhoami makes the result of whoami.
func NewWhoami(a storage.Actor) *Whoami { return &Whoami{a.Name, a.Source, a.Teammate} }

// Agent implements Result.
func (w *Whoami) Agent(t *Text) {
	t.Fields("OK whoami", KV("actor", w.Actor), KV("source", string(w.Source)), Opt("teammate", w.Teammate))
}

// Human implements Result.
func (w *Whoami) Human(t *Text) {
	t.Fields(string(KV("actor", w.Actor)), KV("source", string(w.Source)), Opt("teammate", w.Teammate))
}

// Version is the result of version.
type Version struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Commit      string `json:"commit"`
	Built       string `json:"built"`
	Go          string `json:"go"`
	OS          string `json:"os"`
	Arch        string `json:"arch"`
	AgentFormat int    `json:"agent_format"`
	BoardFormat int    `json:"board_format"`
}

// NewVersion describes this build, from what the Go toolchain recorded in it.
func NewVersion() *Version {
	v := &Version{Name: "kata", Version: "dev", Go: runtime.Version(), OS: runtime.GOOS, Arch: runtime.GOARCH, AgentFormat: AgentFormat, BoardFormat: boardtree.Format}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return v
	}
	if info.Main.Version != "" && info.Main.Version != "(devel)" {
		v.Version = info.Main.Version
	}
	for _, s := range info.Settings {
		switch s.Key {
		case "vcs.revision":
			v.Commit = s.Value
		case "vcs.time":
			v.Built = s.Value
		}
	}
	return v
}

// Agent implements Result.
func (v *Version) Agent(t *Text) {
	t.Fields("OK version", KV("version", v.Version), Int("agent_format", v.AgentFormat))
}

// Human implements Result.
func (v *Version) Human(t *Text) {
	t.Linef("kata %s (board format %d, %s, %s/%s)", v.Version, v.BoardFormat, v.Go, v.OS, v.Arch)
}

// Dashboard is what ui prints once it listens.
type Dashboard struct {
	URL string `json:"url"`
}

// Agent implements Result.
func (d *Dashboard) Agent(t *Text) { t.OK("ui", KV("url", d.URL)) }

// Human implements Result.
func (d *Dashboard) Human(t *Text) {
	t.Line(Cyan.Of(d.URL))
	t.Notef("the dashboard is at this address until Ctrl-C")
}
