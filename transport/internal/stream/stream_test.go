package stream_test

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/internal/hub"
	"github.com/kagami/kagami/transport/internal/setup"
	"github.com/kagami/kagami/transport/internal/stream"
)

func opener(c io.ReadWriteCloser) stream.Opener {
	return func(context.Context) (io.ReadWriteCloser, error) { return c, nil }
}

func dial(t *testing.T, carrier io.ReadWriteCloser) transport.Conn {
	limits, err := setup.DialerLimits(transport.Limits{})
	require.NoError(t, err)
	t.Cleanup(func() { time.Sleep(time.Minute) }) // for the closes in the background
	return stream.Dial(&net.TCPAddr{}, limits, opener(carrier))
}

// pair connects two ends through a pipe, whose client side goes through wrap.
func pair(t *testing.T, wrap func(net.Conn) io.ReadWriteCloser) (client, server transport.Conn) {
	near, far := net.Pipe()
	client = dial(t, wrap(near))
	limits, err := setup.ListenerLimits(transport.Limits{})
	require.NoError(t, err)
	h := hub.New(1)
	t.Cleanup(h.Close)
	seat, _ := h.Admit()
	go stream.Serve(seat, far.RemoteAddr(), limits, opener(far))
	server, err = h.Accept()
	require.NoError(t, err)
	await.Exchange(t, client, server)
	return client, server
}

func TestLinkSurvivesAStalledGameLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := pair(t, func(c net.Conn) io.ReadWriteCloser { return c })
		sent := time.Now()
		await.Send(t, client, transport.Reliable, nil)
		time.Sleep(2 * time.Minute)
		assert.Equal(t, sent, await.Packet(t, server).Arrived)
		await.Exchange(t, client, server)
	})
}

type slowReader struct{ net.Conn }

func (r slowReader) Read(p []byte) (int, error) {
	time.Sleep(200 * time.Millisecond)
	return r.Conn.Read(p)
}

func TestPeerWorkingThroughABacklogIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := pair(t, func(c net.Conn) io.ReadWriteCloser { return slowReader{c} })
		start := time.Now()
		for range 2 {
			await.Send(t, server, transport.Reliable, make([]byte, transport.MaxPayload))
		}
		for range 2 {
			assert.Len(t, await.Packet(t, client).Payload, transport.MaxPayload)
		}
		require.Greater(t, time.Since(start), time.Minute, "too quick to pass the stall time-out")
		await.Exchange(t, client, server)
	})
}

type exiting struct {
	net.Conn
	exited *atomic.Bool
}

func (e exiting) Write(p []byte) (int, error) {
	time.Sleep(time.Millisecond)
	if e.exited.Load() {
		return 0, net.ErrClosed
	}
	return e.Conn.Write(p)
}

func TestGoodbyeHasLeftWhenCloseReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var exited atomic.Bool
		client, server := pair(t, func(c net.Conn) io.ReadWriteCloser { return exiting{c, &exited} })
		client.Close(nil)
		exited.Store(true)
		assert.ErrorIs(t, await.End(t, server), transport.ErrClosed)
	})
}

func TestBrokenPeerGetsANamedReason(t *testing.T) {
	for says, want := range map[string]transport.Reason{
		"":                         transport.ErrTimeout,
		"HTTP/1.1":                 transport.ErrProtocol,
		"KGMI\x02":                 transport.ErrVersion,
		"KGMI\x01":                 transport.ErrTimeout,
		"KGMI\x01\x84\x80\x80\x02": transport.ErrTooLarge,
		"KGMI\x01\x06\x00":         transport.ErrProtocol, // a short receipt
		"KGMI\x01\x22toomuch!":     transport.ErrProtocol, // a receipt for more than was sent
		"KGMI\x01\x07\x03":         transport.ErrProtocol, // a short reason
	} {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			defer far.Close()
			go func() { _, _ = io.Copy(io.Discard, far) }()
			go func() { _, _ = io.WriteString(far, says) }()
			assert.ErrorIs(t, await.End(t, dial(t, near)), want, "%q", says)
		})
	}
}
