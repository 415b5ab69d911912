package faults_test

import "syscall"

// This ends even a paused server if the test itself is killed.
func init() { serverAttributes.Pdeathsig = syscall.SIGKILL }
