package netserver

import (
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/kagami/kagami/internal/closure"
	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/resume"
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
	handled      int       // in this tick
	arrived      time.Time // when the latest did
	roundTrip    roundTrip
	// What it would have been allowed while it was interrupted, and has not used since.
	spareCount, spareBytes float64
}

func (in *input) limit(l Limits) {
	in.count = rate.NewLimiter(rate.Limit(l.InputRate), burstSeconds*l.InputRate)
	in.bytes = rate.NewLimiter(rate.Limit(l.InputByteRate), max(burstSeconds*l.InputByteRate, l.MessageBytes))
}

// allowFor lets a client that resumes now send what it has saved up.
func (in *input) allowFor(config Config, now time.Time) {
	l, absent, longest := &config.Limits, now.Sub(in.arrived).Seconds(), (config.ResumeWindow + resume.Silence).Seconds()
	in.spareCount = min(in.spareCount+absent*float64(l.InputRate), longest*float64(l.InputRate))
	in.spareBytes = min(in.spareBytes+absent*float64(l.InputByteRate), longest*float64(l.InputByteRate))
	in.arrived = now
}

// allow takes n from what is spare or else from the limiter, and reports whether either had it.
func allow(limiter *rate.Limiter, spare *float64, at time.Time, n int) bool {
	if *spare >= float64(n) {
		*spare -= float64(n)
		return true
	}
	return limiter.AllowN(at, n)
}

// receive handles what had arrived by now, up to a share for each connection, so that no
// client can hold a tick open. The rest waits.
func (s *Server) receive(now time.Time) {
	d := &s.decoding
	d.startTick(len(s.conns.list))
	s.readied = 0
	for i, c := range s.conns.list {
		prefetchForInput(s.conns.list, i)
		in := &c.input
		if in.handled, in.account.used = 0, max(0, in.account.used-d.share); !in.account.queued && !c.IsInterrupted() && !c.waitsToJoin() {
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
		// A function for this choice would copy the packet, which costs more than an idle link's Receive.
		var packet transport.Packet
		var ok bool
		var err error
		if c.predictor == nil {
			packet, ok, err = c.link.Receive()
		} else {
			packet, ok, err = c.predictor.buffer.Receive(c.link, now)
		}
		if err != nil {
			c.loseLink(closure.Of(err))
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
	if in.arrived = packet.Arrived; c.resume != nil {
		c.countInput(packet.Payload)
	}
	if c.arrival != nil {
		c.noteArrived()
	}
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

// limitTime returns the time by which rates are limited. Ticks that are stepped faster than
// the clock, as in a test, count as time too.
func (s *Server) limitTime(at time.Time) time.Time {
	return s.started.Add(max(at.Sub(s.started), s.Time()))
}

func (c *Conn) checkLimits(packet transport.Packet) error {
	s, at := c.server, c.server.limitTime(packet.Arrived)
	switch size, l := len(packet.Payload), &s.config.Limits; {
	case size > c.inputLimit():
		return fmt.Errorf("%w: an input of %d bytes, past %d", transport.ErrTooLarge, size, c.inputLimit())
	case !allow(c.input.count, &c.input.spareCount, at, 1):
		return fmt.Errorf("%w: over %d inputs a second", transport.ErrTooFrequent, l.InputRate)
	case !allow(c.input.bytes, &c.input.spareBytes, at, size):
		return fmt.Errorf("%w: over %d bytes a second", transport.ErrTooFrequent, l.InputByteRate)
	}
	return nil
}

func (c *Conn) dispatch(packet transport.Packet) error {
	switch {
	case c.leaving != nil && c.ignores(packet.Payload):
		return nil
	case c.arrival != nil && packet.Channel == transport.Reliable:
		return c.dispatchHeld(packet)
	}
	return c.dispatchOwn(packet)
}

// dispatchOwn handles an input that was made for this server.
func (c *Conn) dispatchOwn(packet transport.Packet) error {
	r := wire.NewReader(packet.Payload)
	switch kind := r.Byte(); kind {
	case wire.InCall, wire.InUnreliableCall:
		claim := c.readClaim(&r)
		if call := r.Call(); r.End() == nil {
			return c.handleClaimedCall(call, claim)
		}
	case wire.InWrites:
		return c.handleWrites(r)
	case wire.InInput:
		return c.handleInput(r)
	case wire.InPredict:
		return c.handlePredict(r)
	case wire.InFollow, wire.InStay:
		return c.handleFollow(kind, r)
	case wire.InReady:
		if epoch := r.Uvarint(); r.End() == nil {
			c.handleReady(epoch)
		}
	case wire.InAck:
		claim := c.readClaim(&r)
		if tick, held := r.Uvarint(), r.Uvarint(); r.End() == nil {
			c.handleAck(tick, held, packet.Arrived)
			c.followLag(claim)
		}
	case wire.InAnswer: // to a login that has passed without it
	default:
		r.Failf("an input has the unknown kind %d", kind)
	}
	return r.Err()
}
