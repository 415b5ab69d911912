package transport_test

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/kcp"
)

// A victim is a client whose link can be broken from outside.
type victim struct {
	transport.Conn
	deaf, mute atomic.Bool
	local      string // the address that the server sees
	kill       func() // frees that address with no goodbye
}

// dialVictim dials from the given local address.
func (n network) dialVictim(t *testing.T, ln transport.Listener, local string) *victim {
	v := new(victim)
	d := n.relayed(t, v, ln, local)
	v.Conn = await.Dial(t, d)
	t.Cleanup(v.kill)
	return v
}

func (n network) relayed(t *testing.T, v *victim, ln transport.Listener, local string) transport.Dialer {
	if n.kind == "kcp" {
		pc, err := net.ListenPacket("udp", local)
		require.NoError(t, err)
		v.local, v.kill = pc.LocalAddr().String(), func() { _ = pc.Close() }
		return kcp.Config{TLS: n.clientTLS, ListenPacket: func(string, string) (net.PacketConn, error) {
			return faultySocket{pc, v}, nil
		}}.Dialer(ln.Addr().String())
	}

	from, err := net.ResolveTCPAddr("tcp", local)
	require.NoError(t, err)
	server, err := net.DialTCP("tcp", from, ln.Addr().(*net.TCPAddr))
	require.NoError(t, err)
	require.NoError(t, server.SetLinger(0)) // a reset frees the port at once
	door, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	killed := make(chan struct{})
	v.local = server.LocalAddr().String()
	v.kill = sync.OnceFunc(func() {
		close(killed)
		_, _ = door.Close(), server.Close()
	})
	go func() {
		client, err := door.Accept()
		if !assert.NoError(t, err) {
			return
		}
		go forward(server, client, &v.mute)
		go forward(client, server, &v.deaf)
		<-killed
		_ = client.Close()
	}()
	return n.dialer(door.Addr().String())
}

// forward copies until blocked is set, and then reads no more.
func forward(dst, src net.Conn, blocked *atomic.Bool) {
	buf := make([]byte, 4096)
	for {
		n, err := src.Read(buf)
		if err != nil || blocked.Load() {
			return
		}
		if _, err := dst.Write(buf[:n]); err != nil {
			return
		}
	}
}

type faultySocket struct {
	net.PacketConn
	v *victim
}

func (s faultySocket) ReadFrom(p []byte) (int, net.Addr, error) {
	for {
		if n, from, err := s.PacketConn.ReadFrom(p); err != nil || !s.v.deaf.Load() {
			return n, from, err
		}
	}
}

func (s faultySocket) WriteTo(p []byte, to net.Addr) (int, error) {
	if s.v.mute.Load() {
		return len(p), nil
	}
	return s.PacketConn.WriteTo(p, to)
}
