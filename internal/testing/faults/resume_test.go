package faults

import (
	"context"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/linksim"
)

// A recorder is a dialer that remembers its latest link.
type recorder struct {
	transport.EncryptionReporter
	link transport.Conn
}

func (r *recorder) Dial() (_ transport.Conn, err error) {
	r.link, err = r.EncryptionReporter.Dial()
	return r.link, err
}

func TestASessionResumesOnEveryTransport(t *testing.T) {
	on(t, sockets, func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{ResumeWindow: time.Minute})
		dialer := &recorder{EncryptionReporter: r.dialer.(transport.EncryptionReporter)}
		p := r.admit(r.dial(dialer, netclient.Config{}))
		for range 3 {
			r.play(p)
			dialer.link.Close(&transport.CloseError{Reason: transport.ErrNetwork})
			fixture.Must(t, r.Send(p.conn, say("down")), p.Send(say("up")))
		}
		r.play(p)
		assert.Equal(t, []say{"down", "down", "down"}, p.heard)
		assert.Equal(t, []say{"up", "up", "up"}, r.heard)
		assert.EqualValues(t, 3, r.Stats().Resumes)
	})
}

func TestASessionMovesToAnotherTransport(t *testing.T) {
	r := newRig(t, overLoopback("kcp", true), netserver.Config{ResumeWindow: time.Minute})
	udp := &recorder{EncryptionReporter: r.dialer.(transport.EncryptionReporter)}
	r.listen(overLoopback("ws", true))
	p := r.dial(udp, netclient.Config{})
	p.Close()
	require.NoError(t, p.ConnectWithFallback(udp, r.dialer))
	r.play(r.admit(p))
	require.Equal(t, "udp", p.conn.RemoteAddr().Network())

	udp.EncryptionReporter = blocked{}
	udp.link.Close(&transport.CloseError{Reason: transport.ErrNetwork})
	r.play(p)
	assert.Equal(t, "tcp", p.conn.RemoteAddr().Network())
}

type blocked struct{}

func (blocked) Encrypted() bool               { return true }
func (blocked) Dial() (transport.Conn, error) { return nil, transport.ErrNetwork }

func TestShutdownStopsWaitingForADeadLinkWhenItsContextEnds(t *testing.T) {
	for _, running := range []bool{false, true} {
		simulate(t, network{kind: "kcp"}, func(t *testing.T, n network) {
			r := newRig(t, n, netserver.Config{})
			alive := r.join()
			link, err := linksim.New(linksim.Config{})
			require.NoError(t, err)
			listen := n.socket
			n.socket = func(network, address string) (net.PacketConn, error) {
				socket, err := listen(network, address)
				return link.PacketConn(socket), err
			}
			r.admit(r.dial(n.dialer(r.addr), netclient.Config{}))
			link.Cut()
			if running {
				go func() { assert.NoError(t, r.Run(t.Context(), nil)) }()
				time.Sleep(time.Second)
			}

			ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			defer cancel()
			start := time.Now()
			assert.ErrorIs(t, r.Shutdown(ctx), context.DeadlineExceeded)
			assert.Equal(t, 300*time.Millisecond, time.Since(start))
			assert.ErrorIs(t, alive.Tick(), transport.ErrShutdown)
		})
	}
}

func TestShutdownReturnsAsSoonAsAllIsDelivered(t *testing.T) {
	onSimulated(t, func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{})
		p := r.join()
		go func() { assert.NoError(t, r.Run(t.Context(), nil)) }()
		time.Sleep(time.Second)
		start := time.Now()
		assert.NoError(t, r.Shutdown(t.Context()))
		assert.Less(t, time.Since(start), time.Second)
		assert.Zero(t, r.Stats().Connections)
		assert.ErrorIs(t, p.Tick(), transport.ErrShutdown)
	})
}

func TestADeviceWithoutUDPFallsBackAtOnce(t *testing.T) {
	r := newRig(t, overLoopback("tcp", false), netserver.Config{})
	p := r.dial(r.dialer, netclient.Config{})
	p.Close()
	assert.ErrorContains(t, p.ConnectWithFallback(kcp.Dialer("127.0.0.1:port"), r.dialer), "127.0.0.1:port", "a mistake is not hidden")

	udp := kcp.Config{ListenPacket: func(network, _ string) (net.PacketConn, error) {
		return nil, &net.OpError{Op: "listen", Net: network, Err: os.ErrPermission}
	}}.Dialer(r.addr.String())
	assert.ErrorIs(t, p.ConnectWithFallback(udp, udp), os.ErrPermission)
	require.NoError(t, p.ConnectWithFallback(udp, r.dialer))
	p.err = nil
	r.play(r.admit(p))
}
