package roomstest

import (
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/linksim"
)

// SetLink gives the client's connections latency, jitter, loss or a bandwidth cap.
func (c *Client) SetLink(config linksim.Config) {
	c.world.t.Helper()
	if err := c.link.Set(linkmodel.Config(config)); err != nil {
		c.world.t.Fatalf("roomstest: %v", err)
	}
}

// CutLink stops all delivery to and from the client, and tells neither side. Reliable payloads
// and new dials wait for RestoreLink. After 20 s its connections end with transport.ErrTimeout.
func (c *Client) CutLink() {
	c.link.Cut()
	c.cut = true
}

// RestoreLink ends a cut.
func (c *Client) RestoreLink() {
	c.link.Restore()
	c.cut = false
}

// Dialer returns the client's way to the world, for it to Connect again.
func (c *Client) Dialer() transport.Dialer { return dialer{c} }

type dialer struct{ client *Client }

func (d dialer) Dial() (transport.Conn, error) {
	near, far := d.client.link.Pair()
	server := &serverEnd{QualityReporter: far, client: d.client}
	d.client.dials = append(d.client.dials, server)
	return &clientEnd{QualityReporter: near, server: server}, nil
}

// routeDials does the work of the server's router, which has a goroutine and a clock of its own.
func (c *Client) routeDials() {
	c.dials = slices.DeleteFunc(c.dials, func(link *serverEnd) bool {
		if link.abandoned || c.cut || link.hello == nil {
			return link.abandoned
		}
		if id, ok := strings.CutPrefix(link.hello.Route, roomwire.RoutePrefix); !ok {
			c.world.Lobby.AcceptConn(link)
		} else if r := c.world.Room(id); r != nil {
			r.AcceptConn(link)
		} else {
			link.Close(&transport.CloseError{Reason: transport.ErrRefused, Text: "there is no such route"})
		}
		return true
	})
}

type clientEnd struct {
	transport.QualityReporter
	server *serverEnd
}

// Now is the clock that netclient follows.
func (e *clientEnd) Now() time.Time { return e.server.client.world.now }

func (e *clientEnd) Send(ch transport.Channel, payload []byte) error {
	if e.server.hello == nil {
		hello, _ := wire.ParseHello(payload) // the server refuses one that is malformed
		e.server.hello = &hello
	}
	return e.QualityReporter.Send(ch, payload)
}

func (e *clientEnd) Close(reason *transport.CloseError) {
	e.server.abandoned = true
	e.QualityReporter.Close(reason)
}

type serverEnd struct {
	transport.QualityReporter
	client    *Client
	hello     *wire.Hello
	abandoned bool
}

func (e *serverEnd) RemoteAddr() net.Addr { return address{e.client} }

// An address is also how the kit knows a client's connections.
type address struct{ client *Client }

func (address) Network() string  { return "memory" }
func (a address) String() string { return netip.AddrPortFrom(a.client.Addr, 1).String() }
