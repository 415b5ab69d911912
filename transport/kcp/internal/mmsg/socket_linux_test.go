package mmsg_test

import (
	"net"
	"net/netip"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/ports"
	"github.com/kagami/kagami/transport/kcp/internal/mmsg"
)

// many datagrams fill two batches and part of a third.
const many = 150

// A pair is a Socket and an ordinary socket that is connected to it.
type pair struct {
	*mmsg.Socket
	peer             *net.UDPConn
	to               netip.AddrPort // the peer's address
	datagrams, bytes int            // as told to Sent
}

func newPair(t *testing.T, listenOn, dialTo string) *pair {
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.ParseIP(listenOn), Port: ports.Reserve(t)})
	if err != nil && listenOn != "127.0.0.1" {
		t.Skip("no IPv6:", err)
	}
	require.NoError(t, err)
	p := new(pair)
	p.peer, err = net.DialUDP("udp", nil, &net.UDPAddr{IP: net.ParseIP(dialTo), Port: conn.LocalAddr().(*net.UDPAddr).Port})
	require.NoError(t, err)
	t.Cleanup(func() { _ = p.peer.Close() })
	p.to = netip.MustParseAddrPort(p.peer.LocalAddr().String())
	p.Socket, err = mmsg.Take(conn, mmsg.Options{ReadBytes: 32, WriteBytes: 32, Sent: func(datagrams, bytes int) {
		p.datagrams, p.bytes = p.datagrams+datagrams, p.bytes+bytes
	}})
	require.NoError(t, err)
	// Closing ends a Read that would otherwise hang the test.
	watchdog := time.AfterFunc(time.Minute, func() { _, _ = p.Close(), p.peer.Close() })
	t.Cleanup(func() { _, _ = watchdog.Stop(), p.Close() })
	return p
}

func onLoopback(t *testing.T) *pair { return newPair(t, "127.0.0.1", "127.0.0.1") }

func (p *pair) peerReads(t *testing.T) string {
	buffer := make([]byte, 64)
	n, err := p.peer.Read(buffer)
	require.NoError(t, err)
	return string(buffer[:n])
}

func (p *pair) peerWrites(t *testing.T, text string) {
	_, err := p.peer.Write([]byte(text))
	require.NoError(t, err)
}

func TestEchoKeepsOrderAndAddresses(t *testing.T) {
	for name, hosts := range map[string][2]string{
		"IPv4": {"127.0.0.1", "127.0.0.1"}, "IPv6": {"::1", "::1"}, "IPv4 to a socket of both families": {"::", "127.0.0.1"},
	} {
		t.Run(name, func(t *testing.T) {
			p, bytes := newPair(t, hosts[0], hosts[1]), 0
			for i := range many {
				p.peerWrites(t, strconv.Itoa(i))
			}
			p.Hold()
			for range many {
				datagram, from, _, err := p.Read()
				require.NoError(t, err)
				require.Equal(t, p.to, from)
				p.Write(datagram, from, nil)
				bytes += len(datagram)
			}
			assert.Less(t, p.datagrams, many, "the last batch is held")
			p.Release()
			for i := range many {
				require.Equal(t, strconv.Itoa(i), p.peerReads(t))
			}
			assert.Equal(t, [2]int{many, bytes}, [2]int{p.datagrams, p.bytes})
		})
	}
}

func TestReadWakesForEachLoneDatagram(t *testing.T) {
	p := onLoopback(t)
	for _, text := range []string{"a", "", "c"} {
		time.AfterFunc(5*time.Millisecond, func() { _, _ = p.peer.Write([]byte(text)) })
		datagram, _, _, err := p.Read()
		require.NoError(t, err)
		assert.Equal(t, text, string(datagram))
	}
}

func TestReadCutsAnOversizedDatagram(t *testing.T) {
	p := onLoopback(t)
	p.peerWrites(t, string(make([]byte, 1000)))
	datagram, _, _, err := p.Read()
	require.NoError(t, err)
	assert.Len(t, datagram, 32)
}

func TestARefusedDatagramCostsNoOther(t *testing.T) {
	p := onLoopback(t)
	p.Hold()
	p.Write([]byte("first"), p.to, nil)
	p.Write([]byte("to port 0"), netip.AddrPortFrom(p.to.Addr(), 0), nil)
	p.Write([]byte("bad control"), p.to, make([]byte, 32))
	p.Write([]byte("last"), p.to, nil)
	p.Release()
	for _, want := range []string{"first", "bad control", "last"} {
		assert.Equal(t, want, p.peerReads(t))
	}
	assert.Equal(t, 3, p.datagrams)
}

func TestCloseSendsWhatIsHeldAndEndsRead(t *testing.T) {
	p := onLoopback(t)
	p.Hold()
	p.Write([]byte("goodbye"), p.to, nil)
	closed := make(chan error)
	time.AfterFunc(5*time.Millisecond, func() { closed <- p.Close() })
	_, _, _, err := p.Read()
	require.ErrorIs(t, err, net.ErrClosed)
	require.NoError(t, <-closed)
	assert.Equal(t, "goodbye", p.peerReads(t))

	p.Write([]byte("too late"), p.to, nil)
	assert.Equal(t, 1, p.datagrams)
	again, err := net.ListenPacket("udp", p.peer.RemoteAddr().String())
	require.NoError(t, err, "the port is free")
	require.NoError(t, again.Close())
}

func TestAnEchoAllocatesNothing(t *testing.T) {
	p, buffer := onLoopback(t), make([]byte, 8)
	assert.Zero(t, testing.AllocsPerRun(50, func() {
		_, _ = p.peer.Write(buffer)
		datagram, from, _, _ := p.Read()
		p.Write(datagram, from, nil)
		_, _ = p.peer.Read(buffer)
	}))
	assert.Equal(t, 51, p.datagrams)
}
