package prefetch

import "unsafe"

// lines asks for n cache lines, at least one.
//
//go:noescape
func lines(p unsafe.Pointer, n uintptr)
