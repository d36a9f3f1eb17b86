package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

type signatureAudit struct {
	Good, Failed int
	Events       []struct{ Type, Issue, Status, Key, Signer string }
	Tampering    []struct{ Commit string }
}

// assertAudit checks the exit code and each event's status, in order.
func assertAudit(t *testing.T, r *katatest.Repo, expectedCode int, expectedStatuses string, args ...string) signatureAudit {
	t.Helper()
	result := r.Try(append([]string{"audit", "signatures", "--json"}, args...)...)
	audit := decodeJSON[signatureAudit](t, result.Stdout)
	var statuses []string
	for _, e := range audit.Events {
		statuses = append(statuses, e.Status)
	}
	if actual := strings.Join(statuses, " "); result.Code != expectedCode || actual != expectedStatuses {
		t.Fatalf("exit %d with %q, expected exit %d with %q\n%s", result.Code, actual, expectedCode, expectedStatuses, result.Stderr)
	}
	return audit
}

func runTool(t *testing.T, r *katatest.Repo, name string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		katatest.Skip(t, name+" is not installed")
	}
	result := r.Run(r.Program(name, args...))
	if result.Code != 0 {
		t.Fatalf("%s: exit %d: %s", name, result.Code, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}

// configureSSHSigning makes r sign with a new key. It returns the key's line for an allowed signers file, and its fingerprint.
func configureSSHSigning(t *testing.T, r *katatest.Repo) (signerLine, fingerprint string) {
	t.Helper()
	key := filepath.Join(katatest.TempDir(t), "key")
	runTool(t, r, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
	r.Git("config", "gpg.format", "ssh")
	r.Git("config", "user.signingKey", key)
	r.Git("config", "kata.sign", "true")
	return "tester@example.com " + runTool(t, r, "ssh-keygen", "-y", "-f", key) + "\n", strings.Fields(runTool(t, r, "ssh-keygen", "-l", "-f", key))[1]
}

func allowSigners(r *katatest.Repo, lines string) {
	r.WriteFile(".git/allowed", lines)
	r.Git("config", "gpg.ssh.allowedSignersFile", r.At(".git/allowed").Dir)
}

func TestSSHSignaturesAreAuditedInEveryObjectFormat(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			r := katatest.NewRepo(t, "--object-format="+format)
			signer, fingerprint := configureSSHSigning(t, r)
			ref := r.Kata("create", "signed", "--quiet", "--as", "agent-a")
			r.Kata("comment", ref, "-m", "also signed")
			assertAudit(t, r, 1, "unverifiable unverifiable")
			allowSigners(r, "")
			assertAudit(t, r, 1, "untrusted untrusted")
			allowSigners(r, signer)
			if e := assertAudit(t, r, 0, "good good").Events[0]; e.Key != fingerprint || e.Signer != "tester@example.com" || e.Issue != ref {
				t.Errorf("actual %+v, expected the key %s", e, fingerprint)
			}
			r.Git("verify-commit", "refs/kata/board")
			assertContainsAll(t, r.Git("log", "--format=%an %s", "refs/kata/board"), "agent-a "+ref+": create signed")
			r.Fsck()

			tip := r.Git("rev-parse", "refs/kata/board")
			r.Git("config", "user.signingKey", r.At("missing").Dir)
			result := r.Try("comment", ref, "-m", "never unsigned", "--json")
			if result.Code != 7 || !strings.Contains(result.Stderr, "signing_failed") || r.Git("rev-parse", "refs/kata/board") != tip {
				t.Errorf("a write without a key: exit %d: %s", result.Code, result.Stderr)
			}
		})
	}
}

func TestGPGSignaturesAreAudited(t *testing.T) {
	t.Parallel()
	home, err := os.MkdirTemp("", "gpg") // The path of the agent's socket must be short.
	if err != nil {
		t.Fatal(err)
	}
	r := katatest.NewRepo(t).With("GNUPGHOME=" + home)
	t.Cleanup(func() {
		_ = exec.Command("gpgconf", "--homedir", home, "--kill", "all").Run()
		_ = os.RemoveAll(home)
	})
	runTool(t, r, "gpg", "--batch", "--passphrase", "", "--quick-generate-key", "Tester <tester@example.com>", "ed25519", "sign", "never")
	r.Git("config", "kata.sign", "true")
	r.Kata("create", "signed with the committer's key")
	e := assertAudit(t, r, 0, "good").Events[0]
	assertContainsAll(t, runTool(t, r, "gpg", "--list-keys", "--with-colons"), ":"+e.Key+":", e.Signer)
	assertAudit(t, r.With("GNUPGHOME="+katatest.TempDir(t)), 1, "unverifiable")
}

func TestSignedCommitsDoNotVouchForOtherCommits(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	other := r.Remote().Clone()
	signer, _ := configureSSHSigning(t, r)
	allowSigners(r, signer)
	ref := r.Kata("create", "shared", "--quiet")
	r.Kata("sync")
	other.Kata("sync")
	other.Kata("comment", ref, "-m", "unsigned", "--sync")
	r.Kata("comment", ref, "-m", "signed")
	r.Kata("sync")
	r.Git("verify-commit", "refs/kata/board")
	merge := r.Git("rev-parse", "refs/kata/board")
	assertAudit(t, r, 1, "good unsigned good")
	second := r.Kata("create", "second", "--quiet")
	assertAudit(t, r, 0, "good", "--since", merge)
	assertAudit(t, r, 0, "good", second)

	// An unsigned commit edits a signed event, and another edits a snapshot or deletes an event.
	tip := r.Git("rev-parse", "refs/kata/board")
	for script, expected := range map[string]struct {
		statuses       string
		tamperingCount int
	}{
		`sed -i.bak s/second/forged/ $D/events-00/*`: {"unsigned good", 0},
		`sed -i.bak s/second/forged/ $D/issue.yaml`:  {"good good", 1},
		`rm $D/events-00/*`:                          {"good", 1},
	} {
		editor := r.Worktree(fmt.Sprint("edit-", len(script)))
		editor.Git("checkout", "--quiet", "--detach", tip)
		runTool(t, editor, "sh", "-c", "D=$(echo issues/*/*/*"+second+"); "+script)
		editor.Git("commit", "--quiet", "--all", "--message=Edit")
		editor.Git("update-ref", "refs/kata/board", "HEAD")
		r.Kata("comment", ref, "-m", "signed, after the edit")
		if audit := assertAudit(t, r, 1, expected.statuses, "--since", merge); len(audit.Tampering) != expected.tamperingCount {
			t.Errorf("%s: tampering %v", script, audit.Tampering)
		}
	}

	// A purge keeps the signatures before the issue's first commit, and drops those after it.
	r.Git("update-ref", "refs/kata/board", tip)
	r.Kata("comment", ref, "-m", "signed, then rewritten")
	r.Kata("purge", second, "--force", "--confirm", "PURGE project#"+second)
	r.Git("verify-commit", "refs/kata/board")
	assertAudit(t, r, 1, "good unsigned good unsigned")
	assertAudit(t, r, 0, "", "--since", "refs/kata/board")
}
