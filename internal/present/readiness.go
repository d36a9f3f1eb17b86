package present

import (
	"github.com/git-kata/kata/internal/view"
)

// FormatNotReady returns why an open issue is not ready, or "" if it is ready or FormatProgress already gives the reason.
func FormatNotReady(d view.Detail) string {
	if !d.IsOpen() || d.Readiness.Phase == d.Phase && d.Readiness.Reason == d.Reason && FormatProgress(d.Item) != "" {
		return ""
	}
	return d.Readiness.Reason
}

// FormatForeignStatus returns the status of a blocker in another project.
func FormatForeignStatus(p view.ForeignPeer) string {
	if p.Err != nil {
		return "unreadable"
	}
	return string(p.Status)
}
