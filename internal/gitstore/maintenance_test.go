package gitstore

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/katatest"
)

func TestMaintenancePacksOnlyBoardObjects(t *testing.T) {
	runOnEveryBackend(t, func(t *testing.T, f fixture) {
		f.runGit("repack", "-adq")
		theirPack := listPacks(f.objectDir())[0]
		f.runGit("commit", "--quiet", "--allow-empty", "--message=Loose")
		f.WriteFile("note", "unreachable")
		theirs := []ID{f.getRef("HEAD"), ID(f.runGit("hash-object", "-w", "note"))}
		requireNoError(t, f.RunMaintenance(t.Context()))
		for i := range 10 {
			tip := f.commitFiles(fmt.Sprint(i), fmt.Sprint("text ", i))
			requireNoError(t, f.RunMaintenance(t.Context()))
			assertEqual(t, "the tip is loose", pathExists(loosePath(f.objectDir(), tip)), false)
		}
		packs := listPacks(f.objectDir())
		if len(packs) > 4 || !slices.Contains(packs, theirPack) {
			t.Errorf("actual %v, expected a few packs, among them %s", packs, theirPack)
		}
		for _, id := range theirs {
			assertEqual(t, "the user's object is loose", pathExists(loosePath(f.objectDir(), id)), true)
		}
		assertEqual(t, "content", f.readFile("0"), "text 0")
		f.runFsck()
	})
}

func TestMaintenanceKeepsPacksThatGitDependsOn(t *testing.T) {
	t.Parallel()
	f := openRepo(t, katatest.NewRepo(t))
	f.commitFiles(generateFiles("indexed", minPackObjects)...)
	f.runGit("multi-pack-index", "write")
	indexed := listPacks(f.objectDir())[0]
	f.commitFiles(generateFiles("kept", minPackObjects)...)
	kept := slices.DeleteFunc(listPacks(f.objectDir()), func(stem string) bool { return stem == indexed })[0]
	f.WriteFile(kept+".keep", "")
	f.commitFiles(generateFiles("a", minPackObjects)...)
	f.commitFiles(generateFiles("b", minPackObjects)...)
	requireNoError(t, f.RunMaintenance(t.Context()))
	packs := listPacks(f.objectDir())
	if len(packs) != 3 || !slices.Contains(packs, indexed) || !slices.Contains(packs, kept) {
		t.Errorf("actual %v, expected %s, %s and one more", packs, indexed, kept)
	}
	f.runFsck()
}

func TestMaintenanceIsDueForNewObjectsOnly(t *testing.T) {
	t.Parallel()
	f := openRepo(t, katatest.NewRepo(t))
	f.commitFiles("a", "text")
	assertEqual(t, "after one write", f.NeedsMaintenance(), false)
	addSampled := func(text string) {
		b := f.NewBatch()
		for i := 0; len(b.objects) < looseObjectThreshold; i++ {
			if data := fmt.Append(nil, text, i); f.NewBatch().PutBlob(data)[:2] == "17" {
				b.PutBlob(data)
			}
		}
		requireNoError(t, b.Flush())
	}
	addSampled("old")
	assertEqual(t, "after many", f.NeedsMaintenance(), true)
	requireNoError(t, f.RunMaintenance(t.Context()))
	assertEqual(t, "with only objects that maintenance skips", f.NeedsMaintenance(), false)
	requireNoError(t, os.Chtimes(f.statePath("upkeep"), time.Time{}, time.Now().Add(-time.Second)))
	addSampled("new")
	assertEqual(t, "after more", f.NeedsMaintenance(), true)
}

func TestWriteSurvivesGCWithImmediatePrune(t *testing.T) {
	runOnEveryBackend(t, checkWriteSurvivesGC)
}

func checkWriteSurvivesGC(t *testing.T, f fixture) {
	f.WriteFile(".git/gc.pid", fmt.Sprint(os.Getpid(), " host"))
	b := f.NewBatch()
	id := b.PutCommit(Commit{Tree: b.PutTree([]Entry{{Name: "a", ID: b.PutBlob([]byte("text"))}})})
	requireNoError(t, b.Flush())
	f.runGit("gc", "--quiet", "--force", "--prune=now")
	lock, err := f.Lock(t.Context())
	requireNoError(t, err)
	requireNoError(t, lock.Move("", id))
	lock.Release()
	assertEqual(t, "content", f.readFile("a"), "text")
	for _, stem := range listPacks(f.objectDir()) {
		assertEqual(t, "still held", pathExists(stem+".keep"), false)
	}
	f.runFsck()
}
