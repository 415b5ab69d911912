//go:build !unix

package faults_test

import "testing"

func TestFaults(t *testing.T) { t.Skip("this system has no SIGSTOP") }
