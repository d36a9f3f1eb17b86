package emulator

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// features is the state of what GitHub has and the emulator lacks. Issues are identified by number.
type features struct {
	numbers  map[int]int // by id
	parents  map[int]int
	blockers map[int][]int
	// duplicates were closed with a reason that the emulator does not know.
	duplicates map[int]bool
	comments   map[int]Object
}

func newFeatures() features {
	return features{map[int]int{}, map[int]int{}, map[int][]int{}, map[int]bool{}, map[int]Object{}}
}

// ToInt converts a JSON number.
func ToInt(value any) int {
	number, _ := value.(float64)
	return int(number)
}

var numberPattern = regexp.MustCompile(`/\d+\b`)

// applyRequest corrects each difference from GitHub that the bridge depends on, and forwards the rest.
func (r *Repository) applyRequest(login, method string, address *url.URL, body Object) response {
	f, root := r.features, "/repos/"+r.Name
	path := strings.TrimPrefix(address.Path, root)
	numbers := make([]int, 2)
	for i, digits := range numberPattern.FindAllString(path, 2) {
		numbers[i], _ = strconv.Atoi(digits[1:])
	}
	if text, _ := body["body"].(string); utf8.RuneCountInString(text) > 65536 {
		return newErrorResponse(http.StatusUnprocessableEntity, "body is too long")
	}
	route := method + " " + numberPattern.ReplaceAllString(path, "/N")
	if result, isHandled := r.applyLinkRequest(route, numbers[0], numbers[1], body); isHandled {
		return result
	}
	if name, ok := strings.CutPrefix(route, "GET /assignees/"); ok {
		if name == Owner || name == Member {
			return newResponse(http.StatusNoContent, nil)
		}
		return newErrorResponse(http.StatusNotFound, "Not Found")
	}
	switch route {
	case "GET /issues/comments": // The emulator's route is shadowed by that of one issue.
		return listComments(f.comments, address.Query())
	case "GET /repositories/N":
		return r.emulator.sendRequest(login, method, root, nil)
	case "DELETE /issues/comments/N":
		delete(f.comments, numbers[0])
	case "PATCH /issues/N":
		if current := r.emulator.sendRequest(login, http.MethodGet, address.Path, nil).getObject(); body["state"] == nil || body["state"] == current["state"] {
			body = maps.Clone(body)
			delete(body, "state_reason")
		} else {
			f.duplicates[numbers[0]] = body["state_reason"] == "duplicate"
		}
	}
	result := r.emulator.sendRequest(login, method, address.RequestURI(), body)
	if route == "GET " && result.status == http.StatusOK { // The emulator reports every permission for every user.
		result.getObject()["permissions"] = Object{"pull": true, "push": login == Owner || login == Member}
	}
	if route == "GET /check-runs/N/annotations" && result.status == http.StatusOK { // GitHub's response is the array alone.
		result.body = result.getObject()["check_annotations"]
	}
	items, _ := result.body.([]any)
	for _, item := range append(items, result.body) {
		r.observeItem(item)
	}
	return result
}

// observeItem records a comment, and completes an issue.
func (r *Repository) observeItem(item any) {
	f := r.features
	object, _ := item.(Object)
	if user, _ := object["user"].(Object); user["login"] == App {
		user["type"] = "Bot"
	}
	switch number := ToInt(object["number"]); {
	case object["issue_url"] != nil && number == 0:
		f.comments[ToInt(object["id"])] = object
	case object["repository_url"] != nil && number != 0:
		f.numbers[ToInt(object["id"])] = number
		object["sub_issues_summary"], object["parent_issue_url"] = Object{"total": 0}, nil
		object["issue_dependencies_summary"] = Object{"total_blocked_by": len(f.blockers[number])}
		if parent := f.parents[number]; parent != 0 {
			object["parent_issue_url"] = fmt.Sprint(object["repository_url"], "/issues/", parent)
		}
		if f.duplicates[number] {
			object["state_reason"] = "duplicate"
		}
	}
}

func (r *Repository) getIssue(number int) response {
	result := r.emulator.sendRequest(Owner, http.MethodGet, fmt.Sprint("/repos/", r.Name, "/issues/", number), nil)
	r.observeItem(result.body)
	return result
}

// applyLinkRequest serves sub-issues and dependencies. Like GitHub's, they leave updated_at unchanged.
func (r *Repository) applyLinkRequest(route string, number, id int, body Object) (result response, isHandled bool) {
	f := r.features
	other := f.numbers[cmp.Or(id, ToInt(body["sub_issue_id"]), ToInt(body["issue_id"]))]
	isValid := other != 0 && other != number
	switch route {
	case "GET /issues/N/dependencies/blocked_by":
		list := []any{}
		for _, blocker := range f.blockers[number] {
			list = append(list, r.getIssue(blocker).body)
		}
		return newResponse(http.StatusOK, list), true
	case "POST /issues/N/dependencies/blocked_by":
		if isValid = isValid && !slices.Contains(f.blockers[number], other); isValid {
			f.blockers[number] = append(f.blockers[number], other)
		}
	case "DELETE /issues/N/dependencies/blocked_by/N":
		f.blockers[number] = slices.DeleteFunc(f.blockers[number], func(blocker int) bool { return blocker == other })
	case "POST /issues/N/sub_issues":
		if isValid = isValid && (f.parents[other] == 0 || body["replace_parent"] == true); isValid {
			f.parents[other] = number
		}
	case "DELETE /issues/N/sub_issue":
		if isValid = f.parents[other] == number; isValid {
			delete(f.parents, other)
		}
	default:
		return result, false
	}
	if !isValid {
		return newErrorResponse(http.StatusUnprocessableEntity, "Validation Failed"), true
	}
	return r.getIssue(number), true
}

func listComments(comments map[int]Object, query url.Values) response {
	key := cmp.Or(query.Get("sort"), "created") + "_at"
	list := slices.SortedFunc(maps.Values(comments), func(a, b Object) int {
		return cmp.Or(cmp.Compare(a[key].(string), b[key].(string)), ToInt(a["id"])-ToInt(b["id"]))
	})
	if query.Get("direction") == "desc" {
		slices.Reverse(list)
	}
	page, _ := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	size, _ := strconv.Atoi(cmp.Or(query.Get("per_page"), "30"))
	result := newResponse(http.StatusOK, append([]Object{}, list[min((page-1)*size, len(list)):min(page*size, len(list))]...))
	if page*size < len(list) {
		query.Set("page", strconv.Itoa(page+1))
		result.header.Set("Link", `</?`+query.Encode()+`>; rel="next"`)
	}
	return result
}
