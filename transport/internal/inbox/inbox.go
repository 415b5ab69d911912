// Package inbox holds a connection's received packets until the game asks for them.
package inbox

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kagami/kagami/transport"
)

// Overhead is what each packet counts against the limit, so that empty ones are bounded too.
const Overhead = 32

// Buffers up to these sizes are reused; larger ones, left by a burst, are let go.
const (
	keepBytes   = 64 << 10
	keepPackets = 1024
)

type entry struct {
	arrived time.Time
	size    int32
	channel transport.Channel
}

type batch struct {
	entries []entry
	data    []byte
}

// A Queue is a connection's receiving half and the record of why it closed.
// The zero Queue is open and has no limit.
type Queue struct {
	Limit int // in bytes; set before first use

	packets   atomic.Int64
	bytes     atomic.Int64
	discarded atomic.Bool
	reason    atomic.Pointer[transport.CloseError]

	mu      sync.Mutex
	filling batch

	// Only Receive touches these, so a payload stays valid while more arrive.
	draining     batch
	next, offset int
}

// Push copies a packet in. It returns the reason to close with when the packet would
// pass the limit. Packets for a closed queue are dropped.
func (q *Queue) Push(ch transport.Channel, payload []byte, arrived time.Time) *transport.CloseError {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.reason.Load() != nil {
		return nil
	}
	if q.Limit > 0 && q.bytes.Load()+int64(len(payload))+(q.packets.Load()+1)*Overhead > int64(q.Limit) {
		return &transport.CloseError{
			Reason: transport.ErrTooSlow,
			Text:   fmt.Sprintf("the receive queue passed %d bytes", q.Limit),
		}
	}
	q.filling.entries = append(q.filling.entries, entry{arrived, int32(len(payload)), ch})
	q.filling.data = append(q.filling.data, payload...)
	q.bytes.Add(int64(len(payload)))
	q.packets.Add(1)
	return nil
}

// Receive implements transport.Conn. It takes no lock when the queue is empty.
func (q *Queue) Receive() (transport.Packet, bool, error) {
	// The reason is read first: once it is set, the count can no longer rise.
	reason := q.reason.Load()
	if q.next == len(q.draining.entries) {
		q.recycle()
		if q.packets.Load() > 0 {
			q.mu.Lock()
			q.filling, q.draining = q.draining, q.filling
			q.mu.Unlock()
		}
	}
	if q.discarded.Load() {
		q.draining, q.next = batch{}, 0
		return transport.Packet{}, false, q.reason.Load()
	}
	if q.next == len(q.draining.entries) {
		if reason != nil {
			return transport.Packet{}, false, reason
		}
		return transport.Packet{}, false, nil
	}
	e := q.draining.entries[q.next]
	end := q.offset + int(e.size)
	payload := q.draining.data[q.offset:end:end]
	q.next, q.offset = q.next+1, end
	q.bytes.Add(-int64(e.size))
	q.packets.Add(-1)
	return transport.Packet{Payload: payload, Channel: e.channel, Arrived: e.arrived}, true, nil
}

func (q *Queue) recycle() {
	if q.next == 0 {
		return
	}
	b := &q.draining
	if cap(b.data) > keepBytes || cap(b.entries) > keepPackets {
		*b = batch{}
	}
	b.entries, b.data = b.entries[:0], b.data[:0]
	q.next, q.offset = 0, 0
}

// Bytes returns the size of the payloads that wait to be received.
func (q *Queue) Bytes() int {
	if q.discarded.Load() {
		return 0
	}
	return int(q.bytes.Load())
}

// Reason returns why the queue closed, or nil while it is open.
func (q *Queue) Reason() *transport.CloseError { return q.reason.Load() }

// End closes the queue behind the packets that it holds, and reports whether it was open.
func (q *Queue) End(reason *transport.CloseError) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.reason.CompareAndSwap(nil, reason)
}

// Discard is End for a close on this side: it also drops the packets.
// A nil reason stands for ErrClosed.
func (q *Queue) Discard(reason *transport.CloseError) bool {
	if reason == nil {
		reason = &transport.CloseError{Reason: transport.ErrClosed}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	wasOpen := q.reason.CompareAndSwap(nil, reason)
	q.discarded.Store(true)
	q.filling = batch{}
	return wasOpen
}

// CheckSend returns the error, if any, that the connection's Send owes its caller.
func (q *Queue) CheckSend(ch transport.Channel, payload []byte) error {
	if reason := q.reason.Load(); reason != nil {
		return reason
	}
	if len(payload) > transport.MaxPayload {
		return fmt.Errorf("%w: a payload of %d bytes, and the limit is %d",
			transport.ErrTooLarge, len(payload), transport.MaxPayload)
	}
	if ch > transport.Unreliable {
		return fmt.Errorf("transport: there is no channel %d", ch)
	}
	return nil
}
