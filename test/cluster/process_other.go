//go:build !linux

package cluster

import "syscall"

// childAttributes leaves a child in its parent's process group. Only Linux can
// tie a child's life to its parent's, so elsewhere Ctrl-C has to reach it.
func childAttributes() *syscall.SysProcAttr { return nil }
