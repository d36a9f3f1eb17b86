package main

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

// inPushes is the time of a git push of one empty commit to the same local remote.
const inPushes unit = "Push"

// newSyncedClones publishes the board to a new remote, and returns clones of it that have the board and its cache.
func (b *board) newSyncedClones(name string, count int) (clones []shell) {
	remote := b.siblingPath(name + ".git")
	b.runGit("clone", "--quiet", "--mirror", ".", remote)
	for i := range count {
		clone := b.withDirectory(b.siblingPath(fmt.Sprint(name, "-", i)))
		b.runGit("clone", "--quiet", "--no-checkout", remote, clone.dir)
		clone.runKata("sync")
		clone.runKata("next")
		clones = append(clones, clone)
	}
	return clones
}

func (b *board) timeEmptyPush(clone shell) sample {
	clone.runGit("update-ref", "HEAD", clone.runGit("commit-tree", "-p", "HEAD", "-m", "empty", "HEAD^{tree}"))
	start := time.Now()
	clone.runGit("push", "--quiet", "origin", "HEAD:refs/heads/baseline")
	return time.Since(start)
}

// measureSyncedWrite times comment --sync. It uses wall time, since git's processes do most of the work.
func measureSyncedWrite(b *board) result {
	clone := b.newSyncedClones("synced", 1)[0]
	var writes, pushes []sample
	for run := range min(b.runs, 15) {
		start := time.Now()
		clone.runKata("comment", b.anyID(), "-m", fmt.Sprint("run ", run), "--sync", "--json")
		writes = append(writes, time.Since(start))
		pushes = append(pushes, b.timeEmptyPush(clone))
	}
	return computeRatio(inPushes, writes, pushes)
}

// measureClaimRace starts claim --next --sync in every clone at once, and divides the time until the last exits by their number.
func measureClaimRace(b *board) result {
	clones := b.newSyncedClones("racing", min(16, max(b.runs, 2)))
	var claims, pushes []sample
	for round := range min(b.runs, 3) {
		var racers sync.WaitGroup
		failures := make([]error, len(clones))
		start := time.Now()
		for i, clone := range clones {
			racers.Go(func() {
				_, failures[i] = captureOutput(clone.newCommand(b.kata, "claim", "--next", "--sync", "--json", "--as", fmt.Sprint("agent-", round, "-", i)))
			})
		}
		racers.Wait()
		claims = append(claims, time.Since(start)/time.Duration(len(clones)))
		b.checkError(errors.Join(failures...))
		for range 3 {
			pushes = append(pushes, b.timeEmptyPush(clones[0]))
		}
	}
	return computeRatio(inPushes, claims, pushes)
}
