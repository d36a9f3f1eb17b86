package e2e_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

// Clones apply a purge independently, so every release must compute the commits that the first release did.
func TestPurgeRewritesHistoryAsTheFirstReleaseDid(t *testing.T) {
	t.Parallel()
	fixture, err := os.Open(filepath.Join("..", "testdata", "formats", "1", "board.fast-import"))
	if err != nil {
		t.Fatal(err)
	}
	defer fixture.Close()
	r := katatest.NewRepo(t)
	load := r.Program("git", "fast-import", "--quiet")
	load.Stdin = fixture
	r.Run(load)
	r.Kata("purge", "gyfv3q", "--force", "--confirm", "PURGE widgets#gyfv3q")
	if actual, expected := r.Git("rev-parse", "refs/kata/board~"), "d270a1cbb222c7983250fe21abda9c8fd22c0c18"; actual != expected {
		t.Errorf("the rewritten history ends at %s, expected %s", actual, expected)
	}
}
