package netserver

import (
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/kagami/kagami/internal/closure"
	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// burstSeconds is how many seconds' worth of input may arrive at once, after a stall on the way.
const burstSeconds = 5

// input is what a server keeps about what one client sends.
type input struct {
	count, bytes *rate.Limiter
	requests     map[uint64]uint64 // the tick of each that awaits its reply
	account      decodeAccount
	handled      int // in this tick
	rtt          time.Duration
}

func (in *input) limit(l Limits) {
	in.count = rate.NewLimiter(rate.Limit(l.InputRate), burstSeconds*l.InputRate)
	in.bytes = rate.NewLimiter(rate.Limit(l.InputByteRate), max(burstSeconds*l.InputByteRate, l.MessageBytes))
}

// receive handles what had arrived by now, up to a share for each connection, so that no
// client can hold a tick open. The rest waits.
func (s *Server) receive(now time.Time) {
	d := &s.decoding
	d.startTick(len(s.conns.list))
	for i, c := range s.conns.list {
		prefetchForInput(s.conns.list, i)
		in := &c.input
		if in.handled, in.account.used = 0, max(0, in.account.used-d.share); !in.account.queued {
			c.receive(now)
		}
	}
	for left := d.budget; left > 0 && len(d.queue) > 0; {
		if c, packet := d.next(); c.reason == nil {
			cost := c.handle(packet)
			if c.input.account.served, left = c.input.account.served+cost, left-cost; !packet.Arrived.After(now) {
				c.receive(now)
			}
		}
	}
}

// receive handles c's inputs until one has to wait for its turn.
func (c *Conn) receive(now time.Time) {
	s, in := c.server, &c.input
	for in.handled < s.inputsPerTick && c.reason == nil {
		packet, ok, err := c.link.Receive()
		if err != nil {
			c.end(closure.Of(err), true)
		}
		if !ok || !s.decoding.admits(c, packet) {
			return
		}
		if in.account.used += c.handle(packet); packet.Arrived.After(now) {
			return
		}
	}
}

// handle returns what the input cost to decode.
func (c *Conn) handle(packet transport.Packet) pack.Cost {
	s, in := c.server, &c.input
	s.stats.Inputs++
	s.stats.BytesReceived += uint64(len(packet.Payload))
	in.handled++
	in.account.spent = readCost(packet)
	c.run(func() {
		err := c.checkLimits(packet)
		if err == nil {
			err = c.dispatch(packet)
		}
		if err != nil {
			c.fault(err)
		}
	})
	return in.account.spent
}

func (c *Conn) checkLimits(packet transport.Packet) error {
	s := c.server
	// Ticks that are stepped faster than the clock, as in a test, count as time too.
	at := s.started.Add(max(packet.Arrived.Sub(s.started), s.Time()))
	switch size, l := len(packet.Payload), &s.config.Limits; {
	case size > l.MessageBytes:
		return fmt.Errorf("%w: an input of %d bytes, past %d", transport.ErrTooLarge, size, l.MessageBytes)
	case !c.input.count.AllowN(at, 1):
		return fmt.Errorf("%w: over %d inputs a second", transport.ErrTooFrequent, l.InputRate)
	case !c.input.bytes.AllowN(at, size):
		return fmt.Errorf("%w: over %d bytes a second", transport.ErrTooFrequent, l.InputByteRate)
	}
	return nil
}

func (c *Conn) dispatch(packet transport.Packet) error {
	r := wire.NewReader(packet.Payload)
	switch kind := r.Byte(); kind {
	case wire.InCall:
		if call := r.Call(); r.End() == nil {
			return c.handleCall(call)
		}
	case wire.InWrites:
		return c.handleWrites(r)
	case wire.InReady:
		if epoch := r.Uvarint(); r.End() == nil {
			c.handleReady(epoch)
		}
	case wire.InAck:
		if tick, held := r.Uvarint(), r.Uvarint(); r.End() == nil {
			c.measure(tick, held, packet.Arrived)
		}
	default:
		r.Failf("an input has the unknown kind %d", kind)
	}
	return r.Err()
}

// measure takes a round trip from a client's word that it held the frame of tick for so many
// microseconds before it answered.
func (c *Conn) measure(tick, held uint64, arrived time.Time) {
	s := c.server
	if tick >= s.TickNumber() || s.TickNumber()-tick > uint64(len(s.output.sentAt)) {
		return
	}
	elapsed := max(0, arrived.Sub(s.started)-s.output.sentAt[tick%uint64(len(s.output.sentAt))])
	sample := elapsed - time.Duration(min(held, uint64(elapsed.Microseconds())))*time.Microsecond
	if c.input.rtt == 0 {
		c.input.rtt = sample
	}
	c.input.rtt += (sample - c.input.rtt) / 4
	c.peer.SendRTT(c.input.rtt)
}
