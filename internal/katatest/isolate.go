package katatest

import (
	"fmt"
	"os"
	"os/exec"
)

// isolatedVariable is set once the test binary runs inside the namespaces.
const isolatedVariable = "KATA_TEST_ISOLATED"

// RunIsolated calls run in a copy of the test binary, in new network and PID namespaces, and returns
// its exit code. Only loopback is up. sh is PID 1, so its exit kills every remaining process.
func RunIsolated(run func() int) int {
	if os.Getenv(isolatedVariable) != "" {
		return run()
	}
	args := []string{"-rn", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", `ip link set lo up && "$@"; exit $?`, "sh"}
	cmd := exec.Command("unshare", append(args, os.Args...)...) //nolint:gosec // this test binary
	cmd.Env = append(os.Environ(), isolatedVariable+"=1", "PATH="+os.Getenv("PATH")+":/usr/sbin:/sbin")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "the tests in the namespace failed:", err)
		return 1
	}
	return 0
}
