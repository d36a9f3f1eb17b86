package fleet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/git-kata/kata/internal/events"
)

// budgetState is what the agents of a selection have used. Supervisors append to the file at path,
// so the sum survives a restart of the run. The file is removed once the selection is done.
type budgetState struct {
	// path is empty without a budget.
	path string
	used events.Usage
}

// usageRecord is one line of the usage file.
type usageRecord struct {
	Issue  events.UID
	Serial int
	Usage  events.Usage
}

func (r *run) openBudget() error {
	if r.Budget == nil && r.TokenBudget == nil {
		return nil
	}
	r.budget.path = filepath.Join(r.stateDir, runLockPrefix+r.key+".usage")
	if r.ResetBudget {
		r.resetBudget()
	}
	return r.reloadUsage()
}

func (r *run) resetBudget() {
	if r.budget.path != "" {
		_ = os.Remove(r.budget.path) // It need not exist.
	}
}

// reloadUsage sums the usage file. A job whose supervisor was replaced may be in it twice.
func (r *run) reloadUsage() error {
	if r.budget.path == "" {
		return nil
	}
	data, err := os.ReadFile(r.budget.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r.budget.used = events.Usage{}
	isCounted := map[usageRecord]bool{}
	for line := range bytes.Lines(data) {
		var record usageRecord
		if json.Unmarshal(line, &record) != nil {
			continue // A crash cut the line short.
		}
		if key := (usageRecord{Issue: record.Issue, Serial: record.Serial}); !isCounted[key] {
			isCounted[key], r.budget.used = true, r.budget.used.Add(record.Usage)
		}
	}
	return nil
}

// appendUsage adds a job's usage to its run's file.
func (j *job) appendUsage(usage events.Usage) error {
	if j.UsageFile == "" {
		return nil
	}
	line, err := json.Marshal(usageRecord{j.Issue, j.Serial, usage})
	if err != nil {
		return err
	}
	file, err := os.OpenFile(j.UsageFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "\n%s\n", line)
	return errors.Join(err, file.Sync(), file.Close())
}

func (r *run) isBudgetSpent() bool {
	return r.Budget != nil && r.budget.used.GetCostUSD() >= *r.Budget || r.TokenBudget != nil && r.budget.used.CountTokens() >= *r.TokenBudget
}

// isUsagePending reports whether an agent has ended its attempt and is about to report its usage, which may spend the budget.
func (r *run) isUsagePending() bool {
	for uid, active := range r.active {
		if n := r.backlog.byUID[uid]; r.budget.path != "" && !active.Consult && n != nil && !n.Work.Attempt.IsActive() {
			return true
		}
	}
	return false
}

// formatBudget returns the usage against each budget, as in "$12.40 of $50.00", or "" without a budget.
func (r *run) formatBudget() string {
	var parts []string
	if r.Budget != nil {
		parts = append(parts, formatDollars(r.budget.used.GetCostUSD())+" of "+formatDollars(*r.Budget))
	}
	if r.TokenBudget != nil {
		parts = append(parts, fmt.Sprintf("%d of %d tokens", r.budget.used.CountTokens(), *r.TokenBudget))
	}
	return strings.Join(parts, ", ")
}

func formatDollars(amount float64) string {
	if 0 < amount && amount < 0.1 {
		return fmt.Sprintf("$%.2g", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}
