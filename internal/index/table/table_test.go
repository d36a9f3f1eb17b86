package table

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func buildSample(t *testing.T, n int) ([]byte, []string) {
	t.Helper()
	keys := make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprint("key-", i)
	}
	var out bytes.Buffer
	w := NewWriter(&out)
	w.Part([]byte("head"))
	w.Dict(keys)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), keys
}

// readAll fails the test on a wrong answer, and returns damage as an error.
func readAll(t *testing.T, f *File, keys []string) error {
	t.Helper()
	return Guard(func() {
		head, dict := f.Part(), f.Dict()
		if string(head.Bytes()) != "head" || dict.Len() != len(keys) {
			t.Errorf("head %q and %d keys", head.Bytes(), dict.Len())
		}
		for expected, key := range keys {
			if actual, ok := dict.Find(KeyOf(key)); !ok || actual != expected {
				t.Errorf("Find(%q) = %d, %v", key, actual, ok)
			}
			if _, ok := dict.Find(KeyOf(key + "?")); ok {
				t.Errorf("found %q", key+"?")
			}
		}
	})
}

func TestEveryKeyIsFound(t *testing.T) {
	for _, n := range []int{0, 1, 2, 3, 85, 20000} {
		data, keys := buildSample(t, n)
		f, err := FromBytes(data)
		if err == nil {
			err = readAll(t, f, keys)
		}
		if err != nil {
			t.Errorf("%d keys: %v", n, err)
		}
	}
}

func TestBitFlipsAndTruncationAreDetected(t *testing.T) {
	data, keys := buildSample(t, 200)
	for i := range data {
		flipped := bytes.Clone(data)
		flipped[i] ^= 1 << (i % 8)
		for _, bad := range [][]byte{flipped, data[:i]} {
			f, err := FromBytes(bad)
			if err == nil {
				err = readAll(t, f, keys)
			}
			if !errors.Is(err, ErrDamaged) {
				t.Fatalf("byte %d of %d: %v", i, len(bad), err)
			}
		}
	}
}

func TestTruncationWhileMappedIsDetected(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let a mapped file shrink")
	}
	data, keys := buildSample(t, 20000)
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if err := os.Truncate(path, 0); err != nil {
		t.Fatal(err)
	}
	if err := readAll(t, f, keys); !errors.Is(err, ErrDamaged) {
		t.Errorf("actual %v", err)
	}
}
