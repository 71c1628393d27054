//go:build !unix

package callgate

import "syscall"

func apart() *syscall.SysProcAttr { return nil }
