package kcp

import (
	"sync"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/kcp/internal/arq"
)

const (
	// flushGap is the least time between two flushes. Closer ones share a datagram.
	flushGap = 10 * time.Millisecond
	// keepAlive is the longest that a link stays quiet, so that a second of silence means trouble.
	keepAlive = 250 * time.Millisecond
	// sampleLifetime is how long a measured round trip is taken for current.
	sampleLifetime = time.Second
)

// A link is the state that the network's side of a conn works on.
type link struct {
	sync.Mutex
	stream  *arq.Stream // nil before the handshake is over, and after the end
	opened  time.Time   // the stream's time 0
	ended   bool
	route   route
	moved   time.Time // when the route was last proved
	decoder frame.Decoder
	serial  uint32 // of the last datagram sent with unreliable payloads
	serials serialWindow
	spare   outbox // swapped with conn.out

	heard      time.Time
	sent       time.Time
	flushed    time.Time
	progressed time.Time // the peer last acknowledged something, or had nothing to
}

func (l *link) age(now time.Time) time.Duration { return now.Sub(l.opened) }

var scratchPool = sync.Pool{New: func() any { return new([maxDatagram]byte) }}

// open starts the link. Its first service sends a datagram, which completes the handshake.
func (c *conn) open(to route, now time.Time) {
	l := &c.link
	l.Lock()
	defer l.Unlock()
	if !l.ended {
		l.stream, l.route = arq.New(), to
		l.opened, l.moved, l.heard, l.progressed = now, now, now, now
		c.publish()
	}
}

// input takes a datagram that bears this connection's token, and comes by its route.
func (c *conn) input(e envelope) {
	l := &c.link
	l.Lock()
	defer l.Unlock()
	switch {
	case l.stream == nil:
	case e.kind == kindReset:
		c.end(parseReset(e.body))
	case e.kind == kindData:
		now := time.Now() // under the lock, so that the stream's time never runs backwards
		l.heard = now
		if fault := c.inputData(e.body, now); fault != nil {
			c.reset(fault)
		} else if l.stream != nil {
			if l.stream.Due() <= l.age(now) {
				c.transmit(nil, now)
			}
			c.schedule(now)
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

func (c *conn) inputSegments(segments []byte, now time.Time) (reason *transport.CloseError) {
	l := &c.link
	if !arq.Valid(segments) {
		return frame.Errorf(transport.ErrProtocol, "a malformed KCP segment")
	}
	var goodbye bool
	handle := func(kind frame.Kind, body []byte) *transport.CloseError {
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
	}
	acked := l.stream.Input(segments, l.age(now), func(chunk []byte) bool {
		reason = l.decoder.Feed(chunk, handle)
		return reason == nil
	})
	if acked > 0 {
		l.progressed = now
		c.queued.Add(-int64(acked))
	}
	if goodbye {
		c.writeReset(nil)
		c.end(reason)
		return nil
	}
	return reason
}

func (c *conn) deliver(ch transport.Channel, payload []byte, now time.Time) {
	if overflow := c.in.Push(ch, payload, now); overflow != nil {
		c.queueGoodbye(overflow)
	}
}

// service does whatever is due: time-outs, flushes, acknowledgements, resends and keep-alives.
func (c *conn) service() {
	l := &c.link
	l.Lock()
	defer l.Unlock()
	if l.stream == nil {
		return
	}
	now := time.Now()
	if l.stream.Unconfirmed() == 0 {
		l.progressed = now
	}
	if reason := c.verdict(now); reason != nil {
		c.reset(reason)
		return
	}
	flushed := now.Sub(l.flushed) >= flushGap && c.flush(now)
	if !flushed && (l.stream.Due() <= l.age(now) || now.Sub(l.sent) >= c.keepAlive()) {
		c.transmit(nil, now)
	}
	c.schedule(now)
}

func (c *conn) keepAlive() time.Duration { return min(keepAlive, c.limits.KeepAlive) }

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

// flush sends what the game has queued, and reports whether there was any.
func (c *conn) flush(now time.Time) bool {
	l := &c.link
	c.flushed.Store(false)
	c.mu.Lock()
	out := c.out
	c.out = l.spare
	c.mu.Unlock()
	l.spare = outbox{frame.Reuse(out.reliable), frame.Reuse(out.unreliable)}
	if len(out.reliable)+len(out.unreliable) == 0 {
		return false
	}
	l.flushed = now
	l.stream.Write(out.reliable, l.age(now))
	c.transmit(out.unreliable, now)
	c.queued.Add(-int64(len(out.unreliable)))
	return true
}

// transmit sends what the stream has ready and the unreliable frames, or else a keep-alive if one is due.
func (c *conn) transmit(frames []byte, now time.Time) {
	l := &c.link
	scratch := scratchPool.Get().(*[maxDatagram]byte)
	defer scratchPool.Put(scratch)
	if now.Sub(l.heard) > c.keepAlive()*5/4 {
		// The peer's own keep-alives may be rarer, or may be going to an address that we have lost.
		l.stream.Ping(l.age(now), c.keepAlive())
	} else {
		l.stream.Ping(l.age(now), sampleLifetime)
	}
	header := appendEnvelope(scratch[:0], kindData, c.token, nil)
	for {
		// The segments are packed where data.append puts them.
		d := data{segments: l.stream.Pack(scratch[dataHeader:dataHeader], l.age(now))}
		d.frames = frames[:fitFrames(frames, arq.MaxSegments-len(d.segments)-serialSize)]
		if len(d.frames) > 0 {
			l.serial++
			d.serial, frames = l.serial, frames[len(d.frames):]
		} else if len(d.segments) == 0 && now.Sub(l.sent) < c.keepAlive() {
			return
		}
		c.host.write(d.append(header), l.route)
		l.sent = now
	}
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
func (c *conn) schedule(now time.Time) {
	l := &c.link
	next := min(l.stream.Due(), l.age(l.sent)+c.keepAlive())
	if c.in.Reason() != nil {
		next = min(next, l.age(now)+flushGap) // to end as soon as the goodbye is through, or overdue
	}
	if c.flushed.Load() {
		next = min(next, max(0, l.age(l.flushed))+flushGap)
	}
	c.host.serviceAt(c, l.opened.Add(max(next, 0)))
	c.publish()
}

// abort ends the connection at once, telling the peer why if it can.
func (c *conn) abort(reason *transport.CloseError) {
	c.link.Lock()
	defer c.link.Unlock()
	c.reset(reason)
}

func (c *conn) reset(reason *transport.CloseError) {
	if c.link.stream != nil {
		c.in.End(reason)
		c.writeReset(frame.AppendReason(nil, c.in.Reason()))
	}
	c.end(reason)
}

// writeReset sends a reset twice, since nothing will be left to repeat it.
func (c *conn) writeReset(body []byte) {
	datagram := appendEnvelope(nil, kindReset, c.token, body)
	c.host.write(datagram, c.link.route)
	c.host.write(datagram, c.link.route)
}

// end lets go of everything but the packets that wait for Receive.
func (c *conn) end(reason *transport.CloseError) {
	l := &c.link
	if l.ended {
		return
	}
	c.in.End(reason)
	l.ended, l.stream, l.decoder, l.spare = true, nil, frame.Decoder{}, outbox{}
	c.mu.Lock()
	c.out, c.gauge.overdue = outbox{}, time.Time{}
	c.queued.Store(0)
	c.mu.Unlock()
	c.host.release(c)
	c.tunnel.finish()
}
