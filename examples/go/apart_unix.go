//go:build unix

package callgate

import "syscall"

// apart keeps a Ctrl-C that the host survives from ending the daemon. It ends with its input.
func apart() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
