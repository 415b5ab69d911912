package kcp

import (
	"net"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/memnet"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/internal/testcert"
	"github.com/kagami/kagami/transport/kcp/internal/arq"
	"github.com/kagami/kagami/transport/kcp/internal/plainkcp"
	"github.com/kagami/kagami/transport/linksim"
)

const tick = time.Second / 30

var serverAddr = netip.MustParseAddrPort("127.0.0.1:7777")

// A world is a network in memory, on synctest's clock.
type world struct {
	memnet.Network
	t              *testing.T
	server, client Config
	released       bool // the client is
}

func simulate(t *testing.T, test func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) }) // for the closes in the background
		w := &world{t: t}
		w.server.ListenPacket, w.client.ListenPacket = w.ListenPacket, w.ListenPacket
		test(t, w)
	})
}

func simulateBoth(t *testing.T, test func(*testing.T, *world)) {
	t.Run("plain", func(t *testing.T) { simulate(t, test) })
	t.Run("tls", func(t *testing.T) {
		simulate(t, func(t *testing.T, w *world) {
			w.server.TLS, w.client.TLS = testcert.New(t)
			test(t, w)
		})
	})
}

func (w *world) start() (*Listener, transport.Dialer) {
	ln, err := w.server.Listen(serverAddr.String())
	require.NoError(w.t, err)
	w.t.Cleanup(func() { _ = ln.Close() })
	if w.released {
		return ln, w.plainDialer()
	}
	return ln, w.client.Dialer(serverAddr.String())
}

func (w *world) degrade(config linksim.Config) *linksim.Link {
	link, err := linksim.New(config)
	require.NoError(w.t, err)
	listen := w.client.ListenPacket
	w.client.ListenPacket = func(network, address string) (net.PacketConn, error) {
		pc, err := listen(network, address)
		return link.PacketConn(pc), err
	}
	return link
}

// A rawPeer speaks the envelope by hand.
type rawPeer struct {
	net.PacketConn
	t            *testing.T
	nonce, token id
}

func (w *world) rawPeer() *rawPeer {
	pc, err := w.ListenPacket("udp", ":0")
	require.NoError(w.t, err)
	return &rawPeer{PacketConn: pc, t: w.t, nonce: randomID()}
}

// ask sends a datagram and returns the first answer, or a zero envelope. It drops any others.
func (p *rawPeer) ask(datagram []byte) (first envelope) {
	_, err := p.WriteTo(datagram, net.UDPAddrFromAddrPort(serverAddr))
	require.NoError(p.t, err)
	require.NoError(p.t, p.SetReadDeadline(time.Now().Add(time.Millisecond)))
	for {
		buf := make([]byte, readBuffer)
		n, _, err := p.ReadFrom(buf)
		if err != nil {
			return first
		}
		if first.kind == 0 {
			first, _ = parseEnvelope(buf[:n])
		}
	}
}

func (p *rawPeer) hello(c cookie) []byte {
	return hello{version: frame.Version, cookie: c}.append(appendEnvelope(nil, kindHello, p.nonce, nil))
}

// provedHello returns a hello with a good cookie.
func (p *rawPeer) provedHello() []byte { return p.hello(cookie(p.ask(p.hello(cookie{})).body)) }

func (p *rawPeer) data(body []byte) []byte { return appendEnvelope(nil, kindData, p.token, body) }

func (p *rawPeer) connect() {
	p.token = id(p.ask(p.provedHello()).body)
	require.NotZero(p.t, p.ask(p.data([]byte{0, 0})).kind)
}

// push returns a data body with one KCP segment.
func push(sn byte, stream []byte) []byte {
	header := [arq.HeaderSize]byte{4: 81, 7: 1, 12: sn, 20: byte(len(stream)), 21: byte(len(stream) >> 8)}
	return data{segments: append(header[:], stream...)}.append(nil)
}

// plainDialer dials as a released client does, with kcp-go's state machine.
func (w *world) plainDialer() transport.Dialer {
	socket, err := w.client.ListenPacket("udp", ":0")
	require.NoError(w.t, err)
	return plainkcp.Dialer{Socket: socket, Server: net.UDPAddrFromAddrPort(serverAddr)}
}

// simulateClients is simulateBoth and a released client.
func simulateClients(t *testing.T, test func(*testing.T, *world)) {
	simulateBoth(t, test)
	t.Run("released", func(t *testing.T) {
		simulate(t, func(t *testing.T, w *world) {
			w.released = true
			test(t, w)
		})
	})
}
