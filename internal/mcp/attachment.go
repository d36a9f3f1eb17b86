package mcp

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// maxAttachmentTextLength is the number of bytes of a text attachment that one call returns.
const maxAttachmentTextLength = 16 << 10

type attach struct {
	target
	Path    string `json:"path,omitempty" jsonschema:"a file inside the work tree"`
	Text    string `json:"text,omitempty" jsonschema:"the content, in place of path"`
	Name    string `json:"name,omitempty" jsonschema:"needed with text"`
	Replace bool   `json:"replace,omitempty"`
}

func (r attach) runTool(ctx context.Context, c *call) (_ output.Result, err error) {
	file := ops.File{Name: r.Name, Content: []byte(r.Text)}
	if (r.Path == "") == (r.Text == "") {
		return nil, failure.Usage.New("give either path or text")
	}
	if r.Path != "" {
		if file, err = readWorkTreeFile(c.WorkTree(), r.Path, cmp.Or(r.Name, filepath.Base(r.Path))); err != nil {
			return nil, err
		}
	}
	return output.Render(func(o storage.Outcome) *output.Mutation {
		return output.NewMutation("attach", "", o)
	})(c.ApplyOne(ctx, &ops.Attach{Target: r.toTarget(), Files: []ops.File{file}, Replace: r.Replace}))
}

// readWorkTreeFile refuses a path that leaves workTree: the server runs outside the client's sandbox, and the board is published.
func readWorkTreeFile(workTree, path, name string) (ops.File, error) {
	if relative, err := filepath.Rel(workTree, path); err == nil && filepath.IsAbs(path) {
		path = relative
	}
	f, err := os.OpenInRoot(workTree, path)
	if err != nil {
		return ops.File{}, failure.Validation.New("%w; give the path of a file inside the work tree", err)
	}
	defer f.Close()
	return ops.ReadFile(name, f)
}

type attachment struct {
	Ref    string `json:"ref" jsonschema:"the issue's short id"`
	Name   string `json:"name"`
	Offset int    `json:"offset,omitempty" jsonschema:"next_offset of the last call; negative counts from the end"`
}

func (r attachment) runTool(ctx context.Context, c *call) (output.Result, error) {
	found, err := view.ReadAttachment(ctx, c.Board, r.Ref, r.Name)
	if err != nil {
		return nil, err
	}
	result := output.NewAttachmentContent(found, "")
	switch result.Content = nil; {
	case found.IsText():
		result.Text, result.NextOffset = sliceText(result.Text, r.Offset)
	case strings.HasPrefix(found.MediaType, "image/"):
		c.images = append(c.images, &sdk.ImageContent{Data: found.Content, MIMEType: found.MediaType})
	default:
		c.addWarning("the content is neither text nor an image; save it with the command kata attachment --output")
	}
	return result, nil
}

// sliceText returns one page of whole characters from offset, and the offset of the next page, or 0.
func sliceText(text string, offset int) (page string, nextOffset int) {
	alignOffset := func(i int) int {
		for i = min(max(i, 0), len(text)); 0 < i && i < len(text) && !utf8.RuneStart(text[i]); {
			i--
		}
		return i
	}
	if offset < 0 {
		offset += len(text)
	}
	start := alignOffset(offset)
	end := alignOffset(start + maxAttachmentTextLength)
	if end == len(text) {
		return text[start:], 0
	}
	return text[start:end], end
}
