package replication

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// pendingJobsNote lists the fleet's job directories that were in use at the last purge or redaction.
const pendingJobsNote = "pending-jobs"

// removeFleetCopies deletes kata-fleet's briefs and logs. Each may quote any issue, so all are deleted.
func (r *Replica) removeFleetCopies() error {
	root := filepath.Join(r.Store.CommonDir(), "kata-fleet")
	jobs, _ := os.ReadDir(filepath.Join(root, "jobs")) // The fleet may never have run.
	var names []string
	for _, job := range jobs {
		names = append(names, job.Name())
	}
	return errors.Join(removeTranscripts(root), r.removeJobCopies(names))
}

// removeJobCopies defers a job whose agent is running, since its supervisor reads the result from the log.
func (r *Replica) removeJobCopies(names []string) (err error) {
	pending := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		directory := filepath.Join(r.Store.CommonDir(), "kata-fleet", "jobs", name)
		if isLocked(filepath.Join(directory, "supervisor.lock")) || isLocked(filepath.Join(directory, "command.lock")) {
			return false
		}
		errRemove := errors.Join(removeTranscripts(directory), removeTranscripts(filepath.Join(directory, "brief")))
		err = errors.Join(err, errRemove)
		return errRemove == nil
	})
	if text := strings.Join(pending, "\n"); text != r.Store.Note(pendingJobsNote) {
		err = errors.Join(err, r.Store.SetNote(pendingJobsNote, text))
	}
	return err
}

// ListPendingJobs returns the uids, in lower case, of the issues whose fleet logs remain to be deleted.
func (r *Replica) ListPendingJobs() []string { return strings.Fields(r.Store.Note(pendingJobsNote)) }

// removeTranscripts deletes the briefs, logs and screens in a directory.
func removeTranscripts(directory string) (err error) {
	files, _ := os.ReadDir(directory) // It may not exist.
	for _, file := range files {
		if slices.Contains([]string{".md", ".log", ".screen"}, filepath.Ext(file.Name())) {
			if errRemove := os.Remove(filepath.Join(directory, file.Name())); !errors.Is(errRemove, fs.ErrNotExist) {
				err = errors.Join(err, errRemove)
			}
		}
	}
	return err
}

func isLocked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	acquired, err := lock.TryRLock()
	return err == nil && !acquired
}
