// Package agentlog finds the logs of the agents that kata-fleet started in a clone, and renders them as plain text.
package agentlog

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/hooks"
	"github.com/git-kata/kata/internal/sanitize"
)

// Log is a file with a command's output.
type Log struct {
	Path string
	// Harness names the harness whose structured output the file has, or is "" for plain text.
	Harness string
}

// GetJobDirectory returns the directory of an issue's job record, brief and logs.
func GetJobDirectory(commonDir string, uid events.UID) string {
	return filepath.Join(commonDir, "kata-fleet", "jobs", uid.Lower())
}

// GetPath returns the log of the job with this serial number.
func GetPath(jobDirectory string, serial int) string {
	return filepath.Join(jobDirectory, strconv.Itoa(serial)+".log")
}

// Find returns the log of the latest agent that was started on an issue in this clone.
func Find(commonDir string, uid events.UID) (Log, bool) {
	var record struct {
		Serial  int
		Harness string
	}
	directory := GetJobDirectory(commonDir, uid)
	data, err := os.ReadFile(filepath.Join(directory, "job.json"))
	if err != nil || json.Unmarshal(data, &record) != nil {
		return Log{}, false
	}
	return Log{Path: GetPath(directory, record.Serial), Harness: record.Harness}, true
}

// Render copies raw, which has the log's format, to w as text that is safe for a terminal, one line at a time.
func (l Log) Render(w io.Writer, raw io.Reader) error {
	if harness, ok := hooks.FindAgent(l.Harness); ok {
		reader, writer := io.Pipe()
		defer reader.Close()
		go func(raw io.Reader) { writer.CloseWithError(harness.RenderLog(writer, raw)) }(raw)
		raw = reader
	}
	for lines := bufio.NewReader(raw); ; {
		line, readErr := lines.ReadString('\n')
		if line != "" {
			// A carriage return redraws the line, as in a progress bar.
			line = strings.TrimRight(ansi.Strip(strings.ToValidUTF8(line, "")), " \t\r\n")
			if _, err := io.WriteString(w, sanitize.Block(line[strings.LastIndexByte(line, '\r')+1:])+"\n"); err != nil {
				return err
			}
		}
		if readErr == io.EOF {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}

// ReadTail returns the last lineCount lines that are not blank, rendered. It returns "" if the file is missing.
func (l Log) ReadTail(lineCount int) string {
	size := int64(16 << 10)
	if l.Harness != "" {
		size = 256 << 10 // One line of structured output can hold a whole file.
	}
	file, err := os.Open(l.Path)
	if err != nil {
		return ""
	}
	defer file.Close()
	offset, _ := file.Seek(-size, io.SeekEnd) // A shorter file is read from its start.
	raw := bufio.NewReader(io.LimitReader(file, size))
	if offset > 0 && l.Harness != "" {
		_, _ = raw.ReadString('\n') // The first line is incomplete.
	}
	var text strings.Builder
	_ = l.Render(&text, raw)
	lines := strings.FieldsFunc(text.String(), func(r rune) bool { return r == '\n' })
	return strings.Join(lines[max(len(lines)-lineCount, 0):], "\n")
}
