package netserver

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

// Accept takes the connections of a listener from now on, and closes it when the server
// closes. It returns at once. A server may have several listeners, of any transports.
// Any goroutine may call it.
func (s *Server) Accept(listener transport.Listener) {
	s.inbox.mu.Lock()
	shut := s.inbox.shut
	if !shut {
		s.inbox.listeners = append(s.inbox.listeners, listener)
		s.inbox.accepting.Go(func() { s.acceptFrom(listener) })
	}
	s.inbox.mu.Unlock()
	if shut {
		s.closeListener(listener)
	}
}

func (s *Server) acceptFrom(listener transport.Listener) {
	for {
		link, err := listener.Accept()
		if err != nil {
			if !errors.Is(err, net.ErrClosed) {
				s.config.Logger.Error("kagami: a listener failed", "addr", listener.Addr(), "err", err)
			}
			return
		}
		s.AcceptConn(link)
	}
}

// AcceptConn takes one connection, whose handshake starts in the next tick. If the server
// is closed or has too many waiting, the connection is closed with that reason.
// Any goroutine may call it.
func (s *Server) AcceptConn(link transport.Conn) {
	var refusal transport.Reason
	s.inbox.mu.Lock()
	switch {
	case s.inbox.shut:
		refusal = transport.ErrShutdown
	case len(s.inbox.arrivals) >= s.config.Limits.Connections+s.config.Limits.Handshakes:
		refusal = transport.ErrFull
	default:
		s.inbox.arrivals = append(s.inbox.arrivals, link)
	}
	s.inbox.mu.Unlock()
	if refusal != 0 {
		link.Close(&transport.CloseError{Reason: refusal})
	}
}

// closeListeners runs once the inbox is shut, so the list no longer changes.
func (s *Server) closeListeners() {
	var closing sync.WaitGroup
	for _, listener := range s.inbox.listeners {
		closing.Go(func() { s.closeListener(listener) })
	}
	closing.Wait()
	s.whilePatient(s.inbox.accepting.Wait)
}

// whilePatient runs wait, and leaves it running if a Shutdown's context ends first.
func (s *Server) whilePatient(wait func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		wait()
	}()
	select {
	case <-done:
	case <-s.inbox.patience.Done():
	}
}

func (s *Server) closeListener(listener transport.Listener) {
	if l, ok := listener.(transport.Shutdowner); ok {
		s.reportClose(listener, l.Shutdown(s.inbox.patience))
	} else {
		s.whilePatient(func() { s.reportClose(listener, listener.Close()) })
	}
}

func (s *Server) reportClose(listener transport.Listener, err error) {
	if err != nil && !errors.Is(err, net.ErrClosed) && !errors.Is(err, context.Canceled) {
		s.config.Logger.Warn("kagami: closing a listener", "addr", listener.Addr(), "err", err)
	}
}

// Host returns the dialler for a client that shares the server's objects: every object that
// it hands the game is the server's own, so reads are live and writes are the server's.
// Otherwise it is a connection like any other. Tick it on the server's goroutine.
func (s *Server) Host() transport.Dialer { return hostDialer{s} }

type hostDialer struct{ server *Server }

// A hostLink is the server's end of a host connection.
type hostLink struct {
	transport.Conn
	client *cast.HostConn
}

func (d hostDialer) Dial() (transport.Conn, error) {
	serverEnd, clientEnd := memory.Pipe()
	client := &cast.HostConn{Conn: clientEnd}
	d.server.AcceptConn(hostLink{serverEnd, client})
	return client, nil
}
