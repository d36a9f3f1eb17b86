package forms

import (
	"cmp"
	"strings"

	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/query"
)

// NewCreate returns the operation for the fields of the form for a new issue. key is its idempotency key.
func NewCreate(values map[string]string, key string) (*ops.Create, error) {
	priority, err := query.ParsePriority(cmp.Or(values["priority"], "none"))
	return &ops.Create{
		Title: values["title"], Body: values["body"], Owner: values["owner"], Priority: priority, Labels: SplitList(values["labels"]),
		Links:    ops.Links{Parent: strings.TrimSpace(values["parent"]), BlockedBy: SplitList(values["blocked-by"])},
		ForceNew: values["force"] == "yes", Key: key,
	}, err
}
