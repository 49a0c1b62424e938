package spark

import (
	"errors"
	"os"
	"syscall"
)

func makeFIFO(string) error {
	return errors.New("--engine spark cannot start a job from Windows; use WSL, or a machine of the cluster")
}

func ownGroup() *syscall.SysProcAttr { return nil }

func signalGroup(leader *os.Process, _ syscall.Signal) { _ = leader.Kill() }
