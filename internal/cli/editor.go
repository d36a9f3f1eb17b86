package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/output"
)

// composeInEditor opens a draft (title on the first line, then the body) in the user's editor and passes both to save.
// On failure the draft file is kept, and the error has its path.
func (a *app) composeInEditor(ctx context.Context, title, body string, save func(title, body string) (output.Result, error)) (output.Result, error) {
	draft, err := os.CreateTemp("", "kata-*.md")
	if err != nil {
		return nil, fmt.Errorf("making a draft: %w", err)
	}
	_, err = draft.WriteString(title + "\n\n" + body + "\n")
	if err := cmp.Or(err, draft.Close()); err != nil {
		return nil, fmt.Errorf("making a draft: %w", err)
	}
	var result output.Result
	text, err := a.runEditor(ctx, draft.Name())
	if err == nil && strings.TrimSpace(text) == "" {
		_ = os.Remove(draft.Name())
		return nil, failure.Validation.New("the draft is empty, so nothing was written")
	}
	if err == nil {
		title, body, _ = strings.Cut(text, "\n")
		result, err = save(strings.TrimSpace(title), strings.TrimLeft(body, "\n"))
	}
	if err != nil {
		return nil, fmt.Errorf("%w; your text is kept in %s", err, draft.Name())
	}
	_ = os.Remove(draft.Name())
	return result, nil
}

func (a *app) runEditor(ctx context.Context, path string) (string, error) {
	editor := cmp.Or(a.Env.Get("VISUAL"), a.Env.Get("EDITOR"), defaultEditor)
	cmd := buildEditorCommand(ctx, editor, path)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = a.Env, a.Stdin, a.Stderr, a.Stderr
	if err := cmd.Run(); err != nil {
		return "", failure.Validation.New("the editor %q failed (%w), so nothing was written; set $EDITOR", editor, err)
	}
	text, err := readTextFile(path)
	return strings.TrimLeft(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), err
}
