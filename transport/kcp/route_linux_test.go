package kcp

import (
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
)

// A pickySocket hears only the address that it dials, as a client behind a NAT does.
type pickySocket struct{ *net.UDPConn }

func (s pickySocket) WriteTo(p []byte, _ net.Addr) (int, error) { return s.Write(p) }

// On Linux all of 127.0.0.0/8 is this host, and the system would answer from 127.0.0.1.
func TestWildcardListenerAnswersFromTheAddressThatWasDialled(t *testing.T) {
	gamesSocket := func(network string) Config {
		return Config{ListenPacket: func(_, addr string) (net.PacketConn, error) { return net.ListenPacket(network, addr) }}
	}
	for _, config := range []Config{{}, gamesSocket("udp"), gamesSocket("udp4")} {
		ln, err := config.Listen(":0")
		require.NoError(t, err)
		defer ln.Close()
		for _, ip := range []string{"127.0.0.1", "127.0.0.2", "127.0.0.3"} {
			server := netip.AddrPortFrom(netip.MustParseAddr(ip), uint16(ln.Addr().(*net.UDPAddr).Port))
			client, _ := await.Pair(t, ln, Config{ListenPacket: func(_, _ string) (net.PacketConn, error) {
				socket, err := net.DialUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}, net.UDPAddrFromAddrPort(server))
				return pickySocket{socket}, err
			}}.Dialer(server.String()))
			client.Close(&transport.CloseError{Reason: transport.ErrClosed})
		}
	}
}
