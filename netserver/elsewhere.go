package netserver

import (
	"math"
	"net"

	"github.com/kagami/kagami/internal/history"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

var errElsewhere = &transport.CloseError{Reason: transport.ErrTransferred, Text: "the client is connected to another server"}

// connElsewhere returns a connection that has ended, to show the game a client of another server.
func (s *Server) connElsewhere(session any, addr net.Addr) *Conn {
	link, _ := memory.Pipe()
	link.Close(errElsewhere)
	s.connsElsewhere++
	c := &Conn{link: addressedLink{link, addr}, reason: errElsewhere, server: s, id: math.MaxUint64 - s.connsElsewhere, session: session, player: objects.None}
	if s.history != nil {
		c.rewinding = &rewinding{claims: history.NewClaims(s.config.Limits.Rewind, s.dt)}
	}
	c.input.arrived = s.probe.Now()
	return c
}

type addressedLink struct {
	transport.Conn
	addr net.Addr
}

func (l addressedLink) RemoteAddr() net.Addr { return l.addr }
