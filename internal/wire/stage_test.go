package wire_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

type (
	runner struct{ identity.Identity }
	kite   struct {
		identity.Identity `sync:"client"`
	}
)

// A stage plays one session of docs/wire-examples.md, at ten ticks a second on synctest's clock.
type stage struct {
	t       *testing.T
	client  *netclient.Client
	servers []*netserver.Server
	conn    *netserver.Conn // the latest
	links   []transport.Conn
	rows    []vector
	tickets [][]byte
}

func exampleSchema(t *testing.T) *message.Schema {
	s := message.NewSchema()
	require.NoError(t, errors.Join(identity.Register[runner](s, "runner"), identity.Register[kite](s, "kite"),
		message.Register[hit](s, "hit"), message.RegisterUnreliable[ping](s, "ping")))
	return s
}

func newStage(t *testing.T) *stage {
	client, err := netclient.New(exampleSchema(t), netclient.Config{})
	require.NoError(t, err)
	return &stage{t: t, client: client}
}

// addServer adds a server, which gives a client that joins a runner.
func (s *stage) addServer(config netserver.Config) *netserver.Server {
	config.TickRate = 10
	server, err := netserver.New(exampleSchema(s.t), config)
	require.NoError(s.t, err)
	s.t.Cleanup(server.Close)
	server.OnConnect(func(c *netserver.Conn) { s.conn = c })
	server.OnJoin(func(c *netserver.Conn) error { return server.AddPlayerForConnection(c, new(runner)) })
	netserver.Handle(server, func(*netserver.Conn, hit) error { return nil })
	netserver.Handle(server, func(*netserver.Conn, ping) error { return nil })
	s.servers = append(s.servers, server)
	return server
}

// dialer returns the way to a server. The page gives its payloads under one name, and the client's under another.
func (s *stage) dialer(server *netserver.Server, name, clientName string) transport.Dialer {
	return fixture.DialFunc(func() transport.Conn {
		link := fixture.Pipe(server)
		s.links = append(s.links, link)
		return &stagedLink{link, s, name, clientName}
	})
}

// join connects the client to a server, and starts the rows once it has its player.
func (s *stage) join(dialer transport.Dialer) {
	require.NoError(s.t, s.client.Connect(dialer))
	s.step(3)
	require.NotNil(s.t, s.client.LocalPlayer())
	s.rows = nil
}

// step plays some ticks, after the game's calls.
func (s *stage) step(ticks int, errs ...error) {
	s.t.Helper()
	fixture.Must(s.t, errs...)
	for range ticks {
		for _, server := range s.servers {
			require.NoError(s.t, server.Tick(nil))
		}
		require.NoError(s.t, s.client.Tick())
		time.Sleep(100 * time.Millisecond)
		synctest.Wait()
	}
}

// note adds a payload to the rows. Tickets are random, so the page has a1 a1 ... for the first, and so on.
func (s *stage) note(sender string, payload []byte) {
	payload = bytes.Clone(payload)
	for i, ticket := range s.tickets {
		payload = bytes.ReplaceAll(payload, ticket, bytes.Repeat([]byte{0xa1 + byte(i)}, len(ticket)))
	}
	s.rows = append(s.rows, vector{sender: sender, payload: payload})
}

// findTicket notes the ticket that a server's payload gives, if it gives one.
func (s *stage) findTicket(payload []byte) {
	var ticket wire.Ticket
	if welcome, err := wire.ParseWelcome(payload); err == nil {
		ticket = welcome.Ticket
	} else if resumed, err := wire.ParseResumed(payload); err == nil {
		ticket = resumed.Ticket
	} else if section := wire.NewReader(sectionsOf(payload)[wire.SectionTransfer]); section.Uvarint() != 0 {
		copy(ticket[:], section.Bytes())
	}
	if ticket.Valid() && !slices.ContainsFunc(s.tickets, func(known []byte) bool { return bytes.Equal(known, ticket[:]) }) {
		s.tickets = append(s.tickets, ticket[:])
	}
}

// sectionsOf returns the sections of a frame that has no changes, by tag.
func sectionsOf(payload []byte) map[byte][]byte {
	r, sections := wire.NewReader(payload), map[byte][]byte{}
	switch r.Byte() {
	case wire.OutFrameAt, wire.OutCatchUp:
		r.Uvarint()
	case wire.OutFrame:
	default:
		return nil
	}
	if r.Byte() != 0 {
		return nil
	}
	for r.More() {
		tag := r.Byte()
		sections[tag] = r.Bytes()
	}
	return sections
}

type stagedLink struct {
	transport.Conn
	stage            *stage
	name, clientName string
}

func (l *stagedLink) Send(channel transport.Channel, payload []byte) error {
	l.stage.note(l.clientName, payload)
	return l.Conn.Send(channel, payload)
}

func (l *stagedLink) Receive() (packet transport.Packet, ok bool, err error) {
	if packet, ok, err = l.Conn.Receive(); ok {
		l.stage.findTicket(packet.Payload)
		l.stage.note(l.name, packet.Payload)
	}
	return packet, ok, err
}
