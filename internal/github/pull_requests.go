package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/sanitize"
)

// PullRequests opens and reads the pull requests of the linked repository. It is not safe for concurrent use.
type PullRequests struct {
	client *client
	// Repository is OWNER/REPO.
	Repository, DefaultBranch string
}

// PullRequest is the state of one.
type PullRequest struct {
	Number   int       `json:"number"`
	URL      string    `json:"html_url"`
	State    string    `json:"state"`
	MergedAt time.Time `json:"merged_at"`
	// MergeCommit is the commit that a merge, a squash or a rebase left on the base branch. It is valid only if IsMerged.
	MergeCommit string `json:"merge_commit_sha"`
	Head        struct {
		Commit string `json:"sha"`
	} `json:"head"`
}

// IsOpen reports whether the pull request is neither merged nor closed.
func (p PullRequest) IsOpen() bool { return p.State == "open" }

// IsMerged reports whether the pull request was merged, by any method.
func (p PullRequest) IsMerged() bool { return !p.MergedAt.IsZero() }

// ConnectPullRequests checks that the clone is linked, and that its token can push to the repository.
func ConnectPullRequests(ctx context.Context, b *board.Board) (*PullRequests, error) {
	config, err := ReadConfig(b)
	if err != nil {
		return nil, err
	}
	c, err := newClient(ctx, b.Session(), config)
	if err != nil {
		return nil, err
	}
	repo, err := c.getRepository(ctx)
	if c.isWriter = true; err == nil && !c.canWrite(repo) {
		err = failure.Unavailable.New("the token from %s cannot push to %s; give it write access to contents and pull requests", c.tokenSource, c.Repository).WithCode("github_forbidden")
	}
	return &PullRequests{client: c, Repository: c.Repository, DefaultBranch: repo.DefaultBranch}, err
}

// ListByBranch returns the pull requests whose head is a branch of the repository itself, newest first.
func (p *PullRequests) ListByBranch(ctx context.Context, branch string) ([]PullRequest, error) {
	owner, _, _ := strings.Cut(p.Repository, "/")
	return callAPI[[]PullRequest](ctx, p.client, http.MethodGet, "/pulls?state=all&per_page=100&head="+url.QueryEscape(owner+":"+branch), nil)
}

// Create opens a pull request. If it fails, the pull request may exist all the same, and ListByBranch finds it.
func (p *PullRequests) Create(ctx context.Context, branch, base, title, body string) (PullRequest, error) {
	const maxTitleLength = 200
	return callAPI[PullRequest](ctx, p.client, http.MethodPost, "/pulls",
		map[string]string{"head": branch, "base": base, "title": encodePullText(sanitize.Cut(title, maxTitleLength)), "body": encodePullText(body)})
}

// UpdateBody replaces a pull request's description.
func (p *PullRequests) UpdateBody(ctx context.Context, number int, body string) error {
	_, err := p.client.sendRequest(ctx, request{method: http.MethodPatch, path: formatPullPath(number), body: map[string]string{"body": encodePullText(body)}})
	return err
}

func formatPullPath(number int) string { return "/pulls/" + strconv.Itoa(number) }

// encodePullText disables mentions, and the keywords by which a merge would close an issue, as in "Fixes #1".
func encodePullText(text string) string {
	keyword := regexp.MustCompile(`(?i)\b(cl|f|re)((?:ose[sd]?|ix(?:e[sd])?|solve[sd]?)[\s:*_]+\S*(?:#|GH-|/issues/|/pull/)\d)`)
	return keyword.ReplaceAllString(encodeText(text, ""), "$1"+wordJoiner+"$2")
}

// FeedbackCursor has the highest id of each kind of feedback that was processed.
type FeedbackCursor struct{ CheckRun, Status, Review int64 }

// ParseFeedbackCursor reads the result of String. Other text gives the zero cursor.
func ParseFeedbackCursor(text string) (c FeedbackCursor) {
	_, _ = fmt.Sscan(text, &c.CheckRun, &c.Status, &c.Review)
	return c
}

func (c FeedbackCursor) String() string { return fmt.Sprint(c.CheckRun, c.Status, c.Review) }

// Feedback is what CI and the repository's members hold against a pull request.
type Feedback struct {
	// Texts has one element for each failed CI run and each request for changes.
	Texts []string
	// HasReview means that a person asks for changes.
	HasReview bool
	Cursor    FeedbackCursor
}

// maxFeedbackLength limits each element of Feedback.Texts.
const maxFeedbackLength = 6000

func (f *Feedback) addText(parts ...string) {
	parts = slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" })
	f.Texts = append(f.Texts, sanitize.Cut(strings.Join(parts, "\n"), maxFeedbackLength))
}

// ReadFeedback returns the feedback on a pull request's head that is newer than after.
func (p *PullRequests) ReadFeedback(ctx context.Context, pull PullRequest, after FeedbackCursor) (Feedback, error) {
	feedback := Feedback{Cursor: after}
	for _, read := range []func(context.Context, PullRequest, FeedbackCursor, *Feedback) error{p.readReviews, p.readCheckRuns, p.readStatuses} {
		if err := read(ctx, pull, after, &feedback); err != nil {
			return Feedback{}, err
		}
	}
	return feedback, nil
}

func (p *PullRequests) readReviews(ctx context.Context, pull PullRequest, after FeedbackCursor, feedback *Feedback) error {
	type review struct {
		remotePost
		State string `json:"state"`
	}
	reviews, err := listAll[review](ctx, p.client, formatPullPath(pull.Number)+"/reviews")
	for i, r := range reviews {
		isWithdrawn := slices.ContainsFunc(reviews[i+1:], func(later review) bool { return later.User == r.User && later.State == "APPROVED" })
		if r.State != "CHANGES_REQUESTED" || r.ID <= after.Review || isWithdrawn {
			continue
		}
		// Anyone can review a public pull request, and this text goes into a brief.
		if isMember, err := p.client.hasWriteAccess(ctx, r.User.Login); err != nil {
			return err
		} else if !isMember {
			continue
		}
		comments, err := listAll[struct {
			Path string `json:"path"`
			Line int    `json:"original_line"`
			Body string `json:"body"`
		}](ctx, p.client, fmt.Sprintf("%s/reviews/%d/comments", formatPullPath(pull.Number), r.ID))
		if err != nil {
			return err
		}
		parts := []string{r.User.getName() + " requests changes:", r.Body}
		for _, comment := range comments {
			parts = append(parts, formatLocation(comment.Path, comment.Line)+": "+comment.Body)
		}
		feedback.addText(parts...)
		feedback.HasReview, feedback.Cursor.Review = true, max(feedback.Cursor.Review, r.ID)
	}
	return err
}

func formatLocation(path string, line int) string {
	if line == 0 {
		return path
	}
	return path + ":" + strconv.Itoa(line)
}

// readCheckRuns reads the latest run of each check, which is GitHub's default filter.
func (p *PullRequests) readCheckRuns(ctx context.Context, pull PullRequest, after FeedbackCursor, feedback *Feedback) error {
	type checkRun struct {
		ID         int64  `json:"id"`
		Name       string `json:"name"`
		Conclusion string `json:"conclusion"`
		URL        string `json:"html_url"`
		Output     struct {
			Title   string `json:"title"`
			Summary string `json:"summary"`
			Text    string `json:"text"`
		} `json:"output"`
	}
	const pageSize = 100
	for page := 1; ; page++ {
		result, err := callAPI[struct {
			Runs []checkRun `json:"check_runs"`
		}](ctx, p.client, http.MethodGet, fmt.Sprintf("/commits/%s/check-runs?per_page=%d&page=%d", url.PathEscape(pull.Head.Commit), pageSize, page), nil)
		for _, run := range result.Runs {
			if run.Conclusion != "failure" && run.Conclusion != "timed_out" || run.ID <= after.CheckRun {
				continue
			}
			// GitHub Actions reports only through annotations.
			annotations, err := listAll[struct {
				Path    string `json:"path"`
				Line    int    `json:"start_line"`
				Message string `json:"message"`
			}](ctx, p.client, fmt.Sprintf("/check-runs/%d/annotations", run.ID))
			if err != nil {
				return err
			}
			parts := []string{fmt.Sprintf("The CI run %q ended as %s: %s", run.Name, run.Conclusion, run.URL), run.Output.Title, run.Output.Summary}
			for _, annotation := range annotations {
				parts = append(parts, formatLocation(annotation.Path, annotation.Line)+": "+annotation.Message)
			}
			feedback.addText(append(parts, run.Output.Text)...)
			feedback.Cursor.CheckRun = max(feedback.Cursor.CheckRun, run.ID)
		}
		if len(result.Runs) < pageSize {
			return err
		}
	}
}

// readStatuses reads the commit statuses, through which other CI services report.
func (p *PullRequests) readStatuses(ctx context.Context, pull PullRequest, after FeedbackCursor, feedback *Feedback) error {
	result, err := callAPI[struct {
		Statuses []struct {
			ID          int64  `json:"id"`
			State       string `json:"state"`
			Context     string `json:"context"`
			Description string `json:"description"`
			URL         string `json:"target_url"`
		} `json:"statuses"`
	}](ctx, p.client, http.MethodGet, "/commits/"+url.PathEscape(pull.Head.Commit)+"/status?per_page=100", nil)
	for _, status := range result.Statuses {
		if (status.State == "failure" || status.State == "error") && status.ID > after.Status {
			feedback.addText(fmt.Sprintf("The CI run %q ended as %s: %s", status.Context, status.State, cmp.Or(status.URL, "it has no page")), status.Description)
			feedback.Cursor.Status = max(feedback.Cursor.Status, status.ID)
		}
	}
	if hasStatus(err, http.StatusNotFound, http.StatusUnprocessableEntity) {
		return nil // The server does not know the commit yet.
	}
	return err
}
