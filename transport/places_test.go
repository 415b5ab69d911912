package transport_test

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/tcp"
	"github.com/kagami/kagami/transport/ws"
)

// A crowdedSocket shows its first connections as coming from one other address.
type crowdedSocket struct {
	net.Listener
	crowd int
}

type crowdConn struct{ net.Conn }

func (crowdConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

func (s *crowdedSocket) Accept() (net.Conn, error) {
	c, err := s.Listener.Accept()
	if s.crowd--; err == nil && s.crowd >= 0 {
		c = crowdConn{c}
	}
	return c, err
}

func (n network) startCrowded(t *testing.T, crowd int) (ln transport.Listener, d transport.Dialer) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	if n.kind == "tcp" {
		ln, err = tcp.Config{TLS: n.serverTLS, Limits: n.serverLimits}.ListenOn(&crowdedSocket{socket, crowd})
	} else {
		ln, err = ws.Config{TLS: n.serverTLS, Limits: n.serverLimits}.ListenOn(&crowdedSocket{socket, crowd})
	}
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, ln.Close()) })
	return ln, n.dialer(ln.Addr().String())
}

func TestSilentCrowdLosesItsOldestPlaceToANewcomer(t *testing.T) {
	eachStream(t, func(t *testing.T, n network) {
		n.serverLimits = transport.Limits{Handshakes: 3, HandshakeTimeout: time.Hour}
		ln, d := n.startCrowded(t, 4)
		var crowd [4]net.Conn
		for i := range crowd {
			c, err := net.Dial("tcp", ln.Addr().String())
			require.NoError(t, err)
			defer c.Close()
			crowd[i] = c
		}
		hungUp := func(c net.Conn, within time.Duration) bool {
			require.NoError(t, c.SetReadDeadline(time.Now().Add(within)))
			_, err := io.ReadAll(c)
			return err == nil
		}
		assert.True(t, hungUp(crowd[3], time.Minute), "the crowd's own newcomer is refused")
		await.Pair(t, ln, d)
		assert.True(t, hungUp(crowd[0], time.Minute))
		assert.False(t, hungUp(crowd[1], 10*time.Millisecond))
	})
}

func TestUnacceptedConnectionThatIsDisplacedHearsWhy(t *testing.T) {
	eachStream(t, func(t *testing.T, n network) {
		t.Parallel()
		n.serverLimits.Handshakes = 2
		ln, d := n.startCrowded(t, 2)
		var clients [3]transport.Conn
		for i := range clients {
			clients[i] = await.Dial(t, d)
			await.Send(t, clients[i], transport.Reliable, []byte{byte(i)})
			await.Until(t, "the handshake", func() bool { return clients[i].(transport.QualityReporter).Quality().RTT > 0 })
		}
		assert.ErrorIs(t, await.End(t, clients[0]), transport.ErrFull)
		accepted := [][]byte{await.Packet(t, await.Accept(t, ln)).Payload, await.Packet(t, await.Accept(t, ln)).Payload}
		assert.ElementsMatch(t, [][]byte{{1}, {2}}, accepted)
	})
}
