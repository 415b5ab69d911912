// Package frame cuts a byte stream into payloads, receipts and a close reason.
// docs/wire-transports.md gives the layout.
package frame

import (
	"encoding/binary"

	"github.com/kagami/kagami/transport"
)

// Magic and Version open every handshake.
const (
	Magic   = "KGMI"
	Version = 1
)

// A Kind says what a frame's body is. The first two equal the channels.
type Kind uint8

// The numbers travel on the wire.
const (
	Reliable   = Kind(transport.Reliable)
	Unreliable = Kind(transport.Unreliable)
	Receipt    = Kind(2)
	Close      = Kind(3)
)

// ReceiptSize is the size of a receipt's body.
const ReceiptSize = 8

const (
	kindBits  = 2
	maxHeader = 4
	keepBytes = 64 << 10
)

var maxBody = [...]uint64{
	Reliable:   transport.MaxPayload,
	Unreliable: transport.MaxPayload,
	Receipt:    ReceiptSize,
	Close:      maxReason,
}

// Append encodes one frame.
func Append(dst []byte, kind Kind, body []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(body))<<kindBits|uint64(kind))
	return append(dst, body...)
}

// AppendClose encodes the frame that ends a stream.
func AppendClose(dst []byte, reason *transport.CloseError) []byte {
	return Append(dst, Close, AppendReason(nil, reason))
}

// Reuse empties a buffer, or lets it go if a burst has made it large.
func Reuse(buf []byte) []byte {
	if cap(buf) > keepBytes {
		return nil
	}
	return buf[:0]
}

// Cut returns the first frame in b and its whole size, which is 0 if more bytes are needed.
func Cut(b []byte) (kind Kind, body []byte, size int, err *transport.CloseError) {
	header, n := binary.Uvarint(b[:min(len(b), maxHeader)])
	if n == 0 {
		if len(b) >= maxHeader {
			return 0, nil, 0, Errorf(transport.ErrTooLarge, "a frame header of over %d bytes", maxHeader)
		}
		return 0, nil, 0, nil
	}
	kind, length := Kind(header&(1<<kindBits-1)), header>>kindBits
	if length > maxBody[kind] {
		return 0, nil, 0, Errorf(transport.ErrTooLarge,
			"a frame of kind %d with %d bytes, and the limit is %d", kind, length, maxBody[kind])
	}
	if size = n + int(length); size > len(b) {
		return 0, nil, 0, nil
	}
	return kind, b[n:size], size, nil
}

// A Decoder finds the frames in a stream that arrives in arbitrary pieces.
// It holds only bytes that have arrived, whatever length a header claims.
type Decoder struct{ partial []byte }

// Feed calls handle for each frame that data completes; the body is valid during the call.
// It stops at the first error, its own or handle's, after which the stream is unusable.
func (d *Decoder) Feed(data []byte, handle func(Kind, []byte) *transport.CloseError) *transport.CloseError {
	if d.MidFrame() {
		d.partial = append(d.partial, data...)
		data = d.partial
	}
	for {
		kind, body, size, err := Cut(data)
		if err == nil && size > 0 {
			err = handle(kind, body)
		}
		if err != nil {
			d.partial = nil
			return err
		}
		if size == 0 {
			break
		}
		data = data[size:]
	}
	if len(data) != len(d.partial) {
		d.partial = append(Reuse(d.partial), data...)
	}
	return nil
}

// MidFrame reports whether the stream so far ends inside a frame.
func (d *Decoder) MidFrame() bool { return len(d.partial) > 0 }
