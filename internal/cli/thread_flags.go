package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/view"
)

// declareReplyFlags declares one flag for each kind of reply, and --force.
func declareReplyFlags(cmd *cobra.Command, req *ops.Comment) {
	var names []string
	for _, kind := range events.ListReplyKinds() {
		names = append(names, string(kind))
		cmd.Flags().Func(string(kind), "say that this "+kind.Describe()+" the `comment` with this handle", func(handle string) error {
			if req.ReplyTo, req.ReplyKind = handle, kind; strings.TrimSpace(handle) == "" {
				return failure.Usage.New("give a comment's handle from kata show, such as c:7d2k9q")
			}
			return nil
		})
	}
	markExclusive(cmd, names...)
	cmd.Flags().BoolVar(&req.Force, "force", false, "allow a second reply of one kind to one comment")
}

func declareCommentSelectorFlags(cmd *cobra.Command, selector *view.CommentSelector) {
	const ownAddress = "@me"
	f := cmd.Flags()
	f.StringVar(&selector.Thread, "thread", "", "show only the `comment` with this handle, and its replies on any issue")
	f.Func("inbound", "show only the replies to your comments, or to those of this `author`", func(address string) error {
		selector.Inbound = new(strings.TrimPrefix(strings.TrimSuffix(address, ownAddress), "@"))
		return nil
	})
	f.Lookup("inbound").NoOptDefVal = ownAddress
	f.StringVar(&selector.Kind, "kind", "", "keep only the replies of this `kind`: reply, confirm, refute or supersede")
	f.StringVar(&selector.Since, "since", "", "show only the comments after the `comment` with this handle")
	markNonBlank(cmd, "thread", "kind", "since")
}
