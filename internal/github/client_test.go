package github

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/storage"
)

// stubTransport answers each request in memory.
type stubTransport func(*http.Request) (status int, header http.Header, body string)

func (s stubTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	status, header, body := s(r)
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func newStubClient(t *testing.T, transport stubTransport) *client {
	t.Helper()
	c, err := newClient(t.Context(), &storage.Session{Env: storage.Env{"GH_TOKEN=dummy"}}, Config{"o/r", defaultAPIURL})
	if err != nil {
		t.Fatal(err)
	}
	c.http.Transport, c.warnf, c.repositoryID = transport, t.Logf, 7
	return c
}

func TestTokenGoesOnlyToItsOwnServer(t *testing.T) {
	t.Setenv("PATH", t.TempDir()) // There is no gh.
	const enterpriseURL = "https://git.example.com/api/v3"
	for _, c := range []struct{ apiURL, variable, expected string }{
		{defaultAPIURL, "GH_ENTERPRISE_TOKEN=dummy", "$GH_TOKEN"},
		{"https://api.team.ghe.com", "A=", "$GH_TOKEN"},
		{enterpriseURL, "GH_ENTERPRISE_TOKEN=dummy", "$GH_ENTERPRISE_TOKEN"},
		{enterpriseURL, "GITHUB_API_URL=" + enterpriseURL, "$GH_TOKEN"},
		{enterpriseURL, "GITHUB_API_URL=" + defaultAPIURL, "no token for git.example.com; set GH_ENTERPRISE_TOKEN"},
	} {
		_, source, err := findToken(t.Context(), storage.Env{"GH_TOKEN=dummy", c.variable}, Config{"o/r", c.apiURL})
		if actual := fmt.Sprint(source, err); !strings.Contains(actual, c.expected) {
			t.Errorf("%s with %s: actual %s, expected %s", c.apiURL, c.variable, actual, c.expected)
		}
	}
}

func TestRedirectIsFollowedOnlyWithinTheRepository(t *testing.T) {
	for location, isFollowed := range map[string]bool{
		defaultAPIURL + "/repositories/7/issues/1/comments":      true,
		defaultAPIURL + "/repositories/70/issues/1/comments":     false,
		defaultAPIURL + "/repos/o/r2/issues/1/comments":          false,
		"https://other.example/repositories/7/issues/1/comments": false,
	} {
		var requests []string
		c := newStubClient(t, func(r *http.Request) (int, http.Header, string) {
			body, _ := io.ReadAll(r.Body)
			if requests = append(requests, r.Method+" "+r.URL.String()+" "+string(body)); len(requests) == 1 {
				return http.StatusTemporaryRedirect, http.Header{"Location": {location}}, ""
			}
			return http.StatusCreated, nil, "{}"
		})
		_, err := callAPI[remoteComment](t.Context(), c, http.MethodPost, "/issues/1/comments", issuePatch{Body: new("text")})
		if isFollowed && (err != nil || requests[1] != "POST "+location+` {"body":"text"}`) || !isFollowed && (!isGone(err) || len(requests) != 1) {
			t.Errorf("%s: error %v after %q", location, err, requests)
		}
	}
}

func TestOnlyAPermanentFailureIsRecordedAsARejection(t *testing.T) {
	for _, c := range []struct {
		status   int
		header   http.Header
		message  string
		expected string
	}{
		{http.StatusNotFound, http.Header{"X-Oauth-Scopes": {"gist, repo:status"}}, "Not Found", "github_forbidden"},
		{http.StatusNotFound, http.Header{"X-Oauth-Scopes": {""}}, "Not Found", "github_forbidden"},
		{http.StatusNotFound, http.Header{"X-Oauth-Scopes": {"gist, repo"}}, "Not Found", "rejection"},
		{http.StatusUnprocessableEntity, nil, "was submitted too quickly", "github_rate_limited"},
		{http.StatusUnprocessableEntity, nil, "Validation Failed", "rejection"},
		{http.StatusForbidden, nil, "Unable to create comment because issue is locked.", "rejection"},
		{http.StatusForbidden, nil, "Commenting is disabled on issues with more than 2500 comments", "rejection"},
		{http.StatusForbidden, nil, "Resource not accessible by integration", "github_forbidden"},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := newStubClient(t, func(*http.Request) (int, http.Header, string) {
				return c.status, c.header, fmt.Sprintf(`{"message": %q}`, c.message)
			})
			_, err := client.sendRequest(t.Context(), request{method: http.MethodPost, path: "/issues/1/comments"})
			actual := failure.Of(err).Code
			if asRejection(err) != nil {
				actual = "rejection"
			}
			if actual != c.expected {
				t.Errorf("%+v: actual %s", c, actual)
			}
		})
	}
}

func TestRequestScheduleFollowsSecondaryRateLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, status := time.Now(), http.StatusTooManyRequests
		var offsets []time.Duration
		transport := func(*http.Request) (int, http.Header, string) {
			offsets = append(offsets, time.Since(start))
			return status, nil, ""
		}
		_, err := newStubClient(t, transport).sendRequest(t.Context(), request{method: http.MethodGet})
		if actual := fmt.Sprint(offsets); err == nil || actual != "[0s 1m0s 3m0s]" {
			t.Errorf("error %v after attempts at %s", err, actual)
		}
		start, status, offsets = time.Now(), http.StatusCreated, nil
		c := newStubClient(t, transport)
		for range 81 {
			_, _ = c.sendRequest(t.Context(), request{method: http.MethodPost, path: "/issues"})
		}
		if offsets[unthrottledWriteCount-1] != 0 || offsets[80] <= time.Minute {
			t.Errorf("writes at %v, expected at most 80 in a minute", offsets)
		}
	})
}

func TestPrivateMemberIsTrustedWithoutARequestForEachStranger(t *testing.T) {
	c := newStubClient(t, func(r *http.Request) (int, http.Header, string) {
		if strings.HasSuffix(r.URL.Path, "/collaborators") {
			return http.StatusOK, nil, `[{"login": "private"}]`
		}
		return http.StatusOK, nil, `{"permission": "write"}`
	})
	for _, login := range []string{"stranger-1", "private", "stranger-2"} {
		if isTrusted, err := c.isTrusted(t.Context(), remotePost{User: remoteUser{Login: login}, Association: "NONE"}); err != nil || isTrusted != (login == "private") {
			t.Errorf("%s: isTrusted %t, error %v", login, isTrusted, err)
		}
	}
	if c.requestCount != 2 {
		t.Errorf("%d requests, expected 2", c.requestCount)
	}
}

func TestArchivedRepositoryIsReadOnly(t *testing.T) {
	c := newStubClient(t, func(*http.Request) (int, http.Header, string) {
		return http.StatusOK, nil, `{"full_name": "o/r", "archived": true, "permissions": {"push": true}}`
	})
	if repo, err := c.getRepository(t.Context()); err != nil || c.canWrite(repo) {
		t.Errorf("error %v, or the repository counts as writable", err)
	}
}

func TestCommentListKeepsThePagesBeforeItsLimit(t *testing.T) {
	c := newStubClient(t, func(r *http.Request) (int, http.Header, string) {
		if r.URL.Query().Has("page") {
			return http.StatusUnprocessableEntity, nil, ""
		}
		return http.StatusOK, http.Header{"Link": {`</?page=2>; rel="next"`}}, `[{"id": 1}]`
	})
	if comments, _, err := listUpdated[remoteComment](t.Context(), c, commentsPath, "", listCursor{}, func(int) {}); err != nil || len(comments) != 1 {
		t.Errorf("error %v with %d comments, expected 1", err, len(comments))
	}
}
