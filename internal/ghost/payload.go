package ghost

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/internal/wire"
)

// docs/ghosts.md describes these bytes.
const (
	magic   = "KGZL"
	version = 1
)

// The kinds of payload.
const (
	kindSubscribe = iota + 1
	kindPart
	kindCalls
)

// A message is a payload, parsed. Which part it has goes by its kind.
type message struct {
	kind         byte
	zone         string // that sent it
	subscription subscription
	part         part
	calls        []*Call
}

// A subscription asks for a stream. One with a new session asks for a new stream.
type subscription struct {
	address string
	session uint64
}

// A part is a tick's body, or a piece of a large one.
type part struct {
	session     uint64
	stream      uint32
	sequence    uint64 // counts the stream's parts from 0
	first, last bool   // of its body
	bytes       []byte
}

const (
	partFirst = 1 << iota
	partLast
)

func appendHead(b []byte, kind byte, zone string) []byte {
	return wire.AppendBytes(append(append(b, magic...), version, kind), zone)
}

func (s subscription) payload(zone string) []byte {
	return binary.AppendUvarint(wire.AppendBytes(appendHead(nil, kindSubscribe, zone), s.address), s.session)
}

func (p *part) payload(zone string) []byte {
	const headBytes = 40
	b := binary.AppendUvarint(appendHead(make([]byte, 0, headBytes+len(zone)+len(p.bytes)), kindPart, zone), p.session)
	b = binary.AppendUvarint(binary.LittleEndian.AppendUint32(b, p.stream), p.sequence)
	return append(append(b, flagIf(p.first, partFirst)|flagIf(p.last, partLast)), p.bytes...)
}

func flagIf(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}

func parse(payload []byte) (m message, err error) {
	rest, ok := bytes.CutPrefix(payload, []byte(magic))
	if !ok {
		return m, fmt.Errorf("it does not start with %q", magic)
	}
	r := wire.NewReader(rest)
	if v := r.Byte(); v != version {
		r.Failf("%w: it has version %d, and this zone reads %d", wire.ErrVersion, v, version)
	}
	switch m.kind, m.zone = r.Byte(), r.Text(); m.kind {
	case kindSubscribe:
		m.subscription = subscription{r.Text(), r.Uvarint()}
	case kindPart:
		m.part = part{session: r.Uvarint(), stream: r.Uint32(), sequence: r.Uvarint()}
		flags := r.Byte()
		m.part.first, m.part.last, m.part.bytes = flags&partFirst != 0, flags&partLast != 0, r.Rest()
	case kindCalls:
		for r.More() {
			m.calls = append(m.calls, readCall(&r))
		}
	default:
		r.Failf("it has the unknown kind %d", m.kind)
	}
	return m, r.Err()
}

// A body is what a stream carries for one tick.
type body struct {
	// The first of a stream has the address of its sender's instance, and its welcome.
	address string
	welcome []byte
	replication.LinkFrame
}

func (bd *body) append(b []byte) []byte {
	b = wire.AppendBytes(b, bd.address)
	for _, section := range [...][]byte{bd.welcome, bd.Frame, bd.States, bd.Passed, bd.Calls} {
		b = wire.AppendBytes(b, section)
	}
	return b
}

// parseBody ignores what later versions append.
func parseBody(b []byte) (body, error) {
	r := wire.NewReader(b)
	bd := body{r.Text(), r.Bytes(), replication.LinkFrame{Frame: r.Bytes(), States: r.Bytes(), Passed: r.Bytes(), Calls: r.Bytes()}}
	return bd, r.Err()
}

// The flags of a call.
const (
	callAhead = 1 << iota
	callPinned
	callSession
)

func (c *Call) append(b []byte) []byte {
	s := &c.Sender
	b = append(b, byte(c.Kind), c.hops, flagIf(c.ahead, callAhead)|flagIf(s.Pinned, callPinned)|flagIf(s.HasSession, callSession))
	b = binary.AppendUvarint(binary.AppendUvarint(b, c.Target), c.About)
	if b = wire.AppendBytes(wire.AppendBytes(b, c.Message), c.Body); c.Kind != Command {
		return b
	}
	b = wire.AppendBytes(wire.AppendBytes(binary.AppendUvarint(b, s.Player), s.Session), s.Address)
	b = binary.AppendUvarint(b, uint64(len(s.Viewpoints)))
	for _, id := range s.Viewpoints {
		b = binary.AppendUvarint(b, id)
	}
	return b
}

func readCall(r *wire.Reader) *Call {
	c := &Call{Kind: Kind(r.Below(int(kinds), "the kind of a call")), hops: r.Byte()}
	s, flags := &c.Sender, r.Byte()
	c.ahead, s.Pinned, s.HasSession = flags&callAhead != 0, flags&callPinned != 0, flags&callSession != 0
	if c.Target, c.About, c.Message, c.Body = r.Uvarint(), r.Uvarint(), r.Text(), r.Bytes(); c.Kind != Command {
		return c
	}
	s.Player, s.Session, s.Address = r.Uvarint(), r.Bytes(), r.Text()
	for range r.Below(MaxViewpoints+1, "the number of viewpoints") {
		s.Viewpoints = append(s.Viewpoints, r.Uvarint())
	}
	return c
}
