package transporttest

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
)

var kick = &transport.CloseError{Reason: transport.ErrKicked, Code: -7, Text: "idle too long"}

func closeDelivers(t *testing.T, from, to transport.Conn) {
	payload := noise(100_000)
	for range 5 {
		require.NoError(t, from.Send(transport.Reliable, payload))
	}
	await.Send(t, to, transport.Reliable, payload) // unread input must not cost the goodbye
	from.Close(kick)
	from.Close(&transport.CloseError{Reason: transport.ErrInternal})

	for range 5 {
		require.Len(t, await.Packet(t, to).Payload, len(payload))
	}
	for _, c := range []transport.Conn{to, to, from, from} {
		require.Equal(t, kick, await.End(t, c))
		require.Equal(t, kick, c.Send(transport.Reliable, nil))
		c.Flush()
	}
}

func closeDiscards(t *testing.T, from, to transport.Conn) {
	require.NoError(t, from.Send(transport.Reliable, []byte("read")))
	await.Send(t, from, transport.Reliable, []byte("unread"))
	await.Packet(t, to)
	to.Close(nil)
	_, ok, err := to.Receive()
	require.False(t, ok)
	require.ErrorIs(t, err, transport.ErrClosed)
	require.ErrorIs(t, await.End(t, from), transport.ErrClosed)
}

func longCloseText(t *testing.T, from, to transport.Conn) {
	const unlisted = transport.Reason(200)
	text := strings.Repeat("x", transport.MaxCloseText)
	from.Close(&transport.CloseError{Reason: unlisted, Text: text + "y"})
	require.Equal(t, &transport.CloseError{Reason: unlisted, Text: text}, await.End(t, to))
}

func closeTogether(t *testing.T, a, b transport.Conn) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		a.Close(kick)
	}()
	b.Close(kick)
	<-done
	require.Equal(t, kick, await.End(t, a))
	require.Equal(t, kick, await.End(t, b))
}

func closeWhileConnecting(t *testing.T, ln transport.Listener, d transport.Dialer) {
	client := await.Dial(t, d)
	require.NoError(t, client.Send(transport.Reliable, []byte("early")))
	client.Close(kick)
	server := await.Accept(t, ln)
	require.Equal(t, "early", string(await.Packet(t, server).Payload))
	require.Equal(t, kick, await.End(t, server))
}

func shutdown(t *testing.T, ln transport.Listener, d transport.Dialer) {
	client, server := await.Pair(t, ln, d)
	kicked, kicker := await.Pair(t, ln, d)
	payload := noise(200_000)
	require.NoError(t, server.Send(transport.Reliable, payload))
	require.NoError(t, kicker.Send(transport.Reliable, payload))
	kicker.Close(kick)
	require.NoError(t, ln.Close())

	require.Len(t, await.Packet(t, client).Payload, len(payload))
	require.ErrorIs(t, await.End(t, client), transport.ErrShutdown)
	require.ErrorIs(t, await.End(t, server), transport.ErrShutdown)
	require.Len(t, await.Packet(t, kicked).Payload, len(payload))
	require.Equal(t, kick, await.End(t, kicked))
}

func closeEndsAccept(t *testing.T, ln transport.Listener, _ transport.Dialer) {
	require.NotEmpty(t, ln.Addr().String())
	result := make(chan error, 1)
	go func() {
		_, err := ln.Accept()
		result <- err
	}()
	require.NoError(t, ln.Close())
	await.Until(t, "Accept to return", func() bool { return len(result) > 0 })
	require.ErrorIs(t, <-result, net.ErrClosed)
	_, err := ln.Accept()
	require.ErrorIs(t, err, net.ErrClosed)
}
