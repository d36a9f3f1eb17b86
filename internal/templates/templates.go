// Package templates reads the issue templates of a working tree: GitHub's Markdown templates and issue forms, and GitLab's.
package templates

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/frontmatter"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/query"
)

// Template is the initial content of a new issue.
type Template struct {
	// ID is the file's name without its extension, and Path its path in the working tree.
	ID, Path    string `yaml:"-"`
	Name        string `yaml:"name"`
	About       string `yaml:"about"`
	Description string `yaml:"description"`
	// Title is a prefix of the issue's title.
	Title     string           `yaml:"title"`
	Labels    frontmatter.List `yaml:"labels"`
	Assignees frontmatter.List `yaml:"assignees"`
	// Priority is kata's addition to GitHub's keys.
	Priority string `yaml:"priority"`
	// A form has Fields, and a Markdown template has Text.
	Fields []Field `yaml:"body"`
	Text   string  `yaml:"-"`
	// Err is why the file cannot be used.
	Err error `yaml:"-"`
}

// List returns the templates of the working tree. Of two with one ID, it keeps the one in the earlier directory.
func List(workTree string) (list []Template, err error) {
	if workTree == "" {
		return nil, failure.Validation.New("templates are files of a working tree, and this repository is bare; run the command in a checkout")
	}
	// A Root follows no symbolic link out of the tree, so a template cannot publish another file of this machine.
	root, err := os.OpenRoot(workTree)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, pattern := range [...]string{".kata/templates/*", ".github/ISSUE_TEMPLATE/*", ".github/issue_template/*", ".github/ISSUE_TEMPLATE.md", ".github/issue_template.md", ".gitlab/issue_templates/*"} {
		names, _ := fs.Glob(root.FS(), pattern) // The pattern is valid.
		for _, name := range names {
			extension := path.Ext(name)
			t := Template{ID: strings.TrimSuffix(path.Base(name), extension), Path: name}
			isListed := slices.ContainsFunc(list, func(other Template) bool { return strings.EqualFold(other.ID, t.ID) })
			if extension = strings.ToLower(extension); !isListed && (extension == ".md" || (extension == ".yml" || extension == ".yaml") && t.ID != "config") {
				t.Err = t.readFile(root.FS(), extension == ".md")
				list = append(list, t)
			}
		}
	}
	return list, nil
}

func (t *Template) readFile(directory fs.FS, isMarkdown bool) error {
	// A symbolic link inside the tree could name an untracked file, such as .env.
	for name := t.Path; name != "."; name = path.Dir(name) {
		if info, err := fs.Lstat(directory, name); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return errors.New("it is reached through a symbolic link")
		}
	}
	header, err := frontmatter.ReadFile(directory, t.Path, issue.MaxText)
	if err != nil {
		return err
	}
	if isMarkdown {
		header, t.Text, _ = frontmatter.Split(header)
	}
	err = yaml.Unmarshal([]byte(header), t)
	t.Description = cmp.Or(t.Description, t.About)
	t.Fields = slices.DeleteFunc(t.Fields, func(f Field) bool { return f.Attributes.Label == "" }) // Markdown elements are only displayed.
	return err
}

// findTemplate returns the template with this ID or name, in any letter case.
func findTemplate(workTree, name string) (*Template, error) {
	list, err := List(workTree)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, t := range list {
		if !strings.EqualFold(name, t.ID) && !strings.EqualFold(name, t.Name) && !strings.EqualFold(name, path.Base(t.Path)) {
			ids = append(ids, t.ID)
		} else if t.Err != nil {
			return nil, failure.Validation.New("the template %s cannot be read: %w; correct the file", t.Path, t.Err)
		} else {
			return &t, nil
		}
	}
	if len(ids) == 0 {
		return nil, failure.NotFound.New("there is no template %q, nor any other; add a Markdown file to .github/ISSUE_TEMPLATE or .kata/templates", name)
	}
	return nil, failure.NotFound.New("there is no template %q; use one of: %s", name, strings.Join(ids, ", "))
}

// Apply fills create from the template name, if that is not empty. Its own body, owner and priority take precedence, and labels are combined.
// values has a form's answers by field key. isDraft allows required fields to be empty, since an editor opens next.
func Apply(workTree, name string, create *ops.Create, values map[string]string, isDraft bool) error {
	if name == "" && len(values) > 0 {
		return failure.Usage.New("fields belong to a template; name one")
	} else if name == "" {
		return nil
	}
	t, err := findTemplate(workTree, name)
	if err != nil {
		return err
	}
	if create.Body != "" && len(values) > 0 {
		return failure.Usage.New("a body replaces the template's fields; give one or the other")
	}
	if create.Body == "" {
		if create.Body, err = t.renderBody(values, isDraft); err != nil {
			return err
		}
	}
	if prefix := strings.TrimSpace(strings.NewReplacer("<title>", "", "<Title>", "").Replace(t.Title)); !strings.HasPrefix(create.Title, prefix) && (isDraft || strings.TrimSpace(create.Title) != "") {
		create.Title = prefix + " " + strings.TrimSpace(create.Title)
	}
	for _, name := range t.Labels {
		if label := issue.NormalizeLabel(name); label != "" {
			create.Labels = append(create.Labels, label)
		}
	}
	create.Owner = cmp.Or(create.Owner, strings.TrimPrefix(cmp.Or(t.Assignees...), "@"))
	if create.Priority == nil && t.Priority != "" {
		if create.Priority, err = query.ParsePriority(t.Priority); err != nil {
			return fmt.Errorf("%s: %w", t.Path, err)
		}
	}
	return nil
}
