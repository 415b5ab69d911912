package netserver

import (
	"errors"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/history"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/wire"
)

// KeepHistory keeps the recent transforms of the objects of type T, a registered pointer type or
// an interface, for [Conn.Rewind]. It fails once the server has connections, since a client
// learns as it connects whether to say what it draws.
func KeepHistory[T identity.Object](s *Server) error {
	if err := s.changeable(); err != nil {
		return err
	}
	if len(s.conns.byID) > 0 {
		return errors.New("kagami: KeepHistory was called after a client had connected: call it while setting the server up")
	}
	matcher := registry.Match[T](s.catalog)
	if s.history == nil {
		s.history = history.New(s.objects, uint64(s.config.Limits.Rewind/s.dt)+1)
		s.replicator.SetHistory(s.history)
	}
	for _, t := range s.catalog.Types {
		if spec := &s.welcome.Types[t.Index]; matcher.Matches(t) && !spec.History {
			spec.History = true
			s.history.Keep(t)
		}
	}
	return nil
}

// rewinding is what a connection keeps on a server that has a history.
type rewinding struct {
	stamps bool // its client says what it is showing
	claims history.Claims
	acting history.Moment // of the input that is being handled, if there is one
}

// Rewind returns the world as c's client drew it when it sent the call that is being handled, or
// sampled the input of the predicted step that is running. Anywhere else, and for a client of the
// first release, it goes back by the connection's usual lag.
//
// The client's word is bounded: see Limits.Rewind. Rewind panics unless [KeepHistory] was called.
func (c *Conn) Rewind() Past {
	s := c.server
	if s.history == nil {
		panic("kagami: Rewind needs a history: call KeepHistory for the types that it is to find")
	}
	if c.standIn != nil { // only its own zone knows what it drew
		return Past{conn: c}
	}
	m, now := c.rewinding.acting, s.TickNumber()
	if m == (history.Moment{}) {
		held, drawn := c.usualClaim()
		m = c.rewinding.claims.Cap(now, held, drawn)
	}
	return Past{c, m, time.Duration((float64(now) - m.Drawn) * float64(s.dt))}
}

// A claim is what an input says that its sender was showing, if it is stamped.
type claim struct {
	stamp   wire.Stamp
	stamped bool
}

func (c *Conn) readClaim(r *wire.Reader) claim {
	if c.rewinding == nil || !c.rewinding.stamps {
		return claim{}
	}
	return claim{r.Stamp(), true}
}

// admitClaim returns the moment that an input is allowed. It needs a history.
func (c *Conn) admitClaim(stream history.Stream, cl claim) history.Moment {
	now := c.server.TickNumber()
	held, drawn := c.usualClaim()
	switch {
	case cl.stamped:
		held, drawn = cl.stamp.Ticks(now)
	case c.rewinding.stamps: // it was made for the source of a transfer, and must not set the usual lag
		return c.rewinding.claims.Cap(now, held, drawn)
	case stream == history.Acknowledgements:
		held, drawn = c.estimatedClaim()
	}
	return c.rewinding.claims.Admit(stream, now, held, drawn)
}

// followLag takes the claim of an acknowledgement, which keeps the usual lag up to date between calls.
func (c *Conn) followLag(cl claim) {
	if c.rewinding != nil {
		c.admitClaim(history.Acknowledgements, cl)
	}
}

func (c *Conn) usualClaim() (held, drawn float64) {
	if claims := &c.rewinding.claims; claims.Any() {
		return claims.Usual(c.server.TickNumber())
	}
	return c.estimatedClaim()
}

// estimatedClaim goes by the round trip. An input waits half a tick on average, a client's latest
// frame is half a tick old, and it draws a tick and a quarter behind the arrival of frames.
func (c *Conn) estimatedClaim() (held, drawn float64) {
	arriving := float64(c.server.TickNumber()) - 0.5 - float64(c.RTT())/float64(c.server.dt)
	return arriving - 0.5, arriving - 1.25
}

// beginClaim makes Rewind go by an input's claim, until endClaim.
func (c *Conn) beginClaim(stream history.Stream, cl claim) {
	if c.rewinding != nil {
		c.rewinding.acting = c.admitClaim(stream, cl)
	}
}

func (c *Conn) endClaim() {
	if c.rewinding != nil {
		c.rewinding.acting = history.Moment{}
	}
}

// handleClaimedCall is handleCall, during which Rewind goes by the claim.
func (c *Conn) handleClaimedCall(call wire.Call, cl claim) error {
	// The message's type chooses the stream, so that a client cannot go back by changing channels.
	stream, messages := history.ReliableCalls, c.server.catalog.Messages
	if call.Message < uint64(len(messages)) && messages[call.Message].Unreliable && call.Form != wire.FormRequest {
		stream = history.UnreliableCalls
	}
	c.beginClaim(stream, cl)
	defer c.endClaim()
	return c.handleCall(call)
}
