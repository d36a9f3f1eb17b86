package boardtree

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/redaction"
)

const redactedDir = "redacted"

// redactionFormat keeps a kata that knows no redaction from merging the text back.
const redactionFormat = 2

// maxRedactedFileSize is above the limit of any file that kata writes.
const maxRedactedFileSize = 128 << 20

// Redaction is the record of a removed text. It has the text's locations, from which a clone
// that still has the text finds it, and nothing that is derived from its content.
type Redaction struct {
	By        string               `yaml:"by"`
	At        events.Time          `yaml:"at"`
	Reason    string               `yaml:"reason,omitempty"`
	Locations []redaction.Location `yaml:"locations"`
}

// PutRedaction records a redaction of the issue uid.
func (e *Edit) PutRedaction(uid events.UID, record Redaction) error {
	data, err := events.Marshal(&record)
	e.PutFile(redactedDir+"/"+uid.Lower()+"/"+events.NewUID(record.At).Lower()+".yaml", data)
	return errors.Join(err, e.RaiseFormat(redactionFormat))
}

// ErrUnredactable means that an event would be unreadable without the text.
var ErrUnredactable = errors.New("an event would be unreadable without the text")

// LocateText returns the occurrences of text in the files of an issue, its snapshot aside.
func (t *Tree) LocateText(uid events.UID, text string) (locations []redaction.Location, err error) {
	dir, err := gitstore.Lookup(t.objects, t.id, IssuePath(uid))
	if err != nil {
		return nil, err
	}
	files, err := gitstore.ListNewFiles(t.objects, dir.ID)
	if err != nil {
		return nil, err
	}
	redactor := redaction.New(text)
	for _, file := range slices.DeleteFunc(files, func(f gitstore.File) bool { return f.Path == snapshotFile }) {
		data, err := t.objects.Blob(file.ID, maxRedactedFileSize)
		if err != nil {
			return nil, err
		}
		redacted, found, err := redactor.RedactFile(file.Path, data)
		if err != nil {
			return nil, err
		}
		if locations = append(locations, found...); len(found) > 0 && isEventFile(data) && !isEventFile(redacted) {
			return nil, ErrUnredactable
		}
	}
	return locations, nil
}

func isEventFile(data []byte) bool {
	_, err := events.Decode(data)
	return err == nil
}

// listRedactionsSince returns the redaction records that this tree has and the tree since has not, by issue.
func (t *Tree) listRedactionsSince(since gitstore.ID) (map[events.UID][]gitstore.File, error) {
	current, err := gitstore.Lookup(t.objects, t.id, redactedDir)
	if err != nil || !current.Dir {
		return nil, err
	}
	earlier, err := gitstore.Lookup(t.objects, since, redactedDir)
	if err != nil {
		return nil, err
	}
	if !earlier.Dir {
		earlier.ID = ""
	}
	files, err := gitstore.ListNewFiles(t.objects, current.ID, earlier.ID)
	records := map[events.UID][]gitstore.File{}
	for _, file := range files {
		name, _, _ := strings.Cut(file.Path, "/")
		if uid, ok := parseUIDName(name); ok {
			records[uid] = append(records[uid], file)
		}
	}
	return records, err
}

// recoverTexts returns the texts that a record removed from this tree and that stale still has.
func (t *Tree) recoverTexts(uid events.UID, file gitstore.File, stale *Tree) (texts []string, err error) {
	var record Redaction
	err = t.decodeFile(redactedDir+"/"+file.Path, gitstore.Entry{ID: file.ID}, func(data []byte) error { return events.Unmarshal(data, &record) })
	if _, isDamaged := errors.AsType[*Problem](err); isDamaged {
		return nil, nil // One damaged record must not block every sync.
	}
	for _, location := range record.Locations {
		original, errOriginal := stale.readIssueFile(uid, location.File)
		redacted, errRedacted := t.readIssueFile(uid, location.File)
		if err := errors.Join(errOriginal, errRedacted); err != nil {
			return nil, err
		}
		if text, ok := redaction.RecoverText(location, original, redacted); ok && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	if err == nil && len(texts) == 0 {
		return t.recoverPulledTexts(uid, record, stale)
	}
	return texts, err
}

// recoverPulledTexts finds a record's text in the values that stale has pulled from GitHub on its own, and so holds in other files.
func (t *Tree) recoverPulledTexts(uid events.UID, record Redaction, stale *Tree) (texts []string, err error) {
	staleEvents, _, errStale := stale.Events(uid)
	ownEvents, _, errOwn := t.Events(uid)
	if err := errors.Join(errStale, errOwn); err != nil {
		return nil, err
	}
	shared := map[events.UID]bool{}
	for _, e := range ownEvents {
		shared[e.UID] = true
	}
	var candidates []events.SyncedValue
	for _, e := range staleEvents {
		if p, ok := e.Payload.(*events.GitHubSynced); ok && !shared[e.UID] {
			candidates = append(candidates, p.Values...)
		}
	}
	for _, location := range record.Locations {
		data, err := t.readIssueFile(uid, location.File)
		if err != nil {
			return nil, err
		}
		e, _ := events.Decode(data) // An attachment has no payload.
		synced, ok := e.Payload.(*events.GitHubSynced)
		for i := 0; ok && i < len(synced.Values); i++ {
			redacted := synced.Values[i]
			for _, candidate := range candidates {
				if candidate.Field != redacted.Field && (candidate.CommentID == 0 || candidate.CommentID != redacted.CommentID) {
					continue
				}
				if text, found := redaction.RecoverFromRevision(location, candidate.Value, redacted.Value); found && !slices.Contains(texts, text) {
					texts = append(texts, text)
				}
			}
		}
	}
	return texts, nil
}

// readIssueFile returns nil if the issue has no file at path.
func (t *Tree) readIssueFile(uid events.UID, path string) ([]byte, error) {
	file, err := gitstore.Lookup(t.objects, t.id, IssuePath(uid)+"/"+path)
	if err != nil || file.ID == "" || file.Dir {
		return nil, err
	}
	return t.objects.Blob(file.ID, maxRedactedFileSize)
}

// issueRedactor removes texts from every version of one issue's directory. It processes each object once.
type issueRedactor struct {
	*Tree
	batch    *gitstore.Batch
	uid      events.UID
	redactor *redaction.Redactor
	// copies maps each processed object to its redacted copy, which may be itself.
	copies map[gitstore.ID]gitstore.ID
	// redactedTitles has the original snapshots whose title contains a text.
	redactedTitles map[gitstore.ID]bool
	decoded        map[gitstore.ID]events.Event
}

func newIssueRedactor(batch *gitstore.Batch, uid events.UID, texts []string) *issueRedactor {
	return &issueRedactor{
		Tree: Open(batch, ""), batch: batch, uid: uid, redactor: redaction.New(texts...),
		copies: map[gitstore.ID]gitstore.ID{}, redactedTitles: map[gitstore.ID]bool{}, decoded: map[gitstore.ID]events.Event{},
	}
}

// redactEntry returns the copy of the file or directory at path, which is "" for the issue's directory.
func (r *issueRedactor) redactEntry(path string, e gitstore.Entry) (id gitstore.ID, err error) {
	if id, done := r.copies[e.ID]; done {
		return id, nil
	}
	if e.Dir {
		id, err = r.redactDirectory(path, e.ID)
	} else {
		id, err = r.redactBlob(path, e.ID)
	}
	r.copies[e.ID] = id
	return id, err
}

func (r *issueRedactor) redactBlob(path string, id gitstore.ID) (gitstore.ID, error) {
	data, err := r.batch.Blob(id, maxRedactedFileSize)
	if err != nil {
		return "", err
	}
	redacted, _, err := r.redactor.RedactFile(path, data)
	if err != nil || bytes.Equal(redacted, data) {
		return id, err
	}
	return r.batch.PutBlob(redacted), nil
}

func (r *issueRedactor) redactDirectory(path string, id gitstore.ID) (gitstore.ID, error) {
	original, err := r.batch.Tree(id)
	if err != nil {
		return "", err
	}
	entries, snapshotIndex := slices.Clone(original), -1
	for i, e := range entries {
		if path == "" && e.Name == snapshotFile && !e.Dir {
			snapshotIndex = i
		} else if entries[i].ID, err = r.redactEntry(strings.TrimPrefix(path+"/"+e.Name, "/"), e); err != nil {
			return "", err
		}
	}
	if slices.Equal(entries, original) {
		return id, nil
	}
	if snapshotIndex >= 0 {
		if entries[snapshotIndex].ID, err = r.redactSnapshot(entries[snapshotIndex].ID, entries); err != nil {
			return "", err
		}
	}
	return r.batch.PutTree(entries), nil
}

// redactSnapshot folds the redacted events again if the snapshot may contain a text,
// since a snapshot sorts and truncates values, and must remain their fold.
func (r *issueRedactor) redactSnapshot(id gitstore.ID, redacted []gitstore.Entry) (gitstore.ID, error) {
	data, err := r.batch.Blob(id, maxRedactedFileSize)
	if err != nil {
		return "", err
	}
	var original issue.Issue
	_ = events.Unmarshal(data, &original) // A damaged snapshot is redacted as plain text.
	r.redactedTitles[id] = r.redactor.RedactString(original.Title) != original.Title
	plain, _, err := r.redactor.RedactFile(snapshotFile, data)
	if err != nil || bytes.Equal(plain, data) && !r.hasTextInHeads(&original) &&
		len(original.Conflicts) == 0 && original.Key.Key == "" && original.Work.Task == nil && original.Work.Plan == nil {
		return id, err
	}
	list, err := r.decodeEvents(redacted)
	if err != nil {
		return "", err
	}
	if is, err := issue.Fold(r.uid, list); err == nil {
		if folded, err := events.MarshalUnchecked(is); err == nil {
			return r.batch.PutBlob(folded), nil
		}
	}
	return r.batch.PutBlob(plain), nil
}

// hasTextInHeads reports whether a field's name has a text. The heads keep the name of a removed label, key or attachment.
func (r *issueRedactor) hasTextInHeads(is *issue.Issue) bool {
	for field := range is.Fold.Heads {
		if _, key := field.Split(); r.redactor.RedactString(key) != key {
			return true
		}
	}
	return false
}

// decodeEvents returns the readable events of an issue's directory, in fold order.
func (r *issueRedactor) decodeEvents(directories []gitstore.Entry) (list []events.Event, err error) {
	for _, directory := range directories {
		if !isEventDirectory(directory) {
			continue
		}
		entries, err := r.readEntries(directory)
		if err != nil {
			return nil, err
		}
		for _, file := range parseEventFiles(r.uid, directory.Name, entries) {
			e, done := r.decoded[file.Blob]
			if !done {
				readable, _, err := r.Read([]EventFile{file})
				if err != nil {
					return nil, err
				}
				if len(readable) > 0 {
					e = readable[0]
				}
				r.decoded[file.Blob] = e
			}
			if e.Payload != nil {
				list = append(list, e)
			}
		}
	}
	events.Sort(list)
	return list, nil
}

// mayQuoteText reports whether the message of a commit that has the issue's directory at dir may quote a text.
// A message quotes the commit's events and the issue's title, often truncated. dir must have been redacted.
func (r *issueRedactor) mayQuoteText(dir gitstore.ID, parentDirs []gitstore.ID) (bool, error) {
	files, err := gitstore.ListNewFiles(r.batch, dir, parentDirs...)
	return slices.ContainsFunc(files, func(f gitstore.File) bool {
		if f.Path == snapshotFile {
			return r.redactedTitles[f.ID]
		}
		return r.copies[f.ID] != f.ID
	}), err
}

// ParseIssuePath returns the issue whose directory contains the file at path.
func ParseIssuePath(path string) (uid events.UID, ok bool) {
	if names := strings.SplitN(path, "/", 5); len(names) == 5 {
		uid, ok = parseUIDName(names[3])
	}
	return uid, ok && strings.HasPrefix(path, IssuePath(uid)+"/")
}

// ParseEventPath returns the event that a file of the board's tree holds.
func ParseEventPath(file gitstore.File) (EventFile, bool) {
	uid, ok := ParseIssuePath(file.Path)
	if !ok {
		return EventFile{}, false
	}
	directory, name, _ := strings.Cut(strings.TrimPrefix(file.Path, IssuePath(uid)+"/"), "/")
	files := parseEventFiles(uid, directory, []gitstore.Entry{{Name: name, ID: file.ID}})
	if _, isEvents := parseDirectoryNumber(directory); !isEvents || len(files) == 0 {
		return EventFile{}, false
	}
	return files[0], true
}
