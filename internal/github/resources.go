package github

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/sanitize"
)

type remoteRepository struct {
	ID            int64  `json:"id"`
	FullName      string `json:"full_name"`
	HTMLURL       string `json:"html_url"`
	DefaultBranch string `json:"default_branch"`
	IsArchived    bool   `json:"archived"`
	HasIssues     *bool  `json:"has_issues"`
	Permissions   *struct {
		Push bool `json:"push"`
	} `json:"permissions"`
}

// getKey identifies the repository on the board. It survives a rename.
func (r remoteRepository) getKey() string {
	u, _ := url.Parse(r.HTMLURL)
	return fmt.Sprintf("%s/%d", cmp.Or(u, &url.URL{}).Hostname(), r.ID)
}

// remoteUser is zero for a deleted account.
type remoteUser struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

func (u remoteUser) getName() string { return cmp.Or(u.Login, "ghost") }

type remoteLabel struct {
	Name string `json:"name"`
}

// remotePost has the fields that an issue and a comment share.
type remotePost struct {
	ID          int64      `json:"id"`
	Body        string     `json:"body"`
	User        remoteUser `json:"user"`
	Association string     `json:"author_association"`
	CreatedAt   time.Time  `json:"created_at"`
	UpdatedAt   time.Time  `json:"updated_at"`
}

func (p remotePost) getPost() remotePost { return p }

type remoteIssue struct {
	remotePost
	Number        int            `json:"number"`
	HTMLURL       string         `json:"html_url"`
	RepositoryURL string         `json:"repository_url"`
	Title         string         `json:"title"`
	State         string         `json:"state"`
	StateReason   string         `json:"state_reason"`
	ClosedAt      time.Time      `json:"closed_at"`
	ClosedBy      remoteUser     `json:"closed_by"`
	Labels        []remoteLabel  `json:"labels"`
	Assignees     []remoteUser   `json:"assignees"`
	CommentCount  int            `json:"comments"`
	PullRequest   jsontext.Value `json:"pull_request"`
	ParentURL     string         `json:"parent_issue_url"`
	// SubIssues and Dependencies are absent on a server without these features.
	SubIssues    *struct{} `json:"sub_issues_summary"`
	Dependencies *struct {
		BlockerCount int `json:"total_blocked_by"`
	} `json:"issue_dependencies_summary"`
}

func (r *remoteIssue) isPullRequest() bool { return r.PullRequest.Kind() == '{' }

// getParentNumber returns 0 if there is no parent, or if it is in another repository.
func (r *remoteIssue) getParentNumber() int {
	number, _ := strconv.Atoi(strings.TrimPrefix(r.ParentURL, r.RepositoryURL+"/issues/"))
	return number
}

type remoteComment struct {
	remotePost
	IssueURL string `json:"issue_url"`
}

func (c remoteComment) getIssueNumber() int {
	number, _ := strconv.Atoi(path.Base(c.IssueURL))
	return number
}

func formatIssuePath(number int) string { return "/issues/" + strconv.Itoa(number) }

const commentsPath = "/issues/comments"

func formatCommentPath(id int64) string { return commentsPath + "/" + strconv.FormatInt(id, 10) }

func (c *client) getRepository(ctx context.Context) (remoteRepository, error) {
	repo, err := callAPI[remoteRepository](ctx, c, http.MethodGet, "", nil)
	if response, ok := errors.AsType[*statusError](err); ok && response.status == http.StatusMovedPermanently {
		repo.FullName = "NEW_OWNER/NEW_NAME"
		if location := response.header.Get("Location"); strings.HasPrefix(location, c.APIURL+"/") {
			moved, _ := callAPI[remoteRepository](ctx, c, http.MethodGet, location, nil) // The error below has a placeholder.
			repo.FullName = cmp.Or(moved.FullName, repo.FullName)
		}
		err = nil
	}
	switch {
	case hasStatus(err, http.StatusNotFound):
		return repo, failure.NotFound.New("%s has no repository %s that the token from %s can read; check the name, and give the token the repo scope or access to this repository",
			c.APIURL, c.Repository, c.tokenSource).WithCode("github_repository_not_found")
	case err != nil:
		return repo, err
	case !strings.EqualFold(repo.FullName, c.Repository):
		remedy := "kata github link " + sanitize.Quote(repo.FullName)
		if c.APIURL != defaultAPIURL {
			remedy += " --api-url " + sanitize.Quote(c.APIURL)
		}
		return repo, failure.Conflict.New("%s was renamed or transferred; if this is still your repository, run %s", c.Repository, remedy).WithCode("github_repository_moved")
	case repo.HasIssues != nil && !*repo.HasIssues:
		return repo, failure.Unavailable.New("%s has issues turned off; turn them on in its settings", c.Repository).WithCode("github_issues_disabled")
	}
	c.repositoryID = repo.ID
	return repo, nil
}

// canWrite assumes access for an app's installation token, such as that of Actions, since permissions describes only users.
func (c *client) canWrite(repo remoteRepository) bool {
	return !repo.IsArchived && (repo.Permissions == nil || repo.Permissions.Push || strings.HasPrefix(c.token, "ghs_"))
}

// hasWriteAccess asks for a user's permission. A token that may not ask trusts nobody.
func (c *client) hasWriteAccess(ctx context.Context, login string) (bool, error) {
	if hasAccess, cached := c.permissions[login]; cached || login == "" {
		return hasAccess, nil
	}
	result, err := callAPI[struct {
		Permission string `json:"permission"`
		Role       string `json:"role_name"`
	}](ctx, c, http.MethodGet, "/collaborators/"+url.PathEscape(login)+"/permission", nil)
	if err != nil && !hasStatus(err, http.StatusNotFound) && (failure.Of(err).Code != "github_forbidden" || c.isWriter) {
		return false, err
	}
	roles := []string{"admin", "maintain", "write"}
	c.permissions[login] = slices.Contains(roles, result.Permission) || slices.Contains(roles, result.Role)
	return c.permissions[login], nil
}

// isTrusted reports whether a post's author has write access. The association of an organization's private member can be
// NONE, like a stranger's, so the list of collaborators separates the two without a request for each stranger.
func (c *client) isTrusted(ctx context.Context, post remotePost) (bool, error) {
	if post.Association == "NONE" || strings.HasPrefix(post.Association, "FIRST_TIME") {
		if isListed, err := c.isCollaborator(ctx, post.User.Login); err != nil || !isListed {
			return false, err
		}
	}
	if post.Association == "OWNER" {
		return true, nil
	}
	return c.hasWriteAccess(ctx, post.User.Login)
}

// isCollaborator is false for everyone if the token may not list collaborators.
func (c *client) isCollaborator(ctx context.Context, login string) (bool, error) {
	if c.collaborators == nil {
		var users []remoteUser
		err := listPages(ctx, c, "/collaborators", "permission=push", "", func(page []remoteUser, _ http.Header) bool {
			users = append(users, page...)
			return true
		})
		if err != nil && !hasStatus(err, http.StatusNotFound) && failure.Of(err).Code != "github_forbidden" {
			return false, err
		}
		c.collaborators = map[string]bool{}
		for _, user := range users {
			c.collaborators[user.Login] = true
		}
	}
	return c.collaborators[login], nil
}

// isBridgeAuthor reports whether a bridge can have made a post, so that its marker is believed.
func (c *client) isBridgeAuthor(ctx context.Context, post remotePost) (bool, error) {
	if post.User.Type == "Bot" || post.Association == "OWNER" {
		return true, nil
	}
	return c.hasWriteAccess(ctx, post.User.Login)
}

func (c *client) isAssignable(ctx context.Context, login string) (bool, error) {
	if assignable, cached := c.assignable[login]; cached || strings.ContainsFunc(login, func(r rune) bool { return !isLoginRune(r) }) {
		return assignable, nil
	}
	_, err := c.sendRequest(ctx, request{method: http.MethodGet, path: "/assignees/" + login})
	if err != nil && !hasStatus(err, http.StatusNotFound) {
		return false, err
	}
	c.assignable[login] = err == nil
	return err == nil, nil
}

func isLoginRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || r == '_'
}

// listCursor is the position in a list that is ordered by update time, newest first.
type listCursor struct {
	ETag string `json:"etag"`
	// Since is a time before which every update has been seen.
	Since time.Time `json:"since"`
}

// replicationLag is how long an update may take to appear in a list.
const replicationLag = 5 * time.Second

// listUpdated returns the items that changed after cursor, by id, and the next cursor.
//
// It omits the since parameter, so that the URL and its ETag stay valid while nothing changes. An item that is updated
// during the listing moves to the front, so it can cause a repeat, and never an omission.
func listUpdated[T interface{ getPost() remotePost }](ctx context.Context, c *client, path, query string, cursor listCursor, onPage func(count int)) ([]T, listCursor, error) {
	var items []T
	var newest, serverTime time.Time
	next := cursor
	err := listPages(ctx, c, path, query+"sort=updated&direction=desc", cursor.ETag, func(page []T, header http.Header) bool {
		if serverTime.IsZero() {
			serverTime, next.ETag = getServerTime(header), header.Get("ETag")
		}
		for _, item := range page {
			updated := item.getPost().UpdatedAt
			if updated.After(newest) {
				newest = updated
			}
			if !updated.Before(cursor.Since) {
				items = append(items, item)
			}
		}
		onPage(len(items))
		return len(page) > 0 && !page[len(page)-1].getPost().UpdatedAt.Before(cursor.Since)
	})
	if hasStatus(err, http.StatusNotModified) {
		return nil, cursor, nil
	}
	if path == commentsPath && len(items) > 0 && hasStatus(err, http.StatusUnprocessableEntity) {
		err = nil // GitHub limits this list's page count. listMissingComments reads the older comments.
	}
	next.Since = slices.MinFunc([]time.Time{newest.Add(time.Second), serverTime.Add(-replicationLag)}, time.Time.Compare).Truncate(time.Second)
	slices.SortStableFunc(items, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.getPost().ID, b.getPost().ID), b.getPost().UpdatedAt.Compare(a.getPost().UpdatedAt))
	})
	return slices.CompactFunc(items, func(a, b T) bool { return a.getPost().ID == b.getPost().ID }), next, err
}
