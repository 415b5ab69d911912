package netserver_test

import (
	"net"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

type addressed struct {
	transport.Conn
	ip string
}

func (a addressed) RemoteAddr() net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(a.ip), 1))
}

// A queueListener hands over the connections that a test sends it.
type queueListener chan transport.Conn

func (q queueListener) Addr() net.Addr { return nil }
func (q queueListener) Close() error   { close(q); return nil }

func (q queueListener) Accept() (transport.Conn, error) {
	if link, ok := <-q; ok {
		return link, nil
	}
	return nil, net.ErrClosed
}

// An entrance lets clients of any address reach a server.
type entrance struct {
	*game
	accept func(transport.Conn)
}

func directAndRouted(t *testing.T, limits netserver.Limits, test func(*testing.T, entrance)) {
	for _, way := range []string{"direct", "routed"} {
		t.Run(way, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := newGame(t, netserver.Config{Limits: limits})
				e := entrance{g, g.AcceptConn}
				if way == "routed" {
					listener := make(queueListener)
					defer listener.Close()
					go func() {
						assert.NoError(t, netserver.Route(listener, limits, func(string) *netserver.Server { return g.Server }))
					}()
					e.accept = func(link transport.Conn) { listener <- link }
				}
				test(t, e)
			})
		})
	}
}

// open makes a connection that has yet to say hello.
func (e entrance) open(ip string) transport.Conn {
	serverEnd, clientEnd := memory.Pipe()
	e.accept(addressed{serverEnd, ip})
	e.wait()
	return clientEnd
}

func (e entrance) wait() {
	time.Sleep(time.Millisecond)
	synctest.Wait()
	e.Step(1)
}

// greet returns a client on link, once the server has answered its hello.
func (e entrance) greet(link transport.Conn) *netclient.Client {
	client := fixture.Connect(e.t, e.schema, netclient.Config{}, fixture.DialFunc(func() transport.Conn { return link }))
	for range 10 {
		e.wait()
	}
	_ = client.Tick()
	return client
}

func TestSilentConnectionsFromOneAddressKeepNobodyElseOut(t *testing.T) {
	directAndRouted(t, netserver.Limits{Handshakes: 100}, func(t *testing.T, e entrance) {
		early, first := e.open("192.0.2.1"), e.open("192.0.2.66")
		for range 110 {
			e.open("192.0.2.66")
		}
		late := e.open("192.0.2.2")
		for range 110 {
			e.open("192.0.2.66")
		}
		assert.True(t, e.greet(early).IsConnected())
		assert.True(t, e.greet(late).IsConnected())
		assert.ErrorIs(t, e.greet(first).Tick(), transport.ErrFull)
	})
}

func TestAnAddressCanBeCapped(t *testing.T) {
	directAndRouted(t, netserver.Limits{ConnectionsPerAddress: 2}, func(t *testing.T, e entrance) {
		const refusal = "too many connections from this address"
		a, b, c := e.open("2001:db8::1"), e.open("2001:db8::2"), e.open("2001:db8::3")
		first := e.greet(a)
		require.True(t, first.IsConnected() && e.greet(b).IsConnected())
		assert.ErrorContains(t, e.greet(c).Tick(), refusal, "a third handshake")
		assert.ErrorContains(t, e.greet(e.open("2001:db8::4")).Tick(), refusal, "a third connection")
		assert.True(t, e.greet(e.open("2001:db8:1::1")).IsConnected())
		first.Close()
		e.wait()
		assert.True(t, e.greet(e.open("2001:db8::5")).IsConnected())
		for range 3 {
			e.Join() // with no IP address
		}
	})
}

func TestAClientThatNeverGetsReadyCanBeTimedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, netserver.Config{Limits: netserver.Limits{ReadyTimeout: time.Minute}})
		idle, loading := g.connect(netclient.Config{ManualReady: true}), g.connect(netclient.Config{})
		g.must(g.SetClientNotReady(loading.Conn))
		time.Sleep(time.Minute - time.Second)
		g.Step(15)
		require.NoError(t, idle.Tick())
		time.Sleep(time.Second)
		g.Step(15)
		assert.ErrorContains(t, idle.Tick(), "timed out: \"the client did not get ready in time\"")
		assert.NoError(t, loading.Tick(), "it has been ready before")
	})
}

func TestResumingElsewhereDoesNotGetRoundTheCapOfAnAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, netserver.Config{ResumeWindow: time.Minute, Limits: netserver.Limits{ConnectionsPerAddress: 1}})
		e, ip := entrance{g, g.AcceptConn}, "192.0.2.1"
		var link transport.Conn
		mover := fixture.Connect(t, g.schema, netclient.Config{}, fixture.DialFunc(func() transport.Conn { link = e.open(ip); return link }))
		play := func() {
			for range 5 {
				e.wait()
				require.NoError(t, mover.Tick())
			}
		}
		play()
		require.True(t, e.greet(e.open("192.0.2.2")).IsConnected())
		ip = "192.0.2.2"
		link.Close(&transport.CloseError{Reason: transport.ErrNetwork})
		play()
		require.EqualValues(t, 1, g.Stats().Resumes, "a full address does not stop a resume")
		assert.ErrorIs(t, e.greet(e.open("192.0.2.1")).Tick(), transport.ErrFull)
	})
}
