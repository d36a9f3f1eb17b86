//go:build !linux

package shell

func (Tag) applyTo(int) {}

// KillProcesses does nothing on this system.
func (Tag) KillProcesses() {}
