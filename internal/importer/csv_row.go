package importer

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/exporter"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// rowValues holds a row's non-empty cells by role.
type rowValues struct {
	cells [roleCount][]string
	// isPresent marks the roles that the row has a cell for, empty or not.
	isPresent [roleCount]bool
	times     [roleCount]events.Time
	// others holds the cells that become metadata, by column key.
	others map[string][]string
}

func (v *rowValues) getCell(role columnRole) string { return cmp.Or(v.cells[role]...) }

func (t *csvTable) groupCells(row csvRow) (*rowValues, error) {
	v := &rowValues{others: map[string][]string{}}
	for i, cell := range row.cells {
		cell = exporter.UnescapeCell(strings.TrimSpace(cell))
		if i >= len(t.columns) {
			if cell != "" {
				return nil, row.newError("the row has %d cells and the header has %d; quote each cell that contains the separator", len(row.cells), len(t.columns))
			}
			continue
		}
		c := t.columns[i]
		if v.isPresent[c.role] = true; cell != "" {
			v.cells[c.role] = append(v.cells[c.role], cell)
		}
		if c.role == roleOther || c.role == roleReason || c.role == roleInternalID || c.role == roleArchived || c.isTypedLink {
			if v.others[c.key] = slices.Clip(v.others[c.key]); cell != "" {
				v.others[c.key] = append(v.others[c.key], cell)
			}
		}
		if c.role < roleCreated {
			continue
		}
		var err error
		if isSet, isBoolean := parseCheckbox(cell); isBoolean && roleClosed <= c.role && c.role <= roleArchived {
			v.cells[c.role] = v.cells[c.role][:0]
			if isSet {
				v.cells[c.role] = []string{cell}
			}
		} else if v.times[c.role], err = parseCellTime(cell, t.dateOrder); err != nil {
			return nil, row.newError("%s: %w", c.header, err)
		} else if v.times[c.role] == 0 {
			v.cells[c.role] = nil
		}
	}
	return v, nil
}

// parseCheckbox reads a cell of a column such as Done.
func parseCheckbox(cell string) (isSet, isBoolean bool) {
	switch strings.ToLower(cell) {
	case "true", "yes", "y", "x", "1", "done", "✓", "✔", "✅", "wahr", "vrai":
		return true, true
	case "false", "no", "n", "0", "falsch", "faux":
		return false, true
	}
	return false, false
}

func (t *csvTable) addRow(row csvRow) error {
	v, err := t.groupCells(row)
	if err != nil {
		return err
	}
	r := &Record{
		Location: row.Location, ID: t.normalizeID(v.getCell(roleID)), InternalID: t.normalizeID(v.getCell(roleInternalID)),
		Title: v.getCell(roleTitle), Body: v.getCell(roleBody),
		Author: v.getCell(roleAuthor), Owner: strings.TrimPrefix(v.getCell(roleOwner), "@"),
		Created: v.times[roleCreated], Updated: v.times[roleUpdated], Omits: t.getOmittedFields(v),
	}
	isTotal := slices.Contains([]string{"total", "totals", "grandtotal", "sum"}, foldName(r.Title))
	if t.Format == Sheet && (r.Title == "" || r.ID == "" && isTotal) || t.Format != Sheet && (r.ID == "" || r.Title == "" && !strings.Contains(r.ID, "-")) {
		t.warnOmitted("row", r, "skipped a row that is not an issue: it lacks a title or a key, or is a total")
		return nil
	}
	t.setID(r, v)
	for key, values := range v.others {
		value := toTextValue(cmp.Or(values...))
		if len(values) > 1 {
			value = toListValue(values)
		}
		r.setMetadata(string(t.Format)+"."+key, value)
	}
	for _, cell := range v.cells[roleLabels] {
		r.Labels = append(r.Labels, splitList(cell)...)
	}
	r.setPriority(scalar(v.getCell(rolePriority)), string(t.Format)+".priority", &t.diagnostics)
	for role, key := range map[columnRole]string{roleScheduled: issue.ScheduledKey, roleDeadline: issue.DeadlineKey} {
		if v.isPresent[role] {
			r.setMetadata(key, toDateValue(v.times[role]))
		}
	}
	t.setStatus(r, v)
	t.setLinks(r, v)
	t.setComments(r, v)
	t.Records = append(t.Records, r)
	return t.setOwnMetadata(r, v.getCell(roleMetadata))
}

// normalizeID undoes what a spreadsheet does to a numeric id.
func (t *csvTable) normalizeID(id string) string {
	id = strings.TrimSuffix(strings.TrimPrefix(norm.NFKC.String(id), "#"), ".0")
	if t.Format != Jira || strings.Contains(id, "-") {
		return id
	}
	// Jira's internal ids are integers. In other files, 1.200 can be an id of its own.
	if number, err := strconv.ParseFloat(id, 64); err == nil && strings.ContainsAny(id, "eE") {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return foldName(id)
}

func (t *csvTable) getOmittedFields(v *rowValues) Fields {
	omits := FieldMetadata
	for field, isPresent := range map[Fields]bool{
		FieldBody: v.isPresent[roleBody], FieldOwner: v.isPresent[roleOwner], FieldLabels: v.isPresent[roleLabels], FieldPriority: v.isPresent[rolePriority],
		FieldStatus: v.isPresent[roleStatus] || v.isPresent[roleDone] || v.isPresent[roleClosed], FieldCloseMessage: v.isPresent[roleCloseMessage],
		FieldReason: v.isPresent[roleReason] || v.isPresent[roleStatus] && t.Format != Jira, FieldParent: v.isPresent[roleParent], FieldRelated: v.isPresent[roleRelated],
		// Only Jira lists a link on both issues. In other files a Blocks cell of a missing row may hold it.
		FieldBlockers: v.isPresent[roleBlockedBy] && (t.Format == Jira || !v.isPresent[roleBlocks]),
	} {
		if !isPresent {
			omits |= field
		}
	}
	return omits
}

// setID identifies a row of kata's own CSV by its uid, and a row without an id by its title.
func (t *csvTable) setID(r *Record, v *rowValues) {
	t.titleCounts[foldID(r.Title)]++
	if uid, ok := events.ParseUID(v.getCell(roleUID)); ok {
		_, shortID := storage.SplitRef(r.ID)
		r.UID, r.InternalID, r.ID = uid, r.ID, cmp.Or(shortID, uid.Short())
	} else {
		r.setMetadata(string(t.Format)+".uid", toTextValue(v.getCell(roleUID)))
	}
	if r.ID == "" {
		r.ID, r.IsAnonymous = "row-"+issue.Fingerprint(foldID(r.Title), strconv.Itoa(t.titleCounts[foldID(r.Title)]))[:12], true
	}
}

func (t *csvTable) setStatus(r *Record, v *rowValues) {
	if r.Omits&FieldStatus != 0 {
		return
	}
	status := v.getCell(roleStatus)
	class := classifyStatus(status)
	isChecked, _ := parseCheckbox(v.getCell(roleDone))
	hasResolution := v.getCell(roleReason) != "" && foldName(v.getCell(roleReason)) != "unresolved"
	switch category := classifyStatus(v.getCell(roleStatusCategory)); {
	case v.getCell(roleStatusCategory) != "" && category != statusUnknown && (class == statusUnknown || category == statusClosed):
		class = category
	case (class == statusUnknown || status == "") && (isChecked || hasResolution || v.getCell(roleClosed) != "" || v.getCell(roleCanceled) != ""):
		class = statusClosed
	case class == statusUnknown && !t.seenStatuses[foldID(status)]:
		t.seenStatuses[foldID(status)] = true
		t.warnAbout(r, "the status %q is not known, so every issue that has it is open; it is kept as the metadata %s.status", status, t.Format)
	}
	if class != statusClosed && v.getCell(roleArchived) != "" {
		class = statusDeferred
	}
	if r.setStatus(t.Format, status, class); r.Closed == nil {
		return
	}
	var implied events.Reason
	switch {
	case v.getCell(roleDuplicateOf) != "":
		implied = events.Duplicate
	case v.getCell(roleCanceled) != "" && v.getCell(roleClosed) == "":
		implied = events.WontFix
	case v.getCell(roleReason) == string(events.AuditNoChange):
		implied = events.AuditNoChange
	}
	r.Closed.Reason = cmp.Or(parseCloseReason(v.getCell(roleReason)), implied, r.Closed.Reason)
	if parseCloseReason(status) == events.Duplicate {
		r.Closed.Reason = events.Duplicate
	}
	r.Closed.At, r.Closed.Message = cmp.Or(v.times[roleClosed], v.times[roleCanceled]), v.getCell(roleCloseMessage)
}

func (t *csvTable) setLinks(r *Record, v *rowValues) {
	for i, kind := range [...]LinkType{Parent, BlockedBy, Blocks, Related, Related} {
		for _, cell := range v.cells[roleParent+columnRole(i)] {
			targets := []string{cell}
			if kind != Parent {
				targets = splitList(cell)
			}
			for _, target := range targets {
				r.Links = append(r.Links, Link{Type: kind, To: t.normalizeID(target)})
			}
		}
	}
	// Jira gives one parent both by key and by internal id.
	if t.Format == Jira && len(v.cells[roleParent]) > 1 {
		parent := slices.MaxFunc(r.Links[:len(v.cells[roleParent])], func(a, b Link) int { return strings.Count(a.To, "-") - strings.Count(b.To, "-") })
		r.Links = slices.Replace(r.Links, 0, len(v.cells[roleParent]), parent)
	}
}

// setComments adds a comment for each cell. Jira writes one as TIME;AUTHOR;TEXT.
func (t *csvTable) setComments(r *Record, v *rowValues) {
	for _, cell := range v.cells[roleComment] {
		comment := Comment{Body: cell}
		if parts := strings.SplitN(cell, ";", 3); t.Format == Jira && len(parts) == 3 {
			if at, err := parseCellTime(parts[0], t.dateOrder); err == nil {
				comment = Comment{Attribution: Attribution{cmp.Or(t.names[parts[1]], parts[1]), at}, Body: parts[2]}
			}
		}
		r.Comments = append(r.Comments, comment)
	}
}

// setOwnMetadata reads the metadata column of kata's own CSV, which is a JSON object.
func (t *csvTable) setOwnMetadata(r *Record, cell string) error {
	if r.UID == "" {
		r.setMetadata(string(t.Format)+".metadata", toTextValue(cell))
		return nil
	}
	values, err := decodeJSON[map[string]jsontext.Value](object{Location: r.Location}, []byte(cmp.Or(cell, "{}")))
	delete(r.Metadata, "csv.closed_reason")
	for key, value := range values {
		r.setMetadata(key, toValue(value))
	}
	return err
}

// splitList splits a cell at commas, semicolons and line endings.
func splitList(cell string) (items []string) {
	for item := range strings.FieldsFuncSeq(cell, func(c rune) bool { return c == ',' || c == ';' || c == '\n' }) {
		if item = strings.TrimSpace(item); item != "" && item != "-" {
			items = append(items, item)
		}
	}
	return items
}
