// Package await lets a test wait on connections, which can only be polled.
// It works on the real clock and under testing/synctest.
package await

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
)

// patience is far more than a passing test needs, and more than any default time-out.
const patience = 60 * time.Second

// Until polls done, and fails the test if it stays false.
func Until(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(time.Millisecond) {
		if time.Since(start) > patience {
			require.FailNow(t, "gave up waiting for "+what)
		}
	}
}

// Dial dials, and closes the connection when the test ends.
func Dial(t testing.TB, d transport.Dialer) transport.Conn {
	t.Helper()
	c, err := d.Dial()
	require.NoError(t, err)
	t.Cleanup(func() { c.Close(&transport.CloseError{Reason: transport.ErrClosed}) })
	return c
}

// Accept accepts a connection. If none comes, it closes ln and fails the test.
func Accept(t testing.TB, ln transport.Listener) transport.Conn {
	t.Helper()
	defer time.AfterFunc(patience, func() { _ = ln.Close() }).Stop()
	c, err := ln.Accept()
	require.NoError(t, err)
	return c
}

// Pair returns both ends of a new connection, once a payload has gone each way.
func Pair(t testing.TB, ln transport.Listener, d transport.Dialer) (client, server transport.Conn) {
	t.Helper()
	client = Dial(t, d)
	server = Accept(t, ln)
	Exchange(t, client, server)
	return client, server
}

// Exchange checks that a payload gets through in each direction.
func Exchange(t testing.TB, a, b transport.Conn) {
	t.Helper()
	Send(t, a, transport.Reliable, []byte("ping"))
	require.Equal(t, "ping", string(Packet(t, b).Payload))
	Send(t, b, transport.Reliable, []byte("pong"))
	require.Equal(t, "pong", string(Packet(t, a).Payload))
}

// Send sends and flushes.
func Send(t testing.TB, c transport.Conn, ch transport.Channel, payload []byte) {
	t.Helper()
	require.NoError(t, c.Send(ch, payload))
	c.Flush()
}

// Packet returns a copy of the next packet.
func Packet(t testing.TB, c transport.Conn) transport.Packet {
	t.Helper()
	p, err := next(t, c)
	require.NoError(t, err)
	p.Payload = bytes.Clone(p.Payload)
	return p
}

// End returns why c closed, and fails the test if a packet comes first.
func End(t testing.TB, c transport.Conn) *transport.CloseError {
	t.Helper()
	_, err := next(t, c)
	var reason *transport.CloseError
	require.ErrorAs(t, err, &reason)
	return reason
}

func next(t testing.TB, c transport.Conn) (p transport.Packet, err error) {
	t.Helper()
	Until(t, "a packet or a close", func() (ok bool) {
		p, ok, err = c.Receive()
		return ok || err != nil
	})
	return p, err
}
