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
	deadline time.Time // for being admitted
	admitted bool
	reason   *transport.CloseError

	binding
	world state.World
	scene string
	epoch uint64
	tick  uint64
	clock clock

	replicas   map[uint64]*replica
	shown      map[*state.Entity]*replica // by the entity of the object that the game has
	moving     []*replica
	sorted     []*replica // nil when out of date
	player     *replica
	announcing *replica // whose arrival the callbacks are hearing of
	agenda     agenda
	requests   requests
	writes     writes

	parts []byte // of a payload that is still arriving
	out   []byte
}

func newSession(c *Client, link transport.Conn) *session {
	s := &session{Client: c, link: link, deadline: time.Now().Add(c.config.ConnectTimeout)}
	s.host, _ = link.(*cast.HostConn)
	s.replicas, s.shown = map[uint64]*replica{}, map[*state.Entity]*replica{}
	return s
}

func (s *session) advance(now time.Time) {
	s.sendWritesIfDue(now)
	s.receive(now)
	if s.reason != nil {
		return
	}
	if !s.admitted {
		if !now.Before(s.deadline) {
			s.end(fmt.Errorf("%w: not admitted within %v", transport.ErrTimeout, s.config.ConnectTimeout))
		}
		return
	}
	s.clock.advance(now, s.tick)
	s.requests.expire(now)
	s.sendWritesIfDue(now)
	s.acknowledge()
	s.link.Flush()
}

// receive stops at the first packet that came after now, so that no server can keep it going.
func (s *session) receive(now time.Time) {
	for s.reason == nil {
		packet, ok, err := s.link.Receive()
		if s.end(err); !ok {
			return
		}
		if s.end(s.assemble(packet)); packet.Arrived.After(now) {
			return
		}
	}
}

// assemble joins the parts of a large payload.
func (s *session) assemble(packet transport.Packet) error {
	payload := packet.Payload
	if len(payload) == 0 || payload[0] != wire.OutFragment && payload[0] != wire.OutLastFragment {
		return s.handle(payload, packet.Arrived)
	}
	if len(s.parts)+len(payload)-1 > wire.MaxFrameBytes {
		return fmt.Errorf("%w: a frame of over %d bytes", transport.ErrTooLarge, wire.MaxFrameBytes)
	}
	if s.parts = append(s.parts, payload[1:]...); payload[0] == wire.OutFragment {
		return nil
	}
	whole := s.parts
	s.parts = nil
	return s.handle(whole, packet.Arrived)
}

func (s *session) handle(payload []byte, arrived time.Time) error {
	r := wire.NewReader(payload)
	switch kind := r.Byte(); {
	case kind == wire.OutCalls && !s.admitted:
		return nil // it has overtaken the welcome
	case !s.admitted:
		return s.greet(payload)
	case kind == wire.OutCalls:
		s.readCalls(&r)
	case kind == wire.OutFrame:
		s.applyFrame(&r, s.tick+1, arrived)
	case kind == wire.OutFrameAt:
		s.applyFrame(&r, r.Uvarint(), arrived)
	default:
		return fmt.Errorf("a payload has the unknown kind %d", kind)
	}
	if r.Err() != nil {
		return fmt.Errorf("the frame of tick %d: %w", s.tick, r.Err())
	}
	s.announce()
	return nil
}

func (s *session) greet(payload []byte) error {
	welcome, err := wire.ParseWelcome(payload)
	if err != nil {
		return err
	}
	if s.binding, err = bind(s.catalog, welcome); err != nil {
		return err
	}
	s.world = state.World{Remote: true, Plane: state.Plane(welcome.Plane), Quantum: welcome.Quantum, Written: s.written, Hook: s.addHook}
	s.admitted, s.tick, s.scene = true, welcome.Tick, welcome.Scene
	s.clock.start(welcome.TickRate, welcome.Tick)
	for _, callback := range s.onConnect {
		callback()
	}
	if s.scene != "" {
		s.announceScene()
	} else if !s.config.ManualReady {
		s.sendReady(s.epoch)
	}
	return nil
}

func (s *session) announceScene() {
	epoch := s.epoch
	ready := func() { s.sendReady(epoch) }
	for _, callback := range s.onScene {
		callback(s.scene, ready)
	}
	if !s.config.ManualReady {
		ready()
	}
}

func (s *session) sendReady(epoch uint64) {
	s.out = binary.AppendUvarint(append(s.out[:0], wire.InReady), epoch)
	s.transmit(transport.Reliable, s.out)
}

// acknowledge answers a frame once a second, so that the server can measure the round trip.
func (s *session) acknowledge() {
	if c := &s.clock; !c.arrived.IsZero() && (c.acknowledged == 0 || s.tick-c.acknowledged >= c.rate) {
		c.acknowledged = s.tick
		held := max(0, time.Since(c.arrived))
		s.out = binary.AppendUvarint(binary.AppendUvarint(append(s.out[:0], wire.InAck), s.tick), uint64(held.Microseconds()))
		s.transmit(transport.Unreliable, s.out)
	}
}

// transmit sends a payload: at once, or at the end of the Tick that is running.
// A transport's failure is left for Receive to report, after what came before it.
func (s *session) transmit(channel transport.Channel, payload []byte) {
	if s.reason != nil || s.link.Send(channel, payload) != nil {
		return
	}
	if queued := s.link.Queued(); queued > s.config.SendQueueBytes {
		s.end(fmt.Errorf("%w: the server is %d bytes behind", transport.ErrTooSlow, queued))
	} else if !s.busy {
		s.link.Flush()
	}
}

// windUp gives every start callback its stop, and every request its outcome.
func (s *session) windUp() {
	s.agenda.abandon()
	s.dropAll(Disconnected)
	s.announce()
	s.requests.failAll(s.reason)
}
