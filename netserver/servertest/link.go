package servertest

import (
	"net"
	"sync/atomic"
	"time"

	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/linksim"
)

// SetLink gives the client a link with latency, jitter, loss or a bandwidth cap, or changes its
// link. Loss drops unreliable payloads and delays reliable ones, as with linksim's Dialer. Clients
// with the same Config meet different faults, which are the same in every run.
//
// SetLink and CutLink put the whole world on the clock that Step advances. They fail the test
// for a host client, which has no link.
func (c *Client) SetLink(config linksim.Config) {
	c.world.t.Helper()
	config.Seed ^= c.dialer.number << 32
	if err := c.link().Set(linkmodel.Config(config)); err != nil {
		c.world.t.Fatalf("servertest: %v", err)
	}
}

// CutLink stops all delivery to and from the client, and tells neither side. Reliable payloads
// and new dials wait for RestoreLink. After 20 s the link ends with transport.ErrTimeout.
func (c *Client) CutLink() {
	c.world.t.Helper()
	c.link().Cut()
	c.dialer.cut = true
}

// RestoreLink ends a cut.
func (c *Client) RestoreLink() {
	d := c.dialer
	d.link.Restore()
	for _, serverEnd := range d.waiting {
		if !serverEnd.peer.closed.Load() {
			d.world.AcceptConn(serverEnd)
		}
	}
	d.cut, d.waiting = false, nil
}

func (c *Client) link() *linkmodel.Link {
	c.world.t.Helper()
	if c.dialer.host {
		c.world.t.Fatalf("servertest: a host client has no link")
	}
	c.world.clock.stop()
	return c.dialer.link
}

// A dialer connects one client, as often as it asks. It is also the address by which the kit
// knows that client's Conn.
type dialer struct {
	world  *World
	number uint64 // of the client in its world
	host   bool
	conn   *netserver.Conn

	link                 *linkmodel.Link
	cut                  bool
	waiting              []*end // the server's ends of the dials made in this cut
	clientEnd, serverEnd *end   // of the latest dial
}

func (w *World) newDialer(host bool) *dialer {
	link, _ := linkmodel.New(linkmodel.Config{}, w.clock.now) // the zero Config is valid
	w.joins++
	return &dialer{world: w, number: w.joins, host: host, link: link}
}

func (*dialer) Network() string { return "memory" }
func (*dialer) String() string  { return "memory" }

func (d *dialer) Dial() (transport.Conn, error) {
	if d.host {
		return d.world.Host().Dial()
	}
	client, server := d.link.Pair()
	d.clientEnd = &end{QualityReporter: client, dialer: d}
	d.serverEnd = &end{QualityReporter: server, dialer: d, peer: d.clientEnd}
	if d.cut {
		d.waiting = append(d.waiting, d.serverEnd)
	} else {
		d.world.AcceptConn(d.serverEnd)
	}
	return d.clientEnd, nil
}

// An end is one side of a connection. It counts its reliable payloads.
type end struct {
	transport.QualityReporter
	dialer         *dialer
	peer           *end // of the server's end only
	sent, received atomic.Int64
	closed         atomic.Bool
}

// Now is the clock that netclient follows.
func (e *end) Now() time.Time { return e.dialer.world.clock.now() }

func (e *end) RemoteAddr() net.Addr { return e.dialer }

func (e *end) Send(ch transport.Channel, payload []byte) error {
	err := e.QualityReporter.Send(ch, payload)
	if err == nil && ch == transport.Reliable {
		e.sent.Add(1)
	}
	return err
}

func (e *end) Receive() (transport.Packet, bool, error) {
	p, ok, err := e.QualityReporter.Receive()
	if ok && p.Channel == transport.Reliable {
		e.received.Add(1)
	}
	return p, ok, err
}

func (e *end) Close(reason *transport.CloseError) {
	e.closed.Store(true)
	e.QualityReporter.Close(reason)
}
