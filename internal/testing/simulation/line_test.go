package simulation

import (
	"bytes"
	"net"
	"time"

	"github.com/kagami/kagami/internal/resume"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

// A line is one dial of a peer that can resume. It lags as the peer's links do, and can break.
// The simulation knows what has crossed it without asking either side.
type line struct {
	*peer
	clientEnd, serverEnd lineEnd
	taken                bool // the server has made it the connection's link
	// What the client sends on a stuck line waits in backlog, until after the client has given it up.
	stuckUntil uint64
	backlog    []func()
	breaksIn   uint64 // the tick in which it is to break, or 0
}

type lineEnd struct {
	transport.Conn
	line           *line
	out            *link
	far            *lineEnd
	sent, received int
	closed         bool
	mute           bool // what it sends is lost
	// From the tick noticesIn on, unless that is 0, the end fails or else is silent.
	noticesIn uint64
	silent    bool
}

func (*line) Network() string { return "simulation" }

func (p *peer) newLine() *line {
	l := &line{peer: p}
	near, far := memory.Pipe()
	l.clientEnd = lineEnd{Conn: near, line: l, out: &p.up, far: &l.serverEnd}
	l.serverEnd = lineEnd{Conn: far, line: l, out: &p.down, far: &l.clientEnd}
	p.lines = append(p.lines, l)
	p.server.AcceptConn(&l.serverEnd)
	return l
}

// carry runs deliver when what is sent now arrives, if it ever does.
func (e *lineEnd) carry(deliver func()) {
	if l := e.line; e == &l.clientEnd && l.stuckUntil != 0 {
		l.backlog = append(l.backlog, deliver)
		return
	}
	e.out.delay(func() {
		if !e.mute && !e.far.closed {
			deliver()
		}
	})
}

func (e *lineEnd) Send(channel transport.Channel, data []byte) error {
	if e.closed {
		return transport.ErrClosed
	}
	data = bytes.Clone(data)
	e.sent, e.out.sent = e.sent+1, append(e.out.sent, payload{e.out.now, channel, data})
	e.carry(func() { _ = e.Conn.Send(channel, data) })
	return nil
}

func (e *lineEnd) Close(reason *transport.CloseError) {
	if e.closed {
		return
	}
	l := e.line
	refusal := !l.taken && e.sent > 0
	final := e == &l.serverEnd && (refusal || !resume.LinkFailed(reason) && reason.Reason != transport.ErrFull)
	e.closed = true
	e.carry(func() {
		e.Conn.Close(reason)
		l.toldOfEnd = l.toldOfEnd || final
	})
}

func (e *lineEnd) notices() bool { return e.noticesIn != 0 && e.noticesIn <= e.out.now }

func (e *lineEnd) Receive() (transport.Packet, bool, error) {
	packet, ok, err := e.Conn.Receive()
	if ok {
		e.received++
	} else if err == nil && e.notices() && !e.silent {
		err = &transport.CloseError{Reason: transport.ErrNetwork}
	}
	return packet, ok, err
}

func (e *lineEnd) Quality() (q transport.Quality) {
	if e.notices() {
		q.Silence = resume.Silence + time.Millisecond
	}
	return q
}

// RemoteAddr is another for each dial.
func (e *lineEnd) RemoteAddr() net.Addr {
	if e.line == e.line.lines[0] {
		return address{e.line.peer}
	}
	return e.line
}

// spoil loses what is sent one way or both, and settles when each end notices, if at all.
func (l *line) spoil(d dice) {
	way, now := d.IntN(4), l.down.now
	l.clientEnd.mute, l.serverEnd.mute = l.clientEnd.mute || way != 0, l.serverEnd.mute || way != 1
	for _, e := range []*lineEnd{&l.clientEnd, &l.serverEnd} {
		if e.noticesIn == 0 && !d.oneIn(4) {
			e.noticesIn, e.silent = now+pick[uint64](d, 0, 0, 1, 2, 5), d.oneIn(4)
		}
	}
	l.log("a line of %v loses what goes up: %v, down: %v; the client notices in tick %d, the server in %d",
		l.peer, l.clientEnd.mute, l.serverEnd.mute, l.clientEnd.noticesIn, l.serverEnd.noticesIn)
}

func (l *line) spoilt() bool { return l.clientEnd.mute || l.serverEnd.mute }

// fail makes both ends see the line fail.
func (l *line) fail() {
	for _, e := range []*lineEnd{&l.clientEnd, &l.serverEnd} {
		e.mute, e.noticesIn, e.silent = true, l.down.now, false
	}
}

// advance starts a tick.
func (l *line) advance() {
	if l.breaksIn != 0 && l.breaksIn <= l.down.now {
		l.breaksIn = 0
		l.spoil(l.dice)
	}
	if l.stuckUntil != 0 && l.stuckUntil <= l.down.now {
		for _, deliver := range l.backlog {
			deliver()
		}
		l.stuckUntil, l.backlog = 0, nil
	}
}
