// Package harnesses_test runs the real agent CLIs against a mock model, in a network namespace that has only loopback.
package harnesses_test

import (
	"os"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

// programsVariable holds the directories of the agent CLIs and Node.js, which install.sh prints.
const programsVariable = "KATA_TEST_AGENTS"

func TestMain(m *testing.M) {
	if os.Getenv(programsVariable) == "" {
		os.Exit(m.Run())
	}
	os.Exit(katatest.RunIsolated(m.Run))
}
