package fleet

import (
	"os/exec"
	"syscall"
)

// dieWithParent ends even a child that is paused, and so cannot see its input end.
func dieWithParent(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
