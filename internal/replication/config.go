package replication

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/sanitize"
)

// Default limits on the time that git may make no progress. A prompt may be waiting for a password.
const (
	defaultTimeout = 30 * time.Second
	promptTimeout  = 2 * time.Minute
)

func (r *Replica) getLinkOptions() (gitstore.LinkOptions, error) {
	options := gitstore.LinkOptions{Timeout: defaultTimeout, Prompt: r.AllowPrompt, Progress: r.OnProgress}
	if options.Prompt {
		options.Timeout = promptTimeout
	}
	setting := r.Store.Config("kata.timeout")
	if setting == "" {
		return options, nil
	}
	text := setting
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout < time.Millisecond || timeout > 24*time.Hour {
		return options, failure.Validation.New("git config kata.timeout is %q; set it to a time of up to 24h, such as 30s", setting)
	}
	options.Timeout = timeout
	return options, nil
}

// CheckSettings returns an error for each invalid kata.* value in git's configuration.
func (r *Replica) CheckSettings() (problems []error) {
	if mode := r.Store.Config("kata.sync"); !slices.Contains([]string{"", "auto", "false", "off", "no"}, strings.ToLower(mode)) {
		problems = append(problems, fmt.Errorf("git config kata.sync is %q, so writes are not pushed; set it to auto, or unset it", mode))
	}
	if _, err := r.getLinkOptions(); err != nil {
		problems = append(problems, err)
	}
	return problems
}

// CheckMirrorRefspec refuses a write that the next git fetch would discard.
func (r *Replica) CheckMirrorRefspec() error {
	route, mirrored := r.Store.FindMirrorRoute()
	if !mirrored {
		return nil
	}
	return failure.Unavailable.New("the refspec %s lets git fetch overwrite the board, so nothing was written; run git config --add %s '^refs/kata/*', or work in a plain clone",
		route.Refspec, sanitize.Quote("remote."+route.Remote+".fetch")).WithCode("mirror_refspec")
}

// FindMissingRefspec returns the home remote, and whether it lacks the refspec with which git fetch brings the board.
func (r *Replica) FindMissingRefspec() (remote gitstore.Remote, missing bool) {
	remote, err := r.resolveRemote("")
	return remote, err == nil && r.Store.CanAddRoute(remote) && !slices.Contains(r.Store.ConfigAll("remote."+remote.Name+".fetch"), remote.Refspec())
}

// EnsureRefspec adds that refspec. A failure is only a warning, since the board works without it.
func (r *Replica) EnsureRefspec(ctx context.Context) {
	if remote, missing := r.FindMissingRefspec(); missing && r.CheckMirrorRefspec() == nil {
		if err := cmp.Or(r.bindTracking(ctx, remote), r.Store.SetRoute(ctx, remote)); err != nil && ctx.Err() == nil {
			r.Warnf("git fetch will not bring the board until kata doctor --fix succeeds: %v", err)
		}
	}
}
