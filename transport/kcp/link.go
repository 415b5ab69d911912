package kcp

import (
	"bytes"
	"sync"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
)

// keepBytes is the largest idle send buffer that a connection keeps.
const keepBytes = 64 << 10

// A link is the state that the network's side of a conn works on.
type link struct {
	sync.Mutex
	arq     *arq // nil before the handshake is over, and after the end
	ended   bool
	decoder frame.Decoder
	serial  uint32 // of the last datagram sent with unreliable payloads
	serials serialWindow
	spare   []byte // swapped with conn.unreliable

	heard      time.Time
	sent       time.Time
	updated    time.Time
	progressed time.Time // the peer last acknowledged something, or had nothing to
	ackBy      time.Time // zero when no acknowledgement is owed
}

var scratchPool = sync.Pool{New: func() any { return new([maxDatagram]byte) }}

// open starts the link. Its first service sends a datagram, which completes the handshake.
func (c *conn) open() {
	c.link.Lock()
	defer c.link.Unlock()
	if !c.link.ended {
		now := time.Now()
		c.link.arq, c.link.heard, c.link.progressed = newARQ(), now, now
	}
}

// input takes a datagram that bears this connection's token.
func (c *conn) input(e envelope, now time.Time) {
	l := &c.link
	l.Lock()
	defer l.Unlock()
	switch {
	case l.arq == nil:
	case e.kind == kindReset:
		c.end(parseReset(e.body))
	case e.kind == kindData:
		l.heard = now
		if fault := c.inputData(e.body, now); fault != nil {
			c.reset(fault)
		} else if l.arq != nil {
			c.schedule()
		}
		c.tunnel.wake()
	}
}

func (c *conn) inputData(body []byte, now time.Time) *transport.CloseError {
	d, ok := parseData(body)
	if !ok {
		return frame.Errorf(transport.ErrProtocol, "a data datagram whose lengths do not add up")
	}
	if len(d.frames) > 0 && c.link.serials.fresh(d.serial) {
		for rest := d.frames; len(rest) > 0; {
			kind, payload, size, _ := frame.Cut(rest)
			if size == 0 || kind != frame.Unreliable {
				return frame.Errorf(transport.ErrProtocol, "a malformed unreliable payload")
			}
			c.deliver(transport.Unreliable, payload, now)
			rest = rest[size:]
		}
	}
	if len(d.segments) == 0 {
		return nil
	}
	return c.inputSegments(d.segments, now)
}

func (c *conn) inputSegments(segments []byte, now time.Time) *transport.CloseError {
	l, a := &c.link, c.link.arq
	acked, ok := a.input(segments)
	if !ok {
		return frame.Errorf(transport.ErrProtocol, "a malformed KCP segment")
	}
	if acked > 0 {
		l.progressed = now
		if c.queued.Add(-int64(acked)) > 0 {
			c.refill()
		}
	}

	scratch := scratchPool.Get().(*[maxDatagram]byte)
	defer scratchPool.Put(scratch)
	for chunk := a.read(scratch[:]); chunk != nil; chunk = a.read(scratch[:]) {
		var goodbye bool
		reason := l.decoder.Feed(chunk, func(kind frame.Kind, body []byte) *transport.CloseError {
			switch kind {
			case frame.Close:
				goodbye = true
				return frame.ParseReason(body)
			case frame.Receipt:
				return frame.Errorf(transport.ErrProtocol, "a receipt outside TLS")
			default:
				c.deliver(transport.Channel(kind), body, now)
				return nil
			}
		})
		if goodbye {
			c.writeReset(nil)
			c.end(reason)
			return nil
		}
		if reason != nil {
			return reason
		}
	}

	if l.ackBy.IsZero() && (a.unacked > 0 || len(a.held) > 0) {
		l.ackBy = now.Add(ackDelay)
	}
	if a.urgent {
		c.transmit(nil, now)
	}
	return nil
}

func (c *conn) deliver(ch transport.Channel, payload []byte, now time.Time) {
	if overflow := c.in.Push(ch, payload, now); overflow != nil {
		c.queueGoodbye(overflow)
	}
}

// refill tops KCP up from the send queue.
func (c *conn) refill() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.link.arq.fill(&c.reliable)
	if c.reliable.Len() == 0 && c.reliable.Cap() > keepBytes {
		c.reliable = bytes.Buffer{}
	}
}

// service does whatever is due: time-outs, flushes, acknowledgements, resends and keep-alives.
func (c *conn) service() {
	l := &c.link
	l.Lock()
	defer l.Unlock()
	if l.arq == nil {
		return
	}
	now := time.Now()
	if len(l.arq.sizes) == 0 {
		l.progressed = now
	}
	if reason := c.verdict(now); reason != nil {
		c.reset(reason)
		return
	}
	if now.Sub(l.updated) >= updateGap {
		c.send(now)
	}
	c.schedule()
}

func (c *conn) verdict(now time.Time) *transport.CloseError {
	switch {
	case now.Sub(c.link.heard) >= c.limits.IdleTimeout:
		return c.limits.Idle()
	case now.Sub(c.link.progressed) >= c.limits.StallTimeout:
		return c.limits.Stalled()
	case c.in.Reason() != nil && (!now.Before(c.closeDeadline()) || c.Queued() == 0):
		return c.in.Reason()
	}
	return nil
}

func (c *conn) send(now time.Time) {
	l := &c.link
	c.flushed.Store(false)
	c.refill()
	c.mu.Lock()
	frames := c.unreliable
	c.unreliable = l.spare
	c.mu.Unlock()

	l.arq.update()
	l.updated = time.Now() // no earlier than the time that KCP read
	if len(l.arq.held) > 0 || len(frames) > 0 || now.Sub(l.sent) >= c.limits.KeepAlive {
		c.transmit(frames, now)
	}
	l.ackBy = time.Time{}
	c.queued.Add(-int64(len(frames)))
	l.spare = frame.Reuse(frames)
}

// transmit packs the held segments and the unreliable frames into datagrams, at least one.
func (c *conn) transmit(frames []byte, now time.Time) {
	l, a := &c.link, c.link.arq
	scratch := scratchPool.Get().(*[maxDatagram]byte)
	defer scratchPool.Put(scratch)
	for segments := a.held; ; {
		d := data{segments: segments[:fitSegments(segments)]}
		d.frames = frames[:fitFrames(frames, maxSegments-len(d.segments)-serialSize)]
		if len(d.frames) > 0 {
			l.serial++
			d.serial = l.serial
		}
		c.host.write(d.append(appendEnvelope(scratch[:0], kindData, c.token, nil)), c.addr)
		segments, frames = segments[len(d.segments):], frames[len(d.frames):]
		if len(segments) == 0 && len(frames) == 0 {
			break
		}
	}
	a.held, a.urgent, a.unacked = frame.Reuse(a.held), false, 0
	l.sent, l.ackBy = now, time.Time{}
}

// fitFrames returns the size of as many leading frames as fit in room.
func fitFrames(frames []byte, room int) int {
	n := 0
	for n < len(frames) {
		_, _, size, _ := frame.Cut(frames[n:])
		if n+size > room {
			break
		}
		n += size
	}
	return n
}

// schedule asks for the next service. While the game flushes every tick, that time never comes.
func (c *conn) schedule() {
	l := &c.link
	wait := c.limits.KeepAlive - l.updated.Sub(l.sent)
	if len(l.arq.sizes) > 0 {
		wait = min(wait, ackDelay) // to look for segments to resend
	}
	if !l.ackBy.IsZero() {
		wait = min(wait, l.ackBy.Sub(l.updated))
	}
	if c.flushed.Load() {
		wait = 0
	}
	c.host.serviceAt(c, l.updated.Add(max(wait, updateGap)))
}

// abort ends the connection at once, telling the peer why if it can.
func (c *conn) abort(reason *transport.CloseError) {
	c.link.Lock()
	defer c.link.Unlock()
	c.reset(reason)
}

func (c *conn) reset(reason *transport.CloseError) {
	if c.link.arq != nil {
		c.in.End(reason)
		c.writeReset(frame.AppendReason(nil, c.in.Reason()))
	}
	c.end(reason)
}

// writeReset sends a reset twice, since nothing will be left to repeat it.
func (c *conn) writeReset(body []byte) {
	datagram := appendEnvelope(nil, kindReset, c.token, body)
	c.host.write(datagram, c.addr)
	c.host.write(datagram, c.addr)
}

// end lets go of everything but the packets that wait for Receive.
func (c *conn) end(reason *transport.CloseError) {
	l := &c.link
	if l.ended {
		return
	}
	c.in.End(reason)
	l.ended, l.arq, l.decoder, l.spare = true, nil, frame.Decoder{}, nil
	c.mu.Lock()
	c.reliable, c.unreliable = bytes.Buffer{}, nil
	c.queued.Store(0)
	c.mu.Unlock()
	c.host.release(c)
	c.tunnel.finish()
}
