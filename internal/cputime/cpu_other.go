//go:build !unix && !windows

package cputime

import "time"

// Used returns 0, since this system does not tell.
func Used() time.Duration { return 0 }
