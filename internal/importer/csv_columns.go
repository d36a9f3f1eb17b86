package importer

import (
	"slices"
	"strconv"
	"strings"
)

// columnRole is the meaning of a CSV column.
type columnRole int

const (
	// roleOther is stored as metadata. roleIgnored repeats other columns.
	roleOther columnRole = iota
	roleIgnored
	roleID
	roleInternalID
	roleUID
	roleTitle
	roleBody
	roleStatus
	roleStatusCategory
	roleDone
	roleReason
	roleCloseMessage
	rolePriority
	roleOwner
	roleAuthor
	roleLabels
	roleComment
	roleMetadata
	roleParent
	roleBlockedBy
	roleBlocks
	roleRelated
	roleDuplicateOf
	// The remaining roles are times.
	roleCreated
	roleUpdated
	roleClosed
	roleCanceled
	roleArchived
	roleScheduled
	roleDeadline
	roleCount
)

// roleHeaders lists each role's headers, folded by foldName. Of several columns for a single-valued role, the first listed wins.
var roleHeaders = [roleCount]string{
	roleID:             "issuekey workitemkey key id identifier issueid taskid ticketid ticket ref number no nr",
	roleUID:            "uid",
	roleTitle:          "title summary subject taskname issuetitle tasktitle name task issue item todo",
	roleBody:           "description body details detail notes note",
	roleStatus:         "status state",
	roleStatusCategory: "statuscategory",
	roleDone:           "done",
	roleReason:         "resolution closedreason closereason statereason",
	roleCloseMessage:   "closemessage",
	rolePriority:       "priority prio",
	roleOwner:          "assignee assignees assignedto owner",
	roleAuthor:         "reporter author creator createdby",
	roleLabels:         "labels label tags tag",
	roleComment:        "comment comments",
	roleMetadata:       "metadata",
	roleParent:         "parentkey parent parentid parentissue parenttask customfieldepiclink epiclink",
	roleBlockedBy:      "blockedby blockers dependson dependencies inwardissuelinkblocks inwardissuelinkblocker outwardissuelinkdependent",
	roleBlocks:         "blocks outwardissuelinkblocks outwardissuelinkblocker inwardissuelinkdependent",
	roleRelated:        "related relatedto relatesto inwardissuelinkrelates outwardissuelinkrelates",
	roleDuplicateOf:    "duplicateof",
	roleCreated:        "created createdat createdon createddate datecreated creationdate",
	roleUpdated:        "updated updatedat updatedon updateddate lastupdated modified lastmodified",
	roleClosed:         "resolved resolvedat closed closedat closedon closeddate completed completedat",
	roleCanceled:       "canceled cancelled",
	roleArchived:       "archived",
	roleScheduled:      "scheduledon scheduled",
	roleDeadline:       "duedate due dueon deadline deadlineon",
}

// column describes one column of a CSV file.
type column struct {
	header string
	// key is the header in the form of a metadata key.
	key  string
	role columnRole
	// rank is the index of the header in roleHeaders.
	rank int
	// isTypedLink marks a related link of a specific type, which is also stored as metadata.
	isTypedLink bool
}

func (role columnRole) isMultiValued() bool {
	return role <= roleIgnored || role == roleLabels || role == roleComment || roleParent <= role && role <= roleDuplicateOf
}

// classifyColumns identifies the format and the columns of a header row.
func classifyColumns(headers []string) (format Format, columns []column) {
	names := make([]string, len(headers))
	for i, header := range headers {
		if names[i] = foldName(header); strings.TrimSpace(header) == "#" {
			names[i] = "number"
		}
	}
	hasColumn := func(candidates ...string) bool {
		return slices.ContainsFunc(candidates, func(name string) bool { return slices.Contains(names, name) })
	}
	switch format = Sheet; {
	case hasColumn("issuekey", "workitemkey"):
		format = Jira
	case hasColumn("id") && hasColumn("team") && hasColumn("cyclenumber", "parentissue", "canceled"):
		format = Linear
	}
	var best [roleCount]*column
	columns = make([]column, len(headers))
	for i, name := range names {
		c := &columns[i]
		*c = classifyColumn(format, headers[i], name, i)
		if previous := best[c.role]; c.role.isMultiValued() {
			continue
		} else if previous != nil && previous.rank <= c.rank {
			c.role = roleOther
		} else if best[c.role] = c; previous != nil {
			previous.role = roleOther
		}
	}
	return format, columns
}

func classifyColumn(format Format, header, name string, index int) column {
	header = strings.TrimSpace(header)
	c := column{header: header, key: strings.Join(splitWords(strings.TrimPrefix(foldID(header), "custom field ")), "_")}
	if c.key == "" {
		c.key = "column_" + strconv.Itoa(index+1)
	}
	switch {
	case format == Jira && (name == "issueid" || name == "workitemid"):
		c.role = roleInternalID
	case format == Jira && name == "parentsummary":
		c.role = roleIgnored
	default:
		for role, list := range roleHeaders {
			if rank := slices.Index(strings.Fields(list), name); rank >= 0 {
				c.role, c.rank = columnRole(role), rank
			}
		}
	}
	if c.role == roleOther && (strings.HasPrefix(name, "inwardissuelink") || strings.HasPrefix(name, "outwardissuelink")) {
		c.role, c.isTypedLink = roleRelated, true
	}
	return c
}

// scoreHeader returns the number of recognized columns in a row, and whether one is a title.
func scoreHeader(row []string) (score int, hasTitle bool) {
	_, columns := classifyColumns(row)
	for _, c := range columns {
		if hasTitle = hasTitle || c.role == roleTitle; c.role != roleOther {
			score++
		}
	}
	return score, hasTitle
}
