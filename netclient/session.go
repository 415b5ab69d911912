package netclient

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// A session is one connection, and all that the client holds because of it.
type session struct {
	*Client
	link     transport.Conn
	host     *cast.HostConn
	now      func() time.Time // the client's only source of the time
	deadline time.Time        // for being admitted
	admitted bool
	reason   *transport.CloseError

	dialers      dialers
	links        int        // counts them
	heard        time.Time  // when the latest packet arrived
	login        wire.Hello // once admitted, the one that resumes
	challenges   int        // on this link
	redirects    int
	resumeWindow time.Duration
	interruption *interruption // nil while it has a link
	outbox       outbox
	transfer     *transfer // nil unless the server is sending it to another
	switched     bool      // the frame at hand is the first of a transfer's target
	teleported   []uint64  // by that frame

	fragments  wire.Assembler
	decoder    *wire.Decoder
	frame      wire.Frame  // the latest
	unreliable []wire.Call // of the latest payload of them
	early      earlyCalls
	timeline   *timeline // nil without Config.Timeline

	binding
	interpolatesFields bool // some type does
	world              state.World
	scene              string
	sceneCounter       uint64 // what the scene's own ready quotes
	readyCounter       uint64 // what Client.Ready quotes
	tick               uint64 // of the latest frame
	frameArrived       time.Time
	acknowledged       uint64 // the tick that was last acknowledged
	clock              clock
	stamps             bool // the server rewinds, and is told what the client shows

	replicas   map[uint64]*replica
	byEntity   map[*state.Entity]*replica // by the entity of the object that the game has
	moving     []*replica
	leading    []*replica
	sorted     []*replica // nil when out of date
	player     *replica
	pending    int      // spawns that the server holds back
	spawning   *replica // whose arrival the callbacks are hearing of
	events     eventQueue
	requests   requests
	writes     writes
	prediction prediction
	respacing  respacing
	drawDepth  int // counts the descendants for which an object is being drawn

	out []byte
}

// A clockedLink has a clock of its own, on which it also stamps the arrival of its packets.
type clockedLink interface{ Now() time.Time }

func newSession(c *Client, link transport.Conn, dialers dialers) *session {
	s := &session{Client: c, dialers: dialers, login: c.hello, now: time.Now}
	if clocked, ok := link.(clockedLink); ok {
		s.now = clocked.Now
	}
	s.setLink(link)
	s.heard = s.now()
	s.deadline = s.now().Add(c.config.ConnectTimeout)
	s.replicas, s.byEntity = map[uint64]*replica{}, map[*state.Entity]*replica{}
	return s
}

func (s *session) setLink(link transport.Conn) {
	s.link, s.links, s.fragments, s.challenges = link, s.links+1, wire.Assembler{}, 0
	if !s.admitted {
		if s.host, _ = link.(*cast.HostConn); s.host != nil {
			s.host.Share()
		}
	}
}

// advance is the session's share of a Tick.
func (s *session) advance() {
	now := s.now()
	steps(
		func() { s.sendWritesIfDue(now) },
		func() { s.receive(now) },
		func() { s.advanceTransfer(now) },
		func() { s.keepLink(now) },
		func() { s.predict(now) },
		func() {
			switch {
			case s.reason != nil:
			case s.interruption != nil:
				s.clock.advance(now, s.tick)
				s.enterDueSpaces()
				s.playDue()
			case s.admitted:
				s.clock.advance(now, s.tick)
				s.enterDueSpaces()
				steps(s.playDue, func() { s.requests.expire(now, s.config.RequestTimeout) }, func() { s.sendWritesIfDue(now) }, s.acknowledge, s.link.Flush)
			case !now.Before(s.deadline):
				s.end(fmt.Errorf("%w: not admitted within %v", transport.ErrTimeout, s.config.ConnectTimeout))
			}
		},
	)
}

func (s *session) sendReady(counter uint64) {
	s.out = binary.AppendUvarint(append(s.out[:0], wire.InReady), counter)
	s.transmit(transport.Reliable, s.out)
}

// acknowledge answers a frame once a second, so that the server can measure the round trip.
func (s *session) acknowledge() {
	if !s.frameArrived.IsZero() && (s.acknowledged == 0 || s.tick-s.acknowledged >= s.clock.rate) {
		s.acknowledged = s.tick
		held := max(0, s.now().Sub(s.frameArrived))
		s.out = binary.AppendUvarint(binary.AppendUvarint(s.beginStamped(wire.InAck), s.serverTick()), uint64(held.Microseconds()))
		s.transmit(transport.Unreliable, s.out)
	}
}

// windUp gives every start callback its stop, and every request its outcome.
func (s *session) windUp() {
	s.dropTransfer(s.reason)
	s.events.abandon()
	s.dropAll(Disconnected)
	steps(s.dispatch, func() { s.requests.failAll(s.reason) })
}
