package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/git-kata/kata/internal/agentlog"
	"github.com/git-kata/kata/internal/failure"
)

// LogsRequest selects the output that WriteLogs prints.
type LogsRequest struct {
	Ref string
	// Follow goes on until the agent exits.
	Follow bool
	// All prints every agent that the issue has had in this clone, and not only the latest.
	All bool
	// Check prints the output of the last check instead.
	Check bool
}

// WriteLogs prints an agent's output as readable text.
func (f *Fleet) WriteLogs(ctx context.Context, w io.Writer, req LogsRequest) error {
	if req.Check && (req.All || req.Follow) {
		return failure.Usage.New("--check prints one finished log; leave out --all and --follow")
	}
	j, err := f.findJob(ctx, req.Ref)
	if err != nil {
		return err
	}
	if req.Check {
		err = renderLog(ctx, w, agentlog.Log{Path: getCheckLogPath(j.dir)}, nil)
		if errors.Is(err, fs.ErrNotExist) {
			return failure.NotFound.New("no check has run on %s in this clone; kata show %[1]s has the result of one that ran elsewhere", j.Ref)
		}
		return err
	}
	first := j.Serial
	if req.All {
		first = 1
	}
	for serial := first; serial <= j.Serial; serial++ {
		log := agentlog.Log{Path: agentlog.GetPath(j.dir, serial), Harness: j.Harness}
		var isGrowing func() bool
		if req.Follow && serial == j.Serial {
			isGrowing = j.isAlive
		}
		if err := renderLog(ctx, w, log, isGrowing); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if serial < j.Serial {
			_, _ = fmt.Fprintf(w, "--- end of agent %d of %d ---\n", serial, j.Serial)
		}
	}
	return nil
}

func renderLog(ctx context.Context, w io.Writer, log agentlog.Log, isGrowing func() bool) error {
	file, err := os.Open(log.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if isGrowing == nil {
		return log.Render(w, file)
	}
	return log.Render(w, &followingReader{file, func() bool { return isGrowing() && sleepContext(ctx, 100*time.Millisecond) }})
}

// followingReader reads a file that is being appended to. At its end it calls awaitMore, until that returns false.
type followingReader struct {
	file      *os.File
	awaitMore func() bool
}

func (r *followingReader) Read(buffer []byte) (int, error) {
	for {
		count, err := r.file.Read(buffer)
		if err != io.EOF {
			return count, err
		}
		if !r.awaitMore() {
			return r.file.Read(buffer) // The writer may have added more before it exited.
		}
	}
}
