//go:build !linux

package fleet

import "os/exec"

// dieWithParent has no help from the system here. The child exits when its input ends.
func dieWithParent(*exec.Cmd) {}
