package netserver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/closure"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// A handshake is a connection's way from its arrival to its admission.
type handshake struct {
	deadline time.Time
	login    *Login             // set once it has said hello
	cancel   context.CancelFunc // set once Authenticate has started
	verdict  chan verdict
}

type verdict struct {
	session any
	err     error
}

var (
	errFull         = &transport.CloseError{Reason: transport.ErrFull}
	errCrowded      = &transport.CloseError{Reason: transport.ErrFull, Text: "too many clients are connecting"}
	errNoHello      = &transport.CloseError{Reason: transport.ErrTimeout, Text: "no hello came"}
	errLoginTimeout = &transport.CloseError{Reason: transport.ErrTimeout, Text: "the login took too long"}
)

// admit moves each waiting connection along, oldest first.
func (s *Server) admit(now time.Time) {
	s.pending = slices.DeleteFunc(s.pending, func(c *Conn) bool { return s.advance(c, now) })
	for _, link := range s.takeArrivals() {
		s.lastConnID++
		c := &Conn{link: link, server: s, id: s.lastConnID, player: noPlayer}
		c.handshake = &handshake{deadline: now.Add(s.config.Limits.HandshakeTimeout)}
		if host, ok := link.(hostLink); ok {
			c.link, c.host, c.isHost = host.Conn, host.client, true
		}
		switch {
		case s.advance(c, now):
		case len(s.pending) < s.config.Limits.Handshakes:
			s.pending = append(s.pending, c)
		default:
			s.turnAway(c, errCrowded)
		}
	}
}

// advance reports whether the handshake is over, one way or the other.
func (s *Server) advance(c *Conn, now time.Time) bool {
	admitted, err := s.negotiate(c, now)
	if err == nil && admitted && len(s.conns) >= s.config.Limits.Connections {
		err = errFull
	}
	switch {
	case err != nil:
		s.turnAway(c, closure.Of(err))
	case admitted:
		s.welcomeIn(c)
	}
	return err != nil || admitted
}

func (s *Server) negotiate(c *Conn, now time.Time) (admitted bool, err error) {
	hs := c.handshake
	packet, ok, err := c.link.Receive()
	switch {
	case err != nil:
		return false, err
	case ok && hs.login != nil:
		return false, errors.New("input came before the welcome")
	case ok:
		if hs.login, err = s.readHello(c, packet.Payload); err != nil || s.config.Authenticate == nil {
			return true, err
		}
		hs.deadline = now.Add(s.config.Limits.LoginTimeout)
	}
	select {
	case v := <-hs.verdict:
		if c.session = v.session; v.err != nil {
			return false, s.refusal(c, v.err)
		}
		return true, nil
	default:
	}
	switch {
	case !now.Before(hs.deadline) && hs.login == nil:
		return false, errNoHello
	case !now.Before(hs.deadline):
		return false, errLoginTimeout
	case hs.login != nil && hs.cancel == nil && s.logins.Load() < int64(s.config.Limits.Logins):
		s.authenticate(c)
	}
	return false, nil
}

func (s *Server) readHello(c *Conn, payload []byte) (*Login, error) {
	hello, err := wire.ParseHello(payload)
	switch version := s.config.Version; {
	case err != nil:
		return nil, err
	case version != "" && hello.GameVersion != version:
		return nil, fmt.Errorf("%w: the server is %q, the client %.64q", transport.ErrVersion, version, hello.GameVersion)
	case len(s.conns) >= s.config.Limits.Connections:
		return nil, errFull
	}
	return &Login{Credentials: bytes.Clone(hello.Credentials), Route: hello.Route, Addr: c.RemoteAddr()}, nil
}

// authenticate starts the game's check. It keeps its place among the running logins until
// it returns, even if its connection has gone.
func (s *Server) authenticate(c *Conn) {
	hs := c.handshake
	ctx, cancel := context.WithDeadline(context.Background(), hs.deadline)
	hs.cancel, hs.verdict = cancel, make(chan verdict, 1)
	s.logins.Add(1)
	s.loginsDone.Go(func() {
		v := verdict{err: &transport.CloseError{Reason: transport.ErrInternal}}
		defer func() {
			if value := recover(); value != nil {
				s.logPanic(c, value)
				_ = s.Do(func() { s.stats.Panics++ }) // a closed server counts nothing more
			}
			s.logins.Add(-1)
			hs.verdict <- v
		}()
		if v.session, v.err = s.config.Authenticate(ctx, *hs.login); v.err != nil && ctx.Err() != nil {
			v.err = errLoginTimeout
		}
	})
}

func (c *Conn) endHandshake() {
	if cancel := c.handshake.cancel; cancel != nil {
		cancel()
	}
	c.handshake = nil
}

func (s *Server) turnAway(c *Conn, reason *transport.CloseError) {
	c.endHandshake()
	c.link.Close(reason)
	s.stats.Refused++
	s.config.Logger.Debug("kagami: a handshake failed", "conn", c.id, "addr", c.RemoteAddr(), "reason", reason)
}

func (s *Server) turnAwayAll(reason *transport.CloseError) {
	for _, c := range s.pending {
		s.turnAway(c, reason)
	}
	s.pending = nil
	for _, link := range s.takeArrivals() {
		link.Close(reason)
	}
}

func (s *Server) welcomeIn(c *Conn) {
	c.endHandshake()
	c.at, s.conns = len(s.conns), append(s.conns, c)
	c.scene, c.firstCall, c.endCall = s.scene, s.callCount, math.MaxUint64
	c.limit(s.config.Limits)
	c.sight.Owner = c
	s.sight.AddObserver(&c.sight)
	s.stats.Admitted++
	s.config.Logger.Debug("kagami: connected", "conn", c.id, "addr", c.RemoteAddr())

	s.welcome.Tick, s.welcome.Scene = s.tick-1, c.scene
	w := &s.workers[0]
	w.frame = s.welcome.Append(w.frame[:0])
	w.send(c, w.frame)
	for _, callback := range s.onConnect {
		c.run(func() { callback(c) })
	}
}
