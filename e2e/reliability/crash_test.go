package reliability

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/katatest"
)

// setPair is a write of two keys, which must never be seen to differ.
func setPair(ref, value string) []string {
	return []string{"meta", "set", ref, "left", value, "right", value}
}

func readPair(t *testing.T, r *katatest.Repo, ref string) string {
	t.Helper()
	metadata := runJSON(t, r, "show", ref).Issue.Metadata
	assertEqual(t, "the second key of a pair", metadata["right"], metadata["left"])
	return metadata["left"]
}

func TestAKilledWriterLeavesAllOrNothing(t *testing.T) {
	t.Parallel()
	runOnEveryRefFormat(t, func(t *testing.T, r *katatest.Repo) {
		ref, random := createIssue(r, "shared"), rand.New(rand.NewPCG(1, 2))
		for i := range 40 {
			before, after := fmt.Sprint("before ", i), fmt.Sprint("after ", i)
			start := time.Now()
			r.Kata(setPair(ref, before)...)
			delay := time.Duration(random.Float64() * float64(time.Since(start)))
			cmd := r.Command(setPair(ref, after)...)
			requireNoError(t, cmd.Start())
			time.Sleep(delay)
			_ = cmd.Process.Kill()
			acknowledged := cmd.Wait() == nil
			if actual := readPair(t, r, ref); actual != after && (acknowledged || actual != before) {
				t.Fatalf("read %q after a write of %q (acknowledged: %t)", actual, after, acknowledged)
			}
		}
		r.Kata(setPair(ref, "last")...)
		assertIntegrity(r)
	})
}

func TestStaleLockIsIgnoredOrReported(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	ref := createIssue(r, "shared")
	for _, name := range []string{"queue", "draft", "upkeep"} {
		r.WriteFile(".git/kata-store/"+name, "")
	}
	r.Kata(setPair(ref, "past kata's own files")...)

	lock := r.At(".git/" + gitstore.BoardRef + ".lock").Dir
	r.WriteFile(lock, "")
	requireNoError(t, os.Chtimes(lock, time.Time{}, time.Now().Add(-time.Minute)))
	assertUnavailable(t, r.Try(append(setPair(ref, "blocked"), "--json")...), "ref_locked", lock)
	assertEqual(t, "a hook's exit code", r.With("KATA_REF="+ref).Try("attention-hook", "start").Code, 0)
	assertEqual(t, "a read", readPair(t, r, ref), "past kata's own files")

	requireNoError(t, os.Remove(lock))
	r.Kata(setPair(ref, "free")...)
	assertEqual(t, "doctor reports why the hook failed", strings.Contains(r.Kata("doctor", "--fix"), lock), true)
	assertIntegrity(r)
}
