package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/frontmatter"
	"github.com/git-kata/kata/internal/issue"
)

// backlogTask is the front matter of a task file of Backlog.md.
type backlogTask struct {
	ID           string                  `yaml:"id"`
	Title        string                  `yaml:"title"`
	Status       string                  `yaml:"status"`
	Priority     string                  `yaml:"priority"`
	Assignees    frontmatter.List        `yaml:"assignee"`
	Reporter     string                  `yaml:"reporter"`
	Labels       frontmatter.List        `yaml:"labels"`
	Dependencies frontmatter.List        `yaml:"dependencies"`
	Parent       string                  `yaml:"parent_task_id"`
	Created      string                  `yaml:"created_date"`
	Updated      string                  `yaml:"updated_date"`
	Completed    string                  `yaml:"completed_date"`
	Due          string                  `yaml:"due_date"`
	Unknown      map[string]events.Value `yaml:",inline"`
}

// backlogReader reads a Backlog.md directory.
type backlogReader struct {
	*File
	directory fs.FS
	// doneStatus is the last of the configured statuses.
	doneStatus string
	// unquotedName matches an @name that Backlog.md accepts without quotes, and YAML does not.
	unquotedName *regexp.Regexp
}

// ReadBacklog parses a Backlog.md directory, or the project directory that contains it.
func ReadBacklog(directory fs.FS, options Options) (*File, error) {
	candidates := []string{"backlog", ".backlog", "."}
	i := slices.IndexFunc(candidates, func(name string) bool {
		info, err := fs.Stat(directory, path.Join(name, "tasks"))
		return err == nil && info.IsDir()
	})
	if i < 0 {
		return nil, failure.Validation.New("the directory has no tasks or backlog/tasks directory, so it is not a Backlog.md project; name that, or a file").WithCode("import_unreadable")
	}
	b := backlogReader{File: &File{Format: Backlog}, unquotedName: regexp.MustCompile(`(^\w+:\s*|^\s*-\s+|[\[,]\s*)(@[^,\]#]*[^,\]#\s])`)}
	b.directory, _ = fs.Sub(directory, candidates[i]) // The name is valid.
	if err := b.readConfig(); err != nil {
		return nil, err
	}
	// The archive comes last, so that a task keeps an id that it reuses.
	for _, subdirectory := range [...]string{"tasks", "completed", "drafts", "archive/tasks", "archive/drafts"} {
		names, _ := fs.Glob(b.directory, subdirectory+"/*.[mM][dD]")
		for _, name := range names {
			if err := b.readTask(name); err != nil {
				return nil, Location{Path: name}.newError("%w", err)
			}
		}
	}
	for _, subdirectory := range [...]string{"docs", "decisions", "milestones", "assets"} {
		_ = fs.WalkDir(b.directory, subdirectory, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.EqualFold(entry.Name(), "readme.md") {
				b.countOmitted("file in "+subdirectory, 1)
			}
			return nil // The directory is optional.
		})
	}
	b.resolveIDs()
	return b.File, b.finishReading(options)
}

func (b *backlogReader) readConfig() error {
	var config struct{ Statuses frontmatter.List }
	text, err := frontmatter.ReadFile(b.directory, "config.yml", MaxRecord)
	if err == nil {
		err = yaml.Unmarshal([]byte(text), &config)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Location{Path: "config.yml"}.newError("%w", err)
	}
	if count := len(config.Statuses); count > 0 {
		b.doneStatus = config.Statuses[count-1]
	}
	return nil
}

func (b *backlogReader) readTask(name string) error {
	text, err := frontmatter.ReadFile(b.directory, name, MaxRecord)
	if err != nil || strings.EqualFold(path.Base(name), "readme.md") {
		return err
	}
	header, body, _ := frontmatter.Split(text)
	var task backlogTask
	if err := yaml.Unmarshal([]byte(b.quoteNames(header)), &task); err != nil {
		return fmt.Errorf("%w; correct the front matter", err)
	}
	r := &Record{Location: Location{Path: name}, ID: strings.TrimSpace(task.ID), Title: task.Title, Author: strings.TrimPrefix(task.Reporter, "@"), Labels: task.Labels}
	if r.ID == "" {
		b.warnOmitted(omittedIssue, r, "skipped a file whose front matter has no id")
		return nil
	}
	parseDate := func(text string) events.Time {
		if date, err := time.Parse("02-01-06", strings.NewReplacer("/", "-", ".", "-").Replace(text)); err == nil {
			return events.TimeOf(date) // Early versions wrote the day first.
		}
		t, parseErr := parseCellTime(text, "")
		err = cmp.Or(err, parseErr)
		return t
	}
	r.Created, r.Updated = parseDate(task.Created), parseDate(task.Updated)
	r.setMetadata(issue.DeadlineKey, toDateValue(parseDate(task.Due)))
	r.Body, r.Comments = splitBacklogComments(body, parseDate)
	if b.setFields(r, &task); r.Closed != nil {
		r.Closed.At = parseDate(task.Completed)
	}
	b.Records = append(b.Records, r)
	return err
}

// quoteNames quotes the names in the assignee and reporter fields.
func (b *backlogReader) quoteNames(header string) string {
	lines, key := strings.Split(header, "\n"), ""
	for i, line := range lines {
		if line != "" && line[0] != ' ' && line[0] != '-' {
			key, _, _ = strings.Cut(line, ":")
		}
		if key == "assignee" || key == "reporter" {
			lines[i] = b.unquotedName.ReplaceAllString(line, `$1"$2"`)
		}
	}
	return strings.Join(lines, "\n")
}

func (b *backlogReader) setFields(r *Record, task *backlogTask) {
	delete(task.Unknown, "subtasks") // It mirrors parent_task_id.
	for key, value := range task.Unknown {
		if !isZeroValue(value) {
			r.setMetadata("backlog."+key, value)
		}
	}
	r.setAssignees(Backlog, task.Assignees)
	r.setPriority(scalar(task.Priority), "backlog.priority", &b.diagnostics)
	class, subdirectory := classifyStatus(task.Status), path.Dir(r.Path)
	switch {
	case subdirectory == "completed" || b.doneStatus != "" && strings.EqualFold(task.Status, b.doneStatus):
		class = statusClosed
	case subdirectory == "drafts" && class != statusClosed:
		class = statusDeferred
	}
	if r.setStatus(Backlog, task.Status, class); strings.HasPrefix(subdirectory, "archive/") {
		r.Deleted = new(Attribution)
	}
	if task.Parent != "" {
		r.Links = append(r.Links, Link{Type: Parent, To: task.Parent})
	}
	for _, id := range task.Dependencies {
		r.Links = append(r.Links, Link{Type: BlockedBy, To: id})
	}
}

// resolveIDs makes ids unique, and rewrites each link to its target's id. Backlog.md reuses the id of an archived task,
// and compares task ids without their prefix and leading zeros.
func (b *backlogReader) resolveIDs() {
	normalizeID := func(id string) string {
		prefix, numbers := "", strings.Split(id[strings.LastIndexByte(id, '-')+1:], ".")
		if strings.HasPrefix(foldID(id), "draft-") {
			prefix = "draft-"
		}
		for i, number := range numbers {
			numbers[i] = strings.TrimLeft(number, "0")
		}
		return prefix + strings.Join(numbers, ".")
	}
	idByNumber, useCount := map[string]string{}, map[string]int{}
	for _, r := range b.Records {
		number := normalizeID(r.ID)
		idByNumber[number] = cmp.Or(idByNumber[number], r.ID)
		if useCount[foldID(r.ID)]++; useCount[foldID(r.ID)] > 1 {
			r.ID += "-" + strconv.Itoa(useCount[foldID(r.ID)])
			b.warnAbout(r, "another task has its id, so its own has a suffix")
		}
	}
	for _, r := range b.Records {
		for i, link := range r.Links {
			r.Links[i].To = cmp.Or(idByNumber[normalizeID(link.To)], link.To)
		}
	}
}

// splitBacklogComments returns a task's body without its comments and section markers, and the comments.
// Each comment is a block of author and created lines, then its text between two lines of "---".
func splitBacklogComments(text string, parseDate func(string) events.Time) (body string, comments []Comment) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if trimmed := strings.TrimSpace(line); trimmed == "---" {
			lines[i] = trimmed
		}
	}
	before, rest, _ := strings.Cut(strings.Join(lines, "\n"), "<!-- COMMENTS:BEGIN -->")
	block, after, found := strings.Cut(rest, "<!-- COMMENTS:END -->")
	if parts := strings.Split(block, "\n---\n"); found && len(parts)%2 == 1 && strings.TrimSpace(parts[len(parts)-1]) == "" {
		text = strings.TrimSuffix(strings.TrimSpace(before), "## Comments") + strings.TrimSpace(after)
		for pair := range slices.Chunk(parts[:len(parts)-1], 2) {
			comment := Comment{Body: strings.TrimSpace(pair[1])}
			for line := range strings.Lines(pair[0]) {
				switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
				case "author":
					comment.Actor = strings.TrimPrefix(value, "@")
				case "created":
					comment.At = parseDate(value)
				}
			}
			comments = append(comments, comment)
		}
	}
	isMarker := func(line string) bool {
		line = strings.TrimSpace(line)
		return strings.HasPrefix(line, "<!-- ") && (strings.HasSuffix(line, ":BEGIN -->") || strings.HasSuffix(line, ":END -->"))
	}
	return strings.TrimSpace(strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), isMarker), "\n")), comments
}
