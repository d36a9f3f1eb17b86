// Package github_test runs the bridge against a GitHub emulator, in a network namespace that has only loopback.
package github_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/git-kata/kata/e2e/github/emulator"
	"github.com/git-kata/kata/internal/katatest"
)

// directoryVariable holds the directory in which npm has installed package.json.
const directoryVariable = "KATA_TEST_GITHUB"

var server *emulator.Emulator

func TestMain(m *testing.M) {
	directory := os.Getenv(directoryVariable)
	if directory == "" {
		os.Exit(m.Run())
	}
	os.Exit(katatest.RunIsolated(func() int {
		var err error
		if server, err = emulator.Start(directory); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		defer server.Stop()
		return m.Run()
	}))
}
