package netserver_test

import (
	"bytes"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

// A tap is the server's end of a connection, and records what is sent on it instead of delivering it.
// Its client only shakes hands, so no acknowledgement brings the clock into the bytes.
type tap struct {
	transport.Conn
	conn      *netserver.Conn
	hero      *Hero
	recording bool
	sent      []byte
}

func (t *tap) Send(channel transport.Channel, payload []byte) error {
	if !t.recording {
		return t.Conn.Send(channel, payload)
	}
	t.sent = append(t.sent, payload...)
	return nil
}

func (t *tap) take() []byte {
	sent := bytes.Clone(t.sent)
	t.sent = t.sent[:0]
	return sent
}

// tap connects a recorded client with a player at x. Its first frame of objects is yet to be sent.
func (g *game) tap(x float64) *tap {
	g.t.Helper()
	serverEnd, clientEnd := memory.Pipe()
	link := &tap{Conn: serverEnd, hero: g.newHero("tapped", x)}
	fixture.Connect(g.t, g.schema, netclient.Config{}, fixture.DialFunc(func() transport.Conn { return clientEnd }))
	g.AcceptConn(link)
	g.Step(1)
	for c := range g.Conns() {
		if link.conn == nil || c.ID() > link.conn.ID() {
			link.conn = c
		}
	}
	require.NotNil(g.t, link.conn)
	link.recording = true
	g.must(g.AddPlayerForConnection(link.conn, link.hero))
	return link
}

// frame plays a tick and returns the bytes of it.
func (g *game) frame(link *tap) []byte {
	link.take()
	g.Step(1)
	return link.take()
}

// idleFrame returns the bytes of a tick in which nothing happens.
func (g *game) idleFrame(link *tap) []byte {
	g.Step(1)
	idle := g.frame(link)
	require.Len(g.t, idle, 1, "a connection in the world gets a one-byte frame in an idle tick")
	return idle
}
