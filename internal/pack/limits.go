package pack

import (
	"errors"
	"fmt"
)

// Depth counts nested arrays and maps: a number has depth 0, a flat struct 1.
const (
	// DefaultDepth is the limit when the caller names none.
	DefaultDepth = 32
	// MaxDepth is the highest limit that a caller can name.
	MaxDepth = 128
)

// A one-byte nil can stand for a struct of any size, so a decoded value may
// take only baseMemory plus memoryPerByte for each byte of its encoding. Field
// names keep ordinary structs below 10 for each byte; a slice of nil slices
// needs 24.
const (
	baseMemory    = 256 << 10
	memoryPerByte = 64
)

var (
	// ErrMalformed reports bytes that are not one value of the wanted type.
	ErrMalformed = errors.New("malformed value")
	// ErrTooDeep reports nesting beyond the limit.
	ErrTooDeep = errors.New("value nested too deeply")

	errTruncated = malformed("truncated")
	errMemory    = malformed("needs too much memory for its size")
	errRepeated  = malformed("repeated key")
	errKey       = malformed("key cannot index a map")
)

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrMalformed, fmt.Errorf(format, args...))
}

// FromServer is the maxDepth that a client decodes with. It stands for MaxDepth, and for as much
// memory as any input to a server could take: a server may pass a value on in fewer bytes than it came in.
const FromServer = MaxDepth + 1

const relayedMemory = memoryPerByte << 20
