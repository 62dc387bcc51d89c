package cluster

import "syscall"

// childAttributes has the kernel kill a child whose parent dies. Its own
// process group keeps Ctrl-C from it, so that the parent stops things in order.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
