package transport_test

import (
	"crypto/tls"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/testcert"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/tcp"
	"github.com/kagami/kagami/transport/transporttest"
	"github.com/kagami/kagami/transport/ws"
)

// The tests in this directory run on every network transport, over loopback.

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

// A network is one transport, with or without TLS.
type network struct {
	kind                       string
	serverTLS, clientTLS       *tls.Config
	serverLimits, clientLimits transport.Limits
}

func networks(t testing.TB) (all []network) {
	serverTLS, clientTLS := testcert.New(t)
	for _, kind := range []string{"kcp", "tcp", "ws"} {
		all = append(all, network{kind: kind}, network{kind: kind, serverTLS: serverTLS, clientTLS: clientTLS})
	}
	return all
}

func (n network) name() string {
	if n.serverTLS != nil {
		return n.kind + "+tls"
	}
	return n.kind
}

func (n network) run(t *testing.T, test func(*testing.T, network)) {
	t.Run(n.name(), func(t *testing.T) { test(t, n) })
}

func eachNetwork(t *testing.T, test func(*testing.T, network)) {
	for _, n := range networks(t) {
		n.run(t, test)
	}
}

// eachStream leaves out KCP, whose counterpart of the test is in its own package.
func eachStream(t *testing.T, test func(*testing.T, network)) {
	for _, n := range networks(t) {
		if n.kind != "kcp" {
			n.run(t, test)
		}
	}
}

// eachNetworkAtOnce is for tests that mostly wait for a time-out.
func eachNetworkAtOnce(t *testing.T, test func(*testing.T, network)) {
	t.Parallel()
	var running sync.WaitGroup
	for _, n := range networks(t) {
		running.Go(func() { n.run(t, test) })
	}
	running.Wait()
}

func (n network) listen(addr string) (transport.Listener, error) {
	switch n.kind {
	case "kcp":
		return kcp.Config{TLS: n.serverTLS, Limits: n.serverLimits}.Listen(addr)
	case "tcp":
		return tcp.Config{TLS: n.serverTLS, Limits: n.serverLimits}.Listen(addr)
	default:
		return ws.Config{TLS: n.serverTLS, Limits: n.serverLimits}.Listen(addr)
	}
}

func (n network) dialer(addr string) transport.Dialer {
	switch n.kind {
	case "kcp":
		return kcp.Config{TLS: n.clientTLS, Limits: n.clientLimits}.Dialer(addr)
	case "tcp":
		return tcp.Config{TLS: n.clientTLS, Limits: n.clientLimits}.Dialer(addr)
	default:
		return ws.Config{TLS: n.clientTLS, Limits: n.clientLimits}.Dialer(addr)
	}
}

func (n network) start(t testing.TB) (transport.Listener, transport.Dialer) {
	ln, err := n.listen("127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, ln.Close()) })
	return ln, n.dialer(ln.Addr().String())
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestConformance(t *testing.T) {
	eachNetwork(t, func(t *testing.T, n network) {
		transporttest.Run(t, func(t *testing.T) (transport.Listener, transport.Dialer) { return n.start(t) })
	})
}
