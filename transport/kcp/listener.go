package kcp

import (
	"cmp"
	"context"
	"crypto/tls"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/internal/hub"
	"github.com/kagami/kagami/transport/internal/setup"
)

// sweepInterval is the resolution of every timer of a listener's connections.
const sweepInterval = flushGap

// A Listener accepts KCP connections on one socket. It implements transport.Shutdowner.
type Listener struct {
	socket port
	addr   net.Addr
	tls    *tls.Config
	limits setup.Limits
	hub    *hub.Hub
	epoch  time.Time
	stop   func() error // ends the loops and closes the socket

	// For the reading goroutine.
	cookies *cookieJar
	reply   []byte

	mu      sync.Mutex
	conns   map[id]*member // by token
	byAddr  map[netip.AddrPort]*member
	invited map[netip.AddrPort]invitation

	flushMu sync.Mutex
	flushed []*conn
	wake    chan struct{}

	received, sent tally
}

// A member is a listener's entry for a connection.
type member struct {
	*conn
	addr  netip.AddrPort // under the listener's lock
	leave func()         // gives up the seat; nil under TLS, where the layer above holds it
}

// Stats counts a listener's traffic since it started. Bytes are UDP payload: the IP and UDP
// headers add 28 to each datagram, or 48 on IPv6.
type Stats struct {
	DatagramsReceived, DatagramsSent uint64
	BytesReceived, BytesSent         uint64
}

// Listen listens on a UDP address such as ":7777".
func (c Config) Listen(addr string) (*Listener, error) {
	limits, err := c.options().Server()
	if err != nil {
		return nil, err
	}
	if parsed, err := c.options().ListenAddress(addr); err == nil {
		addr = parsed
	} else if c.ListenPacket == nil { // a socket of the game's own may have addresses of its own
		return nil, err
	}
	sock, err := c.openSocket(addr, listenerBuffer)
	if err != nil {
		return nil, setup.KCP.Wrap(err)
	}
	sock.trackDestinations()
	l := &Listener{
		addr:    sock.LocalAddr(),
		tls:     c.TLS,
		limits:  limits,
		hub:     hub.New(limits.Handshakes),
		epoch:   time.Now(),
		cookies: newCookieJar(),
		reply:   make([]byte, 0, maxDatagram),
		conns:   map[id]*member{},
		byAddr:  map[netip.AddrPort]*member{},
		invited: map[netip.AddrPort]invitation{},
		wake:    make(chan struct{}, 1),
	}
	if c.ListenPacket != nil {
		l.socket = newPlainPort(sock, &l.sent)
	} else if l.socket, err = newOwnPort(sock, &l.sent); err != nil {
		return nil, setup.KCP.Wrap(err)
	}
	var loops sync.WaitGroup
	stop := make(chan struct{})
	l.stop = sync.OnceValue(func() error {
		close(stop)
		defer loops.Wait()
		return l.socket.Close()
	})
	loops.Go(l.readLoop)
	loops.Go(func() { l.serviceLoop(stop) })
	return l, nil
}

// Accept implements transport.Listener.
func (l *Listener) Accept() (transport.Conn, error) { return l.hub.Accept() }

// Addr implements transport.Listener.
func (l *Listener) Addr() net.Addr { return l.addr }

// Close implements transport.Listener.
func (l *Listener) Close() error { return l.Shutdown(context.Background()) }

// Shutdown implements transport.Shutdowner.
func (l *Listener) Shutdown(ctx context.Context) error {
	err := l.hub.Shutdown(ctx)
	return cmp.Or(err, l.stop())
}

// Stats returns the counts so far, junk and handshakes included.
func (l *Listener) Stats() Stats {
	return Stats{l.received.datagrams.Load(), l.sent.datagrams.Load(), l.received.bytes.Load(), l.sent.bytes.Load()}
}

func (l *Listener) readLoop() {
	for {
		datagram, from, err := l.socket.read()
		if err != nil {
			l.socketFailed(err)
			return
		}
		l.received.add(1, len(datagram))
		if e, ok := parseEnvelope(datagram); ok {
			l.dispatch(e, from)
		}
	}
}

// socketFailed closes the listener, if its socket was closed under it.
func (l *Listener) socketFailed(err error) {
	if l.hub.Context().Err() != nil {
		return
	}
	l.mu.Lock()
	conns := slices.Collect(maps.Values(l.conns))
	l.mu.Unlock()
	for _, c := range conns {
		c.abort(frame.Errorf(transport.ErrNetwork, "%v", err))
	}
	go l.Close() //nolint:errcheck // the user's own Close returns the same error
}

func (l *Listener) dispatch(e envelope, from origin) {
	l.mu.Lock()
	m := l.conns[e.id]
	atHome := m != nil && m.addr == from.peer
	l.mu.Unlock()
	switch {
	case atHome:
		m.input(e)
	case m != nil:
		l.answerNewAddress(m, e, from)
	case e.kind == kindHello:
		l.answerHello(e, from)
	case e.kind == kindData:
		l.answerStranger(e, from)
	}
}

// serviceLoop sends what the game has flushed, and sweeps for connections whose time has come.
func (l *Listener) serviceLoop(stop <-chan struct{}) {
	sweep := time.NewTimer(sweepInterval)
	defer sweep.Stop()
	var batch []*conn
	for sweeping := true; ; {
		select {
		case <-stop:
			return
		case <-l.wake:
			if !sweeping {
				sweeping = true
				sweep.Reset(sweepInterval)
			}
			l.flushMu.Lock()
			batch, l.flushed = l.flushed, batch
			l.flushMu.Unlock()
			l.serviceAll(batch)
		case <-sweep.C:
			batch, sweeping = l.sweep(batch)
			l.serviceAll(batch)
			if sweeping {
				sweep.Reset(sweepInterval)
			}
		}
		clear(batch)
		batch = batch[:0]
	}
}

func (l *Listener) serviceAll(conns []*conn) {
	l.socket.Hold()
	defer l.socket.Release()
	for _, c := range conns {
		c.service()
	}
}

// sweep appends the connections that are due, and reports whether there is anything left to watch.
func (l *Listener) sweep(due []*conn) ([]*conn, bool) {
	now := time.Since(l.epoch)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, m := range l.conns {
		if time.Duration(m.due.Load()) <= now {
			due = append(due, m.conn)
		}
	}
	l.expireInvitations(now)
	return due, len(l.conns)+len(l.invited) > 0
}

func (l *Listener) serviceSoon(c *conn) {
	l.flushMu.Lock()
	l.flushed = append(l.flushed, c)
	first := len(l.flushed) == 1
	l.flushMu.Unlock()
	if first {
		signal(l.wake)
	}
}

func (l *Listener) serviceAt(c *conn, t time.Time) { c.due.Store(int64(t.Sub(l.epoch))) }

func (l *Listener) write(datagram []byte, to route) { l.socket.write(datagram, to) }

func (l *Listener) release(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	m := l.conns[c.token]
	delete(l.conns, c.token)
	l.vacate(m)
	if m.leave != nil {
		m.leave()
	}
}

// vacate is called with mu held. Another connection may have moved to m's address since.
func (l *Listener) vacate(m *member) {
	if l.byAddr[m.addr] == m {
		delete(l.byAddr, m.addr)
	}
}

func (l *Listener) memberAt(addr netip.AddrPort) *member {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byAddr[addr]
}
