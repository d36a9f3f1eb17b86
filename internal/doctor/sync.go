package doctor

import (
	"context"
	"fmt"

	"github.com/git-kata/kata/internal/replication"
)

// checkSync checks the refspecs, the kata.* settings and unpushed purges. With fix it adds a missing refspec.
func checkSync(ctx context.Context, replica *replication.Replica, fix bool) (findings []Finding, err error) {
	if mirrorErr := replica.CheckMirrorRefspec(); mirrorErr != nil {
		findings = append(findings, Finding{Check: CheckSync, Message: mirrorErr.Error()})
	} else if remote, missing := replica.FindMissingRefspec(); missing {
		if fix {
			err = replica.Store.SetRoute(ctx, remote)
		}
		message := fmt.Sprintf("git fetch does not bring the board, since remote %s lacks the refspec %s", remote.Name, remote.Refspec())
		findings = append(findings, Finding{Check: CheckSync, Message: message, Warning: true, Fixable: true, Fixed: fix && err == nil})
	}
	for _, problem := range replica.CheckSettings() {
		findings = append(findings, Finding{Check: CheckSync, Message: problem.Error()})
	}
	remotes := replica.ListUnpurgedRemotes()
	if home, _ := replica.GetState(); home.UnpushedPurge {
		remotes = append(remotes, home.Remote)
	}
	for _, name := range remotes {
		findings = append(findings, Finding{Check: CheckSync, Warning: true, Message: replication.FormatPurgeAdvice(name)})
	}
	return findings, err
}
