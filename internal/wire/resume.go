package wire

import (
	"encoding/binary"
	"time"
)

// MaxResumeWindow is the longest that a server may keep a session whose link is lost.
const MaxResumeWindow = 24 * time.Hour

// A Ticket lets a client resume its session. The zero Ticket is none.
type Ticket [16]byte

// Valid reports whether t is a ticket at all.
func (t Ticket) Valid() bool { return t != Ticket{} }

func (t Ticket) append(b []byte) []byte {
	if !t.Valid() {
		return append(b, 0)
	}
	return AppendBytes(b, t[:])
}

func (r *Reader) ticket() (t Ticket) {
	b := r.Bytes()
	if len(b) != 0 && len(b) != len(t) {
		r.Failf("a ticket of %d bytes", len(b))
	}
	copy(t[:], b)
	return t
}

// Resumed answers a hello that has a ticket.
type Resumed struct {
	// Ticket is the next one. Without one the session is over, and the link's close says why.
	Ticket Ticket
	// Received counts the client's reliable payloads that the server has handled in this session.
	Received uint64
}

// Append appends the payload.
func (m Resumed) Append(b []byte) []byte {
	return binary.AppendUvarint(m.Ticket.append(append(b, OutResumed)), m.Received)
}

// ParseResumed reads a payload. What later versions append is ignored.
func ParseResumed(payload []byte) (Resumed, error) {
	r := NewReader(payload)
	if kind := r.Byte(); kind != OutResumed {
		r.Failf("the answer to a resume has kind %d", kind)
	}
	m := Resumed{r.ticket(), r.Uvarint()}
	return m, r.Err()
}
