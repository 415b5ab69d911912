// Package prefetch asks the processor for memory that a loop is about to reach. In a large
// world a tick mostly waits for memory, one object after another; this lets the waits overlap.
// It is only a hint: it changes no result, and does nothing on other processors than amd64.
package prefetch

import "unsafe"

// Ahead is how many turns ahead a loop over small items should ask.
const Ahead = 8

const lineBytes = 64

// Bytes asks for n bytes from p on. p may be nil, and the bytes may run past its object.
func Bytes[T any](p *T, n uintptr) { lines(unsafe.Pointer(p), (n+lineBytes-1)/lineBytes) }

// Line asks for the first bytes of *p.
func Line[T any](p *T) { lines(unsafe.Pointer(p), 1) }
