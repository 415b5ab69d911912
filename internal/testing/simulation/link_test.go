package simulation

import (
	"bytes"
	"net"

	"github.com/kagami/kagami/transport"
)

// A link is one end of a connection, which records what it sends and can hold it back for
// some ticks. Only its Close and Send wait: they keep their order.
type link struct {
	transport.Conn
	peer         *peer
	lag          uint64
	now, through uint64 // what was sent in ticks up to through has been let go
	held         []delayed
	sent         []payload
}

type delayed struct {
	tick    uint64
	deliver func()
}

type payload struct {
	tick    uint64
	channel transport.Channel
	bytes   []byte
}

// advance starts a tick.
func (l *link) advance(now uint64) {
	l.now, l.through = now, max(l.through, now-min(now, l.lag))
	for ; len(l.held) > 0 && l.held[0].tick <= l.through; l.held = l.held[1:] {
		l.held[0].deliver()
	}
}

func (l *link) delay(deliver func()) {
	l.held = append(l.held, delayed{l.now, deliver})
	l.advance(l.now)
}

func (l *link) Send(channel transport.Channel, data []byte) error {
	data = bytes.Clone(data)
	l.sent = append(l.sent, payload{l.now, channel, data})
	l.delay(func() { _ = l.Conn.Send(channel, data) }) // it is lost if the other end has closed
	return nil
}

func (l *link) Close(reason *transport.CloseError) { l.delay(func() { l.Conn.Close(reason) }) }

func (l *link) Dial() (transport.Conn, error) { return l, nil }

// RemoteAddr tells the game whose connection this is.
func (l *link) RemoteAddr() net.Addr { return address{l.peer} }

type address struct{ *peer }

func (address) Network() string { return "simulation" }
