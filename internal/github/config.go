// Package github is the two-way bridge between a board and the issues of one GitHub repository.
//
// What the two sides last agreed on is stored on the board, in issue.github_synced events, so any clone
// can run the bridge. The repository and the token come only from the clone's git config and environment.
package github

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/storage"
)

const (
	repositoryKey = "kata.github.repository"
	apiURLKey     = "kata.github.apiUrl"
	defaultAPIURL = "https://api.github.com"
)

// Config names a repository on a GitHub server.
type Config struct {
	// Repository is OWNER/REPO.
	Repository string
	APIURL     string
}

// ParseConfig validates a repository and an API URL, which may be "" for github.com.
func ParseConfig(repository, apiURL string) (Config, error) {
	repository = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(repository), "/"), ".git")
	if apiURL == "" {
		repository = strings.TrimPrefix(strings.TrimPrefix(repository, "https://github.com/"), "git@github.com:")
	}
	if !regexp.MustCompile(`^[\w-]+/[\w.-]*\w[\w.-]*$`).MatchString(repository) {
		return Config{}, failure.Validation.New("the repository must be written OWNER/REPO, such as octocat/hello-world; for another server add --api-url")
	}
	u, err := url.Parse(cmp.Or(apiURL, defaultAPIURL))
	if err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return Config{}, failure.Validation.New("the API URL must have a host, and no credentials or query, such as https://HOST/api/v3")
	}
	u.Host = strings.ToLower(u.Host)
	isLoopback := isLoopbackURL(u)
	if u.Scheme != "https" && (u.Scheme != "http" || !isLoopback) {
		return Config{}, failure.Validation.New("the API URL %s would send the token unencrypted; use https", u)
	}
	switch u.Path = strings.TrimRight(u.Path, "/"); {
	case u.Path == "" && u.Host == "github.com":
		u.Host = "api.github.com"
	case u.Path == "" && !isLoopback && !strings.HasPrefix(u.Host, "api."):
		u.Path = "/api/v3" // GitHub Enterprise Server
	}
	return Config{Repository: repository, APIURL: u.String()}, nil
}

func isLoopbackURL(u *url.URL) bool {
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

// getHost returns the server's name as gh knows it.
func (c Config) getHost() string {
	u, _ := url.Parse(c.APIURL) // ParseConfig has validated it.
	return strings.TrimPrefix(u.Host, "api.")
}

// isCloud reports whether GitHub itself hosts the server.
func (c Config) isCloud() bool {
	return c.getHost() == "github.com" || strings.HasSuffix(c.getHost(), ".ghe.com")
}

// ReadConfig returns the repository that this clone is linked to.
func ReadConfig(b *board.Board) (Config, error) {
	store := b.Session().Store
	if store.Config(repositoryKey) == "" {
		return Config{}, failure.Usage.New("this clone is not linked to a GitHub repository; run kata github link OWNER/REPO").WithCode("github_not_linked")
	}
	return ParseConfig(store.Config(repositoryKey), store.Config(apiURLKey))
}

// Linked is the result of Link.
type Linked struct {
	Config
	// CanWrite is false if the token can only pull.
	CanWrite bool
}

// Link checks that the token can read the repository, and then stores config in the clone's git config.
func Link(ctx context.Context, b *board.Board, config Config) (Linked, error) {
	c, err := newClient(ctx, b.Session(), config)
	if err != nil {
		return Linked{}, err
	}
	repo, err := c.getRepository(ctx)
	if err != nil {
		return Linked{}, err
	}
	for _, setting := range [][2]string{{apiURLKey, config.APIURL}, {repositoryKey, repo.FullName}} {
		if _, err := b.Session().Store.Git(ctx, "config", "--local", "--replace-all", "--", setting[0], setting[1]); err != nil {
			return Linked{}, err
		}
	}
	return Linked{Config{repo.FullName, config.APIURL}, c.canWrite(repo)}, nil
}

// Unlink removes the link from the clone's git config. The board keeps its issues.
func Unlink(ctx context.Context, b *board.Board) (Config, error) {
	config, err := ReadConfig(b)
	if err != nil {
		return config, err
	}
	store := b.Session().Store
	if _, err := store.Git(ctx, "config", "--local", "--remove-section", "kata.github"); err != nil {
		return config, err
	}
	return config, store.SetNote(stateNote, "")
}

// findToken returns the token and the name of its source, in the order that gh uses.
// GH_TOKEN and GITHUB_TOKEN are for github.com, so another host gets them only in a workflow that it runs.
func findToken(ctx context.Context, env storage.Env, config Config) (token, source string, err error) {
	u, _ := url.Parse(config.APIURL) // ParseConfig has validated it.
	host := config.getHost()
	var names []string
	if !config.isCloud() {
		names = []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	}
	if config.isCloud() || isLoopbackURL(u) || strings.EqualFold(env.Get("GITHUB_API_URL"), config.APIURL) {
		names = append(names, "GH_TOKEN", "GITHUB_TOKEN")
	}
	for _, name := range names {
		if token = strings.TrimSpace(env.Get(name)); token != "" {
			return token, "$" + name, nil
		}
	}
	cmd := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", host) //nolint:gosec // the operator's host
	cmd.Env = env
	if out, err := cmd.Output(); err == nil && len(out) > 1 {
		return strings.TrimSpace(string(out)), "gh auth token", nil
	}
	return "", "", failure.Unavailable.New("there is no token for %s; set %s, or run gh auth login", host, names[max(slices.Index(names, "GH_TOKEN"), 0)]).WithCode("github_no_token")
}
