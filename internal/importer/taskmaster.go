package importer

import (
	"cmp"
	"encoding/json/jsontext"
	json "encoding/json/v2"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

// masterTask is a task or subtask of Task Master's tasks.json.
type masterTask struct {
	ID           scalar                    `json:"id"`
	Title        scalar                    `json:"title"`
	Description  string                    `json:"description"`
	Details      string                    `json:"details"`
	TestStrategy string                    `json:"testStrategy"`
	Acceptance   jsontext.Value            `json:"acceptanceCriteria"`
	Status       scalar                    `json:"status"`
	Priority     scalar                    `json:"priority"`
	Assignee     scalar                    `json:"assignee"`
	Tags         []string                  `json:"tags"`
	Dependencies []scalar                  `json:"dependencies"`
	CreatedAt    timestamp                 `json:"createdAt"`
	UpdatedAt    timestamp                 `json:"updatedAt"`
	Subtasks     []masterTask              `json:"subtasks"`
	Unknown      map[string]jsontext.Value `json:",embed"`
}

// defaultTag is the tag of a file that has no tags.
const defaultTag = "master"

// findTaskLists returns the task array of each tag of a tasks.json, or nothing if keys are not those of one.
func findTaskLists(keys map[string]jsontext.Value) map[string]jsontext.Value {
	if keys["tasks"].Kind() == '[' {
		return map[string]jsontext.Value{defaultTag: keys["tasks"]}
	}
	lists := map[string]jsontext.Value{}
	for tag, value := range keys {
		var list struct {
			Tasks jsontext.Value `json:"tasks"`
		}
		if json.Unmarshal(value, &list, lenientOptions()) == nil && list.Tasks.Kind() == '[' {
			lists[tag] = list.Tasks
		}
	}
	return lists
}

// readTaskMaster reads every tag, or only selectedTag.
func (f *File) readTaskMaster(s *scanner, document object, selectedTag string) error {
	if extra, err := s.readObject(); err == nil {
		return extra.newError("a Task Master file holds one JSON object; import each file separately")
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	keys, err := decodeJSON[map[string]jsontext.Value](document, document.text)
	if err != nil {
		return err
	}
	lists := findTaskLists(keys)
	tags := slices.Sorted(maps.Keys(lists))
	if selectedTag != "" && lists[selectedTag] == nil {
		return failure.NotFound.New("the file has no tag %q; it has %q", selectedTag, tags).WithCode("project_not_found")
	}
	for _, tag := range tags {
		source := object{Location: Location{Path: "tag " + tag}}
		tasks, err := decodeJSON[[]masterTask](source, lists[tag])
		if err != nil {
			return err
		}
		if selectedTag != "" && tag != selectedTag {
			for _, task := range tasks {
				f.countOmitted("issue of another project", 1+len(task.Subtasks))
			}
			continue
		}
		list := masterList{file: f, Location: source.Location, tag: tag, usedIDs: map[string]int{}}
		list.addTasks(tasks, nil)
	}
	return nil
}

// masterList converts the tasks of one tag.
type masterList struct {
	file *File
	Location
	tag     string
	usedIDs map[string]int
}

// formatID returns the ref of a task number. Each tag numbers its tasks from 1.
func (l *masterList) formatID(number string) string {
	if l.tag == defaultTag {
		return "tm-" + number
	}
	return "tm-" + cmp.Or(issue.NormalizeLabel(l.tag), l.tag) + "-" + number
}

func (l *masterList) addTasks(tasks []masterTask, parent *Record) {
	siblings := map[scalar]bool{}
	for _, task := range tasks {
		siblings[task.ID] = true
	}
	// A subtask names a sibling by its own number, and any other subtask as TASK.SUBTASK.
	getID := func(number scalar) string {
		if parent != nil && siblings[number] && !strings.Contains(string(number), ".") {
			return parent.ID + "." + string(number)
		}
		return l.formatID(string(number))
	}
	for _, task := range tasks {
		r := &Record{
			Location: l.Location, ID: getID(task.ID), Title: string(task.Title), Body: task.buildBody(), Owner: string(task.Assignee),
			Labels: task.Tags, Created: task.CreatedAt.Time, Updated: task.UpdatedAt.Time,
		}
		if task.ID == "" {
			l.file.countOmitted(omittedIssue, len(task.Subtasks))
			l.file.warnOmitted(omittedIssue, &Record{Location: l.Location}, "skipped the task %q, which has no id", task.Title)
			continue
		}
		if l.usedIDs[r.ID]++; l.usedIDs[r.ID] > 1 {
			r.ID += "-" + strconv.Itoa(l.usedIDs[r.ID])
			l.file.warnAbout(r, "an earlier task has its number, so its id has a suffix")
		}
		for _, dependency := range task.Dependencies {
			r.Links = append(r.Links, Link{Type: BlockedBy, To: getID(dependency)})
		}
		l.setFields(r, &task, parent)
		l.file.Records = append(l.file.Records, r)
		l.addTasks(task.Subtasks, r)
	}
}

func (l *masterList) setFields(r *Record, task *masterTask, parent *Record) {
	for _, derived := range [...]string{"parentId", "parentTaskId", "parentTask", "isSubtask"} {
		delete(task.Unknown, derived)
	}
	r.setUnknownFields("taskmaster.", task.Unknown)
	r.setMetadata("taskmaster.tag", events.Text(l.tag))
	r.setPriority(task.Priority, "taskmaster.priority", &l.file.diagnostics)
	// `task-master next` offers only tasks that are pending or in progress.
	class := classifyStatus(string(task.Status))
	if foldName(string(task.Status)) == "inprogress" {
		class = statusOpen
	} else if class == statusUnknown {
		class = statusUnavailable
	}
	r.setStatus(TaskMaster, task.Status.toKeyword(), class)
	if parent == nil {
		return
	}
	r.Priority, r.Links = cmp.Or(r.Priority, parent.Priority), append(r.Links, Link{Type: Parent, To: parent.ID})
	if class == statusOpen && (parent.Closed != nil || parent.Metadata[issue.NotReadyKey] != "") {
		r.setMetadata(issue.NotReadyKey, events.Text("its taskmaster task "+parent.ID+" is "+parent.Metadata["taskmaster.status"].String()))
	}
}

func (task *masterTask) buildBody() string {
	acceptance := toValue(task.Acceptance).String()
	var criteria []string
	if json.Unmarshal(task.Acceptance, &criteria, lenientOptions()) == nil {
		if acceptance = ""; len(criteria) > 0 {
			acceptance = "- " + strings.Join(criteria, "\n- ")
		}
	}
	return joinSections(task.Description, section{"Details", task.Details}, section{"Acceptance criteria", acceptance}, section{"Test strategy", task.TestStrategy})
}
