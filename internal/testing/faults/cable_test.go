package faults

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
)

// A cable is one client's way to a listener, below the transport, where a test can spoil it.
type cable struct {
	transport.Dialer
	from string // the address that the server sees
	cut  func() // frees that address with no goodbye, as the death of a process does

	deaf        atomic.Bool  // nothing more reaches the client
	timePerByte atomic.Int64 // towards the client, in nanoseconds
	owed        time.Duration
}

func (n network) layCable(t *testing.T, from string, to net.Addr) *cable {
	c := new(cable)
	if n.kind == "kcp" {
		socket, err := net.ListenPacket("udp", from)
		require.NoError(t, err)
		n.socket = func(string, string) (net.PacketConn, error) { return cableSocket{socket, c}, nil }
		c.Dialer, c.from, c.cut = n.dialer(to), socket.LocalAddr().String(), func() { _ = socket.Close() }
	} else {
		c.Dialer = n.dialer(c.relay(t, from, to))
	}
	t.Cleanup(c.cut)
	return c
}

// carry waits for size bytes to pass, and reports whether they reach the client.
func (c *cable) carry(size int) bool {
	if c.owed += time.Duration(int64(size) * c.timePerByte.Load()); c.owed > 5*time.Millisecond {
		time.Sleep(c.owed)
		c.owed = 0
	}
	return !c.deaf.Load()
}

type cableSocket struct {
	net.PacketConn
	cable *cable
}

func (s cableSocket) ReadFrom(p []byte) (n int, from net.Addr, err error) {
	for n, from, err = s.PacketConn.ReadFrom(p); err == nil && !s.cable.carry(n); {
		n, from, err = s.PacketConn.ReadFrom(p)
	}
	return n, from, err
}

// relay returns an address that leads one TCP connection through the cable.
func (c *cable) relay(t *testing.T, from string, to net.Addr) net.Addr {
	local, err := net.ResolveTCPAddr("tcp", from)
	require.NoError(t, err)
	conn, err := (&net.Dialer{LocalAddr: local}).Dial("tcp", to.String())
	require.NoError(t, err)
	upstream := conn.(*net.TCPConn)
	require.NoError(t, upstream.SetLinger(0))
	require.NoError(t, upstream.SetReadBuffer(256<<10))
	entrance, err := net.Listen("tcp", anyPort)
	require.NoError(t, err)

	severed := make(chan struct{})
	c.from, c.cut = upstream.LocalAddr().String(), sync.OnceFunc(func() {
		_, _ = upstream.Close(), entrance.Close()
		close(severed)
	})
	go func() {
		downstream, err := entrance.Accept()
		if err != nil {
			return
		}
		defer downstream.Close()
		go io.Copy(upstream, downstream)                 //nolint:errcheck // it ends when the cable is cut
		go io.Copy(cableWriter{downstream, c}, upstream) //nolint:errcheck // likewise
		<-severed
	}()
	return entrance.Addr()
}

type cableWriter struct {
	client io.Writer
	cable  *cable
}

func (w cableWriter) Write(p []byte) (int, error) {
	if !w.cable.carry(len(p)) {
		return 0, io.ErrClosedPipe
	}
	return w.client.Write(p)
}
