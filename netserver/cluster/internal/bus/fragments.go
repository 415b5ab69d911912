package bus

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"maps"
	"time"
)

// A NATS message is a header and one fragment of a body. The header is a u8 version, a u8 kind, the
// sender and the request's number as u64, and the body's length and the fragment's offset as u32.
const (
	version     = 1
	headerBytes = 2 + 2*8 + 2*4
	// abandonAfter is how long the fragments of a sender that has gone silent are kept.
	abandonAfter = 30 * time.Second
)

type header struct {
	kind    Kind
	sender  uint64
	request uint64 // 0 if it wants no answer
}

// split yields each NATS message of a body, in the same memory.
func split(buffer []byte, head header, body []byte, maxPayload int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for offset, le := 0, binary.LittleEndian; ; {
			end := min(len(body), offset+max(1, maxPayload-headerBytes))
			buffer = le.AppendUint64(le.AppendUint64(append(buffer[:0], version, byte(head.kind)), head.sender), head.request)
			buffer = append(le.AppendUint32(le.AppendUint32(buffer, uint32(len(body))), uint32(offset)), body[offset:end]...)
			if offset = end; !yield(buffer) || end == len(body) {
				return
			}
		}
	}
}

// An assembler joins each sender's fragments, which follow one another.
type assembler map[uint64]*partial

type partial struct {
	head   header
	length int
	body   []byte
	since  time.Time
}

// add returns a nil body until a message is whole. It drops one that has lost a fragment.
func (a assembler) add(data []byte, now time.Time) (head header, body []byte, err error) {
	if len(data) < headerBytes || data[0] != version {
		return head, nil, fmt.Errorf("it is not a message of version %d", version)
	}
	le, fragment := binary.LittleEndian, data[headerBytes:]
	head = header{Kind(data[1]), le.Uint64(data[2:]), le.Uint64(data[10:])}
	length, offset := uint64(le.Uint32(data[18:])), uint64(le.Uint32(data[22:]))
	if length > MaxBytes || offset+uint64(len(fragment)) > length {
		return head, nil, errors.New("its length is wrong")
	}
	p := a[head.sender]
	delete(a, head.sender)
	switch {
	case len(fragment) == int(length):
		return head, fragment, nil
	case offset == 0:
		maps.DeleteFunc(a, func(_ uint64, p *partial) bool { return now.Sub(p.since) > abandonAfter })
		p = &partial{head: head, length: int(length), since: now}
	case p == nil || p.head != head || p.length != int(length) || len(p.body) != int(offset):
		return head, nil, nil
	}
	if p.body = append(p.body, fragment...); len(p.body) == p.length {
		return head, p.body, nil
	}
	a[head.sender] = p
	return head, nil, nil
}
