package netclient

import (
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/kagami/kagami/internal/dialing"
	"github.com/kagami/kagami/transport"
)

// Connect starts to connect, and returns at once. [Client.Tick] carries the handshake on, and
// returns the reason if it fails. The error here is for a malformed address, which Tick
// returns too, or for a client that still has a connection.
func (c *Client) Connect(dialer transport.Dialer) error { return c.ConnectWithFallback(dialer) }

// ConnectWithFallback is [Client.Connect] with other ways to the same server, such as a
// WebSocket for networks that block UDP. When a link fails before the client is admitted, or
// while it resumes, the next dialer is tried.
//
// A fallback never drops TLS: if dialer encrypts, so must the fallbacks, and a session that
// has had an encrypted link resumes only on one.
func (c *Client) ConnectWithFallback(dialer transport.Dialer, fallbacks ...transport.Dialer) error {
	if c.session != nil {
		return errors.New("kagami: the client has a connection already: Close it first")
	}
	var link transport.Conn
	var err error
	d := dialers{list: append([]transport.Dialer{dialer}, fallbacks...)}
	if i := slices.IndexFunc(fallbacks, dialing.IsPlain); i >= 0 && !dialing.IsPlain(dialer) {
		err = fmt.Errorf("fallback %d, a %T, is not encrypted although the first dialer is", i+1, fallbacks[i])
	} else {
		link, err = d.dialFirst()
	}
	if err != nil {
		c.err = fmt.Errorf("kagami: connecting: %w", err)
		return c.err
	}
	c.session, c.err = newSession(c, link, d), nil
	c.session.sendHello()
	return nil
}

// dialers are the ways to one server.
type dialers struct {
	list    []transport.Dialer
	current int
}

// dialFirst passes over a dialer that gets no socket, but not over one with a mistake in it.
func (d *dialers) dialFirst() (transport.Conn, error) {
	for ; ; d.current++ {
		link, err := d.list[d.current].Dial()
		if _, noSocket := errors.AsType[*net.OpError](err); !noSocket || d.current == len(d.list)-1 {
			return link, err
		}
	}
}

// settle follows a link's success. If that is encrypted, the others must be from now on.
func (d *dialers) settle() {
	if !dialing.IsPlain(d.list[d.current]) {
		d.current = len(slices.DeleteFunc(slices.Clone(d.list[:d.current]), dialing.IsPlain))
		d.list = slices.DeleteFunc(d.list, dialing.IsPlain)
	}
}

func (s *session) sendHello() {
	_ = s.link.Send(transport.Reliable, s.login.Append(nil)) // Receive reports a failure
	s.link.Flush()
}

// dial replaces the link, which is closed, with one from the current dialer.
func (s *session) dial() error {
	link, err := s.dialers.list[s.dialers.current].Dial()
	if err == nil {
		s.setLink(link)
		s.sendHello()
	}
	return err
}

// fallBack tries the next dialer for a client that is not yet admitted, or else ends the session.
func (s *session) fallBack(cause *transport.CloseError) {
	d := &s.dialers
	if d.current++; d.current == len(d.list) {
		s.end(cause)
		return
	}
	s.link.Close(cause)
	if err := s.dial(); err != nil {
		s.fallBack(&transport.CloseError{Reason: transport.ErrNetwork, Text: fmt.Sprintf("%v; and fallback %d: %v", cause, d.current, err)})
	}
}
