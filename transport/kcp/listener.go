package kcp

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/internal/hub"
	"github.com/kagami/kagami/transport/internal/setup"
)

// sweepInterval is the resolution of every timer of a listener's connections.
const sweepInterval = updateGap

// A Listener accepts KCP connections on one socket. It implements transport.Listener.
type Listener struct {
	socket socket
	tls    *tls.Config
	limits setup.Limits
	hub    *hub.Hub
	epoch  time.Time
	close  func() error

	// For the reading goroutine.
	cookies *cookieJar
	reply   []byte

	mu      sync.Mutex
	conns   map[netip.AddrPort]*conn
	seats   map[*conn]*hub.Seat // under TLS the layer above holds the seat instead
	invited map[netip.AddrPort]invitation

	flushMu sync.Mutex
	flushed []*conn
	wake    chan struct{}

	datagramsIn, datagramsOut, bytesIn, bytesOut atomic.Uint64
}

// Stats counts a listener's traffic since it started. Bytes are UDP payload: the IP and UDP
// headers add 28 to each datagram, or 48 on IPv6.
type Stats struct {
	DatagramsReceived, DatagramsSent uint64
	BytesReceived, BytesSent         uint64
}

// Listen listens on a UDP address such as ":7777".
func (c Config) Listen(addr string) (*Listener, error) {
	limits, err := setup.ListenerLimits(c.Limits)
	if err := cmp.Or(err, setup.CheckServerTLS(c.TLS)); err != nil {
		return nil, fmt.Errorf("kcp: %w", err)
	}
	sock, err := c.openSocket(addr, listenerBuffer)
	if err != nil {
		return nil, fmt.Errorf("kcp: %w", err)
	}
	l := &Listener{
		socket:  sock,
		tls:     c.TLS,
		limits:  limits,
		hub:     hub.New(limits.Handshakes),
		epoch:   time.Now(),
		cookies: newCookieJar(),
		reply:   make([]byte, 0, maxDatagram),
		conns:   map[netip.AddrPort]*conn{},
		seats:   map[*conn]*hub.Seat{},
		invited: map[netip.AddrPort]invitation{},
		wake:    make(chan struct{}, 1),
	}
	var loops sync.WaitGroup
	stop := make(chan struct{})
	l.close = sync.OnceValue(func() error {
		l.hub.Close()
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
func (l *Listener) Addr() net.Addr { return l.socket.LocalAddr() }

// Close implements transport.Listener.
func (l *Listener) Close() error { return l.close() }

// Stats returns the counts so far, junk and handshakes included.
func (l *Listener) Stats() Stats {
	return Stats{l.datagramsIn.Load(), l.datagramsOut.Load(), l.bytesIn.Load(), l.bytesOut.Load()}
}

func (l *Listener) readLoop() {
	buf := make([]byte, readBuffer)
	for {
		datagram, from, err := l.socket.read(buf)
		if err != nil {
			l.socketFailed(err)
			return
		}
		l.datagramsIn.Add(1)
		l.bytesIn.Add(uint64(len(datagram)))
		if e, ok := parseEnvelope(datagram); ok {
			l.dispatch(e, from, time.Now())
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

func (l *Listener) dispatch(e envelope, from netip.AddrPort, now time.Time) {
	l.mu.Lock()
	c := l.conns[from]
	l.mu.Unlock()
	switch {
	case c != nil && e.id == c.token:
		c.input(e, now)
	case e.kind == kindHello && (c == nil || e.id != c.nonce):
		l.answerHello(e, from, now)
	case e.kind == kindData:
		l.answerStranger(e, from, c, now)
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
			for _, c := range batch {
				c.service()
			}
		case <-sweep.C:
			batch, sweeping = l.sweep(batch)
			for _, c := range batch {
				c.service()
			}
			if sweeping {
				sweep.Reset(sweepInterval)
			}
		}
		clear(batch)
		batch = batch[:0]
	}
}

// sweep appends the connections that are due, and reports whether there is anything left to watch.
func (l *Listener) sweep(due []*conn) ([]*conn, bool) {
	now := time.Since(l.epoch)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.conns {
		if time.Duration(c.due.Load()) <= now {
			due = append(due, c)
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

func (l *Listener) write(datagram []byte, to netip.AddrPort) {
	if l.socket.write(datagram, to) {
		l.datagramsOut.Add(1)
		l.bytesOut.Add(uint64(len(datagram)))
	}
}

func (l *Listener) release(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.conns, c.addr)
	if seat := l.seats[c]; seat != nil {
		delete(l.seats, c)
		seat.Leave()
	}
}
