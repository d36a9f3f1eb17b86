package gitstore

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/gitstore/objectfile"
	"github.com/git-kata/kata/internal/katatest"
	"github.com/git-kata/kata/internal/parallel"
)

// generateBoardFiles makes arguments for write in the shape of a board of n issues.
func generateBoardFiles(n int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("the a merge agent fails when cache is stale and lock wait ref commit should never after index timeout test")
	var files []string
	for i := range n {
		text := fmt.Append(nil, i)
		for range 50 + random.IntN(250) {
			text = append(append(text, ' '), words[random.IntN(len(words))]...)
		}
		directory := fmt.Sprintf("issues/%d/%d/%026d/", random.IntN(32), random.IntN(32), i)
		files = append(files, directory+"issue.yaml", string(text), fmt.Sprintf("%sevents-00/%026d.yaml", directory, i), "created "+string(text))
	}
	return files
}

func BenchmarkBulkWrite(b *testing.B) {
	files := generateBoardFiles(10_000)
	for b.Loop() {
		b.StopTimer()
		f := openRepo(b, katatest.NewRepo(b))
		b.StartTimer()
		f.commitFiles(files...)
	}
}

func BenchmarkOneWrite(b *testing.B) {
	f, files := openRepo(b, katatest.NewRepo(b)), generateBoardFiles(10_000)
	f.commitFiles(files...)
	for i := 0; b.Loop(); i++ {
		openRepo(b, f.Repo).commitFiles(files[0], fmt.Sprint(files[1], i), files[2], fmt.Sprint(files[3], i))
	}
}

func BenchmarkReadEveryIssue(b *testing.B) {
	f, files := openRepo(b, katatest.NewRepo(b)), generateBoardFiles(10_000)
	c, err := f.Commit(f.commitFiles(files...))
	requireNoError(b, err)
	readAll := func(b *testing.B) {
		for b.Loop() {
			s := openRepo(b, f.Repo).Store
			requireNoError(b, parallel.For(len(files)/4, func(i int) error {
				e, err := Lookup(s, c.Tree, files[4*i])
				if err == nil {
					_, err = s.Blob(e.ID, objectfile.MaxSize)
				}
				return err
			}))
		}
	}
	b.Run("as written", readAll)
	f.runGit("repack", "-adfq")
	b.Run("as deltas", readAll)
}
