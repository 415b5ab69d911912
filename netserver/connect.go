package netserver

import (
	"context"

	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/internal/history"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/places"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

func (l *Limits) ofHandshakes() handshake.Limits {
	return handshake.Limits{
		Handshakes: l.Handshakes, HandshakeTimeout: l.HandshakeTimeout, Logins: l.Logins, LoginTimeout: l.LoginTimeout,
		ConnectionsPerAddress: l.ConnectionsPerAddress,
	}
}

func (s *Server) newHandshakes() *handshake.Queue {
	config := handshake.Config{
		Limits: s.config.Limits.ofHandshakes(), Version: s.config.Version, Logger: s.config.Logger,
		Room: s.room, Admit: s.admit, Resume: s.resume,
	}
	if authenticate := s.config.Authenticate; authenticate != nil {
		config.Authenticate = func(ctx context.Context, c *handshake.Client) (any, error) {
			return authenticate(ctx, Login{Credentials: c.Hello.Credentials, Route: c.Hello.Route, Addr: c.Link.RemoteAddr(), client: c})
		}
	}
	return handshake.NewQueue(config)
}

var errFull = &transport.CloseError{Reason: transport.ErrFull}

// room says why a client cannot be admitted now, or returns nil.
func (s *Server) room(c *handshake.Client) error {
	switch l := &s.config.Limits; {
	case s.placesTaken() >= l.Connections:
		return errFull
	case l.ConnectionsPerAddress > 0 && s.conns.byAddress[places.KeyOf(c.Link.RemoteAddr())] >= l.ConnectionsPerAddress:
		return handshake.ErrAddressFull
	}
	return nil
}

// newWelcome returns what every client is told.
func newWelcome(catalog *registry.Catalog, config *Config) wire.Welcome {
	w := wire.Welcome{TickRate: config.TickRate, Plane: uint8(config.Plane), Quantum: config.Quantum, InputBytes: config.Limits.MessageBytes, ResumeWindow: config.ResumeWindow}
	for _, t := range catalog.Types {
		w.Types = append(w.Types, t.Spec())
	}
	for _, m := range catalog.Messages {
		w.Messages = append(w.Messages, m.Name)
	}
	return w
}

// newConn adds a connection, and tells nobody.
func (s *Server) newConn(client *handshake.Client) *Conn {
	c := &Conn{link: client.Link, server: s, id: client.ID, session: client.Session, player: objects.None, scene: s.scene, loading: s.scene != ""}
	peer := replication.Client{ID: c.id, Current: client.Hello.Current}
	if link, ok := client.Link.(hostLink); ok {
		if c.link, c.isHost = link.Conn, true; link.client.Shared {
			peer.Host = link.client
		}
	}
	c.admitted = s.probe.Now()
	c.input.limit(s.config.Limits)
	c.input.arrived = c.admitted
	if s.history != nil {
		c.rewinding = &rewinding{stamps: peer.Current && s.welcome.WantsStamps(), claims: history.NewClaims(s.config.Limits.Rewind, s.dt)}
	}
	c.logLimit = newLogLimit(logRatePerConn)
	s.conns.add(c)
	s.replicator.AddPeer(&c.peer, peer)
	s.replicator.SetBudget(&c.peer, s.config.Budget)
	s.stats.Admitted++
	s.config.Logger.Debug("kagami: connected", "conn", c.id, "addr", c.RemoteAddr())
	return c
}

// admit makes a connection of a client that has passed its handshake.
func (s *Server) admit(client *handshake.Client) {
	c := s.newConn(client)
	host, _ := client.Link.(hostLink)
	if s.welcome.Ticket = (wire.Ticket{}); s.config.ResumeWindow > 0 && c.peer.Current() && (!c.isHost || !host.client.Shared) {
		c.resume = newResumeState()
		s.welcome.Ticket = s.tickets.issue(c)
	}
	s.welcome.Current, s.welcome.Tick, s.welcome.Scene = c.peer.Current(), s.TickNumber()-1, c.scene
	s.output.senders[0].sendReliable(c, s.welcome.Append(nil))
	for _, callback := range s.callbacks.onConnect {
		c.run(func() { callback(c) })
	}
}
