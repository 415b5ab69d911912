package netserver

import (
	"time"

	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// timeMove precedes a move that c has made, which arrived at some time. One that tells no time of
// its own, as a host's and a released client's do not, is taken to have been made then.
func (c *Conn) timeMove(h int32, m *state.Move, arrived time.Time) {
	s := c.server
	at, last := arrived.Sub(s.started), s.TickNumber()-1
	if !m.Timed {
		m.Time = wire.MoveTime(at, s.dt)
	}
	sinceLast := float64(at-s.output.sentAt[last%uint64(len(s.output.sentAt))]) / float64(s.dt)
	s.replicator.OwnerMoves(&c.peer, h, m.Time, float64(last)+min(max(sinceLast, 0), 1))
}

// written precedes the game's own move of an object that an owner may move, and follows its write
// of such a field. A host's game moves what the host owns between ticks, at its own frame rate.
func (s *Server) written(e *state.Entity, slot int) {
	s.replicator.Correct(e.Handle, slot)
	if slot != wire.TransformSlot {
		return
	}
	if c := s.ownerOf(e.Handle); c != nil && c.IsHost() && !s.ticking {
		c.timeMove(e.Handle, new(state.Move), s.probe.Now())
	} else {
		s.replicator.ServerMoves(e.Handle)
	}
}
