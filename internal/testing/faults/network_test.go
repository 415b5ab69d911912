package faults

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/kagami/kagami/internal/memnet"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/memory"
	"github.com/kagami/kagami/transport/tcp"
	"github.com/kagami/kagami/transport/ws"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, // -fuzz starts these
		goleak.IgnoreTopFunction("os/signal.NotifyContext.func1"), goleak.IgnoreAnyFunction("os/signal.loop"))
}

const anyPort = "127.0.0.1:0"

// A network is one transport with its settings.
type network struct {
	kind           string
	secure         bool
	server, client transport.Limits
	socket         func(network, address string) (net.PacketConn, error) // for KCP
	pace           time.Duration                                         // of a rig's steps
}

// The standard library's test certificate is good for 127.0.0.1.
var certificate = sync.OnceValues(func() (server, client *tls.Config) {
	s := httptest.NewTLSServer(nil)
	defer s.Close()
	return &tls.Config{Certificates: s.TLS.Certificates}, &tls.Config{RootCAs: s.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}
})

func overLoopback(kind string, secure bool) network {
	socket := func(network, _ string) (net.PacketConn, error) { return net.ListenPacket(network, anyPort) }
	return network{kind: kind, secure: secure, socket: socket, pace: time.Millisecond}
}

var (
	inMemory = overLoopback("memory", false)
	plain    = []network{overLoopback("kcp", false), overLoopback("tcp", false), overLoopback("ws", false)}
	sockets  = append([]network{overLoopback("kcp", true), overLoopback("tcp", true), overLoopback("ws", true)}, plain...)
	all      = append([]network{inMemory}, sockets...)
)

func (n network) String() string {
	if n.secure {
		return n.kind + "+tls"
	}
	return n.kind
}

func (n network) tls() (server, client *tls.Config) {
	if n.secure {
		return certificate()
	}
	return nil, nil
}

func (n network) listen(t testing.TB) (ln transport.Listener, dialer transport.Dialer) {
	var err error
	switch config, _ := n.tls(); n.kind {
	case "kcp":
		ln, err = kcp.Config{TLS: config, Limits: n.server, ListenPacket: n.socket}.Listen(anyPort)
	case "tcp":
		ln, err = tcp.Config{TLS: config, Limits: n.server}.Listen(anyPort)
	case "ws":
		ln, err = ws.Config{TLS: config, Limits: n.server}.Listen(anyPort)
	default:
		pipes := memory.Listen()
		return pipes, pipes.Dialer()
	}
	require.NoError(t, err)
	return ln, n.dialer(ln.Addr())
}

func (n network) dialer(addr net.Addr) transport.Dialer {
	_, config := n.tls()
	return map[string]transport.Dialer{
		"kcp": kcp.Config{TLS: config, Limits: n.client, ListenPacket: n.socket}.Dialer(addr.String()),
		"tcp": tcp.Config{TLS: config, Limits: n.client}.Dialer(addr.String()),
		"ws":  ws.Config{TLS: config, Limits: n.client}.Dialer(addr.String()),
	}[n.kind]
}

// on runs a test on all of the networks at once, since it mostly waits.
func on(t *testing.T, networks []network, test func(*testing.T, network)) {
	var running sync.WaitGroup
	for _, n := range networks {
		running.Go(func() { t.Run(n.String(), func(t *testing.T) { test(t, n) }) })
	}
	running.Wait()
}

// simulate runs a test on synctest's clock, at 30 ticks a second. Only memory and KCP can.
func simulate(t *testing.T, n network, test func(*testing.T, network)) {
	certificate() // it opens a real socket
	fixture.Simulate(t, func(t *testing.T, udp *memnet.Network) {
		n.socket, n.pace = udp.ListenPacket, tick
		test(t, n)
	})
}

func onSimulated(t *testing.T, test func(*testing.T, network)) {
	for _, n := range []network{inMemory, {kind: "kcp"}, {kind: "kcp", secure: true}} {
		t.Run(n.String(), func(t *testing.T) { simulate(t, n, test) })
	}
}

var heapGrowth = fixture.HeapGrowth
