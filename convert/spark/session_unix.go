//go:build unix

package spark

import (
	"os"
	"syscall"
)

func makeFIFO(name string) error { return os.NewSyscallError("mkfifo", syscall.Mkfifo(name, 0o600)) }

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func signalGroup(leader *os.Process, signal syscall.Signal) { _ = syscall.Kill(-leader.Pid, signal) }
