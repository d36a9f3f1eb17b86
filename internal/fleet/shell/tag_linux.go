package shell

import (
	"bytes"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// The tag is stored as the soft value of a resource limit that the kernel no longer enforces.
// Unlike a process group, a parent or an environment variable, a limit survives
// setsid, a double fork, env -i, setproctitle and the death of the supervisor.
const tagResource = unix.RLIMIT_LOCKS

func (t Tag) applyTo(pid int) {
	if t >= minTag {
		// This fails only under a finite hard limit, and then only the process group is killed.
		_ = unix.Prlimit(pid, tagResource, &unix.Rlimit{Cur: uint64(t), Max: unix.RLIM_INFINITY}, nil)
	}
}

// KillProcesses sends SIGTERM to the tagged processes, and SIGKILL to those that remain after gracePeriod.
func (t Tag) KillProcesses() {
	signaled := map[int]bool{}
	for start := time.Now(); t >= minTag && time.Since(start) < 2*gracePeriod; time.Sleep(10 * time.Millisecond) {
		pids := t.findProcesses()
		if len(pids) == 0 {
			return
		}
		for _, pid := range pids {
			if time.Since(start) > gracePeriod {
				_ = unix.Kill(pid, unix.SIGKILL)
			} else if !signaled[pid] {
				_ = unix.Kill(pid, unix.SIGTERM)
			}
			signaled[pid] = true
		}
	}
}

func (t Tag) findProcesses() (pids []int) {
	directory, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer directory.Close()
	names, _ := directory.Readdirnames(0)
	for _, name := range names {
		var limit unix.Rlimit
		pid, _ := strconv.Atoi(name)
		if pid <= 1 || pid == os.Getpid() || unix.Prlimit(pid, tagResource, nil, &limit) != nil || Tag(limit.Cur) != t {
			continue
		}
		// The state follows the command name, which is in parentheses. A zombie has already exited.
		stat, err := os.ReadFile("/proc/" + name + "/stat")
		if err == nil && !bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z")) {
			pids = append(pids, pid)
		}
	}
	return pids
}
