//go:build !unix

package main

import (
	"testing"
	"time"
)

// cpuTime is 0 where there is no getrusage. Read ns/op there.
func cpuTime(*testing.B) time.Duration { return 0 }
