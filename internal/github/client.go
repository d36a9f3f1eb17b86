package github

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
)

const (
	requestTimeout = time.Minute
	// maxRateLimitWait is the longest that a request waits for a rate limit before it fails.
	maxRateLimitWait = 2 * time.Minute
	maxAttempts      = 4
	maxResponseSize  = 64 << 20
	// unthrottledWriteCount writes are sent at once, and later ones a second apart, to stay within GitHub's 80 a minute.
	unthrottledWriteCount = 20
)

// client sends requests for one repository, one at a time. It is on net/http, since linking
// go-github adds 8% to the instructions that every kata command needs to start.
type client struct {
	Config
	token, tokenSource string
	http               http.Client
	warnf              func(format string, args ...any)
	requestCount       int
	writeCount         int
	// repositoryID is 0 until getRepository has succeeded.
	repositoryID int64
	// isWriter means that this run may change the repository.
	isWriter bool
	// permissions and assignable cache lookups by login.
	permissions, assignable map[string]bool
	// collaborators is nil until it is listed.
	collaborators map[string]bool
}

func newClient(ctx context.Context, session *storage.Session, config Config) (_ *client, err error) {
	c := &client{Config: config, warnf: session.Warnf, permissions: map[string]bool{}, assignable: map[string]bool{}}
	// net/http would follow a redirect to another repository, and turn a POST into a GET.
	c.http = http.Client{Timeout: requestTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	c.token, c.tokenSource, err = findToken(ctx, session.Env, config)
	return c, err
}

// request is one call of the API.
type request struct {
	method string
	// path is relative to the repository's URL, unless it is an absolute URL on the configured server.
	path string
	etag string
	// body is encoded as JSON, and result is decoded from it. Each may be nil.
	body, result any
}

// statusError is a response that reports a failure.
type statusError struct {
	status  int
	message string
	header  http.Header
}

func (e *statusError) Error() string { return fmt.Sprintf("HTTP %d: %s", e.status, e.message) }

func hasStatus(err error, statuses ...int) bool {
	response, ok := errors.AsType[*statusError](err)
	return ok && slices.Contains(statuses, response.status)
}

// isGone reports whether an issue or a comment was deleted, transferred or put out of the token's reach.
func isGone(err error) bool {
	return hasStatus(err, http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusNotFound, http.StatusGone)
}

// sendRequest waits out rate limits. It repeats only a read after a failure, since a failed write may have been applied.
func (c *client) sendRequest(ctx context.Context, r request) (http.Header, error) {
	var delay time.Duration
	if r.method != http.MethodGet {
		// Enterprise Server has no rate limits by default.
		if c.writeCount++; c.writeCount > unthrottledWriteCount && c.isCloud() {
			delay = time.Second
		}
	}
	for attempt := 1; ; attempt++ {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		header, err := c.sendOnce(ctx, r)
		if err == nil || ctx.Err() != nil {
			return header, cmp.Or(ctx.Err(), err)
		}
		response, hasResponse := errors.AsType[*statusError](err)
		var isLimited bool
		delay, isLimited = response.getRateLimitDelay(attempt)
		switch {
		case hasResponse && c.isRedirectWithinRepository(response) && attempt < maxAttempts:
			r.path, delay = response.header.Get("Location"), 0
		case isLimited && (delay > maxRateLimitWait || attempt == maxAttempts):
			return nil, failure.Unavailable.New("GitHub's rate limit is exhausted (%w); run kata github sync after %s, and it resumes where it stopped",
				response, time.Now().Add(delay).Format(time.TimeOnly)).WithCode("github_rate_limited")
		case isLimited:
			c.warnf("waiting %s for GitHub's rate limit", delay.Round(time.Second))
		case hasResponse && response.status < http.StatusInternalServerError:
			return header, c.explainStatus(r, response)
		case r.method != http.MethodGet || attempt == maxAttempts:
			return nil, failure.Unavailable.New("the request to %s failed: %w. Nothing is lost; run the command again", c.APIURL, err).WithCode("github_unavailable")
		default:
			delay = time.Duration(attempt*attempt) * 100 * time.Millisecond
		}
	}
}

// isRedirectWithinRepository is true after a rename of the repository, and false for a transferred issue or another host.
func (c *client) isRedirectWithinRepository(e *statusError) bool {
	location := e.header.Get("Location")
	return hasStatus(e, http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect, http.StatusPermanentRedirect) &&
		(strings.HasPrefix(location, c.APIURL+"/repos/"+c.Repository+"/") || strings.HasPrefix(location, fmt.Sprintf("%s/repositories/%d/", c.APIURL, c.repositoryID)))
}

func (c *client) sendOnce(ctx context.Context, r request) (http.Header, error) {
	var body io.Reader
	if r.body != nil {
		data, err := json.Marshal(r.body)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(data)
	}
	address := r.path
	if !strings.HasPrefix(address, c.APIURL+"/") {
		address = c.APIURL + "/repos/" + c.Repository + r.path
	}
	req, err := http.NewRequestWithContext(ctx, r.method, address, body)
	if err != nil {
		return nil, err
	}
	for name, value := range map[string]string{
		"Accept": "application/vnd.github+json", "Authorization": "Bearer " + c.token, "Content-Type": "application/json",
		"If-None-Match": r.etag, "User-Agent": "kata", "X-GitHub-Api-Version": "2022-11-28",
	} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	c.requestCount++
	response, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxResponseSize))
	switch {
	case err != nil:
		return nil, err
	case response.StatusCode >= http.StatusMultipleChoices:
		return response.Header, &statusError{response.StatusCode, c.parseErrorMessage(response, data), response.Header}
	case r.result != nil:
		if json.Unmarshal(data, r.result, jsontext.AllowInvalidUTF8(true)) != nil {
			return nil, errors.New("the response is not the JSON of GitHub's API; check the API URL")
		}
	}
	return response.Header, nil
}

func (c *client) parseErrorMessage(response *http.Response, data []byte) string {
	var parsed struct {
		Message string         `json:"message"`
		Errors  jsontext.Value `json:"errors"`
	}
	_ = json.Unmarshal(data, &parsed) // A proxy may answer in HTML.
	message := strings.TrimSpace(cmp.Or(parsed.Message, http.StatusText(response.StatusCode)) + " " + string(parsed.Errors))
	return sanitize.Cut(strings.ReplaceAll(message, c.token, "TOKEN"), 300)
}

// getRateLimitDelay follows GitHub's order: Retry-After, else the reset time, else a minute that doubles with each attempt. e may be nil.
func (e *statusError) getRateLimitDelay(attempt int) (delay time.Duration, isLimited bool) {
	if e == nil {
		return 0, false
	}
	backoff := time.Minute << (attempt - 1)
	if e.status == http.StatusUnprocessableEntity { // "Validation failed, or the endpoint has been spammed."
		return backoff, strings.Contains(e.message, "submitted too quickly")
	}
	if e.status != http.StatusForbidden && e.status != http.StatusTooManyRequests {
		return 0, false
	}
	if seconds, err := strconv.ParseUint(e.header.Get("Retry-After"), 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if reset, err := strconv.ParseInt(e.header.Get("X-RateLimit-Reset"), 10, 64); err == nil && e.header.Get("X-RateLimit-Remaining") == "0" {
		return max(time.Unix(reset, 0).Sub(getServerTime(e.header)), time.Second), true
	}
	return backoff, e.status == http.StatusTooManyRequests || strings.Contains(strings.ToLower(e.message), "rate limit")
}

// GetRetryDelay returns how long GitHub asks a client to wait after err, or 0.
func GetRetryDelay(err error) time.Duration {
	response, _ := errors.AsType[*statusError](err)
	if delay, isLimited := response.getRateLimitDelay(1); isLimited {
		return delay
	}
	return 0
}

func getServerTime(header http.Header) time.Time {
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		return date
	}
	return time.Now()
}

// lacksRepoScope reports whether a classic token's scopes, which each response lists, allow no write to a repository.
func lacksRepoScope(header http.Header) bool {
	scopes := strings.Split(strings.ReplaceAll(header.Get("X-OAuth-Scopes"), " ", ""), ",")
	return len(header.Values("X-OAuth-Scopes")) > 0 && !slices.Contains(scopes, "repo") && !slices.Contains(scopes, "public_repo")
}

func (c *client) explainStatus(r request, e *statusError) error {
	if e.status == http.StatusNotFound && r.method != http.MethodGet && lacksRepoScope(e.header) {
		// The error does not wrap e, so that it is not taken for a deleted issue.
		return failure.Unavailable.New("GitHub forbids this request on %s (%s); the token from %s needs the repo scope", c.Repository, e.Error(), c.tokenSource).WithCode("github_forbidden")
	}
	switch e.status {
	case http.StatusUnauthorized:
		return failure.Unavailable.New("GitHub rejected the token from %s (%w); it is wrong or has expired, so replace it", c.tokenSource, e).WithCode("github_bad_token")
	case http.StatusForbidden:
		needed := cmp.Or(e.header.Get("X-Accepted-GitHub-Permissions"), "the repo scope, or read and write access to issues")
		if e.header.Get("X-GitHub-SSO") != "" {
			needed = "authorization for the organization's single sign-on"
		}
		return failure.Unavailable.New("GitHub forbids this request on %s (%w); the token from %s needs %s", c.Repository, e, c.tokenSource, needed).WithCode("github_forbidden")
	default:
		path, _, _ := strings.Cut(r.path, "?")
		return failure.Unavailable.New("GitHub refused %s %s%s: %w", r.method, c.Repository, path, e).WithCode("github_refused")
	}
}

// callAPI sends a request and decodes its response.
func callAPI[T any](ctx context.Context, c *client, method, path string, body any) (result T, err error) {
	_, err = c.sendRequest(ctx, request{method: method, path: path, body: body, result: &result})
	return result, err
}

// listPages calls visit with each page until it returns false. etag applies to the first page.
// It uses only the query of each next link, so no response chooses where the token goes.
func listPages[T any](ctx context.Context, c *client, path, query, etag string, visit func([]T, http.Header) bool) error {
	for query = strings.TrimPrefix(query+"&per_page=100", "&"); query != ""; etag = "" {
		var page []T
		header, err := c.sendRequest(ctx, request{method: http.MethodGet, path: path + "?" + query, etag: etag, result: &page})
		if err != nil || !visit(page, header) || len(page) == 0 {
			return err
		}
		query = ""
		for link := range strings.SplitSeq(header.Get("Link"), ",") {
			target, relation, _ := strings.Cut(link, ";")
			if u, err := url.Parse(strings.Trim(target, " <>")); err == nil && strings.Contains(relation, `rel="next"`) {
				query = u.RawQuery
			}
		}
	}
	return nil
}

func listAll[T any](ctx context.Context, c *client, path string) (items []T, err error) {
	err = listPages(ctx, c, path, "", "", func(page []T, _ http.Header) bool {
		items = append(items, page...)
		return true
	})
	return items, err
}
