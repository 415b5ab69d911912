package frame

import (
	"sync/atomic"

	"github.com/kagami/kagami/transport"
)

// A Backlog counts the bytes of frames that a connection has queued, for its Queued method.
type Backlog struct{ atomic.Int64 }

// Append encodes one frame and counts it.
func (b *Backlog) Append(dst []byte, kind Kind, body []byte) []byte {
	grown := Append(dst, kind, body)
	b.Add(int64(len(grown) - len(dst)))
	return grown
}

// AppendClose encodes the frame that ends a stream, and counts it.
func (b *Backlog) AppendClose(dst []byte, reason *transport.CloseError) []byte {
	return b.Append(dst, Close, AppendReason(nil, reason))
}
