//go:build !js

package ws_test

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/ws"
)

var quiet = slog.New(slog.DiscardHandler)

// upgrade opens a WebSocket that has sent nothing yet, and returns the response's status.
func upgrade(t *testing.T, url string, options websocket.DialOptions) (*websocket.Conn, int) {
	c, response, err := websocket.Dial(t.Context(), url, &options)
	require.NotNil(t, response, "%v", err)
	if err == nil {
		t.Cleanup(func() { _ = c.CloseNow() })
	}
	return c, response.StatusCode
}

func greet(t *testing.T, ln *ws.Listener, c *websocket.Conn) transport.Conn {
	require.NoError(t, c.Write(t.Context(), websocket.MessageBinary, []byte("KGMI\x01")))
	return await.Accept(t, ln)
}

func forwardedFor(lines ...string) websocket.DialOptions {
	return websocket.DialOptions{HTTPHeader: http.Header{"X-Forwarded-For": lines, "X-Real-Ip": {"198.51.100.9"}}}
}

func TestForwardedAddressComesOnlyFromTrustedProxies(t *testing.T) {
	for _, c := range []struct{ trusted, header, want string }{
		{"", "192.0.2.1", "127.0.0.1:"},
		{"10.0.0.0/8,unix", "192.0.2.1, 10.0.0.1", "127.0.0.1:"},
		{"127.0.0.1", "192.0.2.1", "192.0.2.1:0"},
		{" LocalHost ", "192.0.2.1:4000", "192.0.2.1:4000"},
		{"::ffff:127.0.0.0/104", "2001:db8::1", "[2001:db8::1]:0"},
		{"127.0.0.9/8,[::1]", "[2001:db8::1]:4000,[::1]", "[2001:db8::1]:4000"},
		{"localhost", "203.0.113.7, 192.0.2.1", "192.0.2.1:0"},
		{"localhost", "junk, 127.0.0.1\n192.0.2.1", "192.0.2.1:0"},
		{"localhost,10.0.0.0/8", "203.0.113.7, 192.0.2.1\n::ffff:10.1.2.3", "192.0.2.1:0"},
		{"localhost,10.0.0.0/8", "10.0.0.2, 10.0.0.1", "10.0.0.2:0"},
		{"localhost,10.0.0.0/8", "203.0.113.7, unknown, 10.0.0.1", "10.0.0.1:0"},
		{"localhost", "", "127.0.0.1:"},
	} {
		ln, server := mount(t, ws.Config{TrustedProxies: strings.Split(c.trusted, ","), Logger: quiet})
		server.Start()
		client, _ := upgrade(t, server.URL+"/play", forwardedFor(strings.Split(c.header, "\n")...))
		got := greet(t, ln, client).RemoteAddr().(*net.TCPAddr).String()
		assert.True(t, strings.HasPrefix(got, c.want), "%+v gave %s", c, got)
	}
	for _, bad := range []string{"proxy.example.com", "10.0.0.1:80", "10.0.0.0/33", "10.0.0.1,10.0.0.2", "*"} {
		_, err := ws.Config{TrustedProxies: []string{bad}}.Handler()
		assert.ErrorContains(t, err, `trusted proxy "`+bad+`": want`)
	}
}

func TestProxyOnAUnixSocket(t *testing.T) {
	for trusted, believed := range map[string]bool{"unix": true, "localhost": false} {
		path := filepath.Join(t.TempDir(), "s")
		socket, err := net.Listen("unix", path)
		require.NoError(t, err)
		ln, err := ws.Config{TrustedProxies: []string{trusted}}.ListenOn(socket)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, ln.Close()) })
		options := forwardedFor("192.0.2.1")
		options.HTTPClient = &http.Client{Transport: &http.Transport{
			DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", path) },
		}}
		client, _ := upgrade(t, "ws://localhost", options)
		assert.Equal(t, believed, greet(t, ln, client).RemoteAddr().String() == "192.0.2.1:0")
	}
}

func TestClientsOfOneProxyHaveTheirOwnHandshakePlaces(t *testing.T) {
	ln, server := mount(t, ws.Config{TrustedProxies: []string{"localhost"}, Limits: transport.Limits{Handshakes: 3}})
	server.Start()
	for _, want := range []int{101, 101, 101, 429} {
		_, status := upgrade(t, server.URL+"/play", forwardedFor("192.0.2.1"))
		require.Equal(t, want, status)
	}
	newcomer, status := upgrade(t, server.URL+"/play", forwardedFor("192.0.2.2"))
	require.Equal(t, 101, status)
	assert.Equal(t, "192.0.2.2:0", greet(t, ln, newcomer).RemoteAddr().String())
}

// A strangersFirst shows its first connection as coming from an address that is no proxy.
type strangersFirst struct {
	net.Listener
	accepted int
}

type stranger struct{ net.Conn }

func (stranger) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

func (s *strangersFirst) Accept() (net.Conn, error) {
	c, err := s.Listener.Accept()
	if s.accepted++; err == nil && s.accepted == 1 {
		c = stranger{c}
	}
	return c, err
}

func TestProxyDoesNotCompeteWithStrangersBeforeItsRequest(t *testing.T) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ln, err := ws.Config{TrustedProxies: []string{"localhost"}, Limits: transport.Limits{Handshakes: 1}}.ListenOn(&strangersFirst{Listener: socket})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, ln.Close()) })
	silent, err := net.Dial("tcp", ln.Addr().String())
	require.NoError(t, err)
	defer silent.Close()
	await.Pair(t, ln, ws.Dialer(ln.Addr().String()))

	require.NoError(t, silent.SetReadDeadline(time.Now().Add(10*time.Millisecond)))
	_, err = silent.Read(make([]byte, 1))
	assert.ErrorIs(t, err, os.ErrDeadlineExceeded, "the stranger keeps its place too")
}

func FuzzForwardedFor(f *testing.F) {
	f.Add("10.0.0.1, [::1]:80,,junk")
	f.Fuzz(func(t *testing.T, forged string) {
		client := netip.MustParseAddrPort("203.0.113.7:0")
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.RemoteAddr = "10.0.0.1:5000"
		r.Header.Set("X-Forwarded-For", forged)
		require.NotNil(t, ws.ClientOf(r, "10.0.0.0/8"))
		r.Header.Set("X-Forwarded-For", forged+", "+client.Addr().String())
		require.Equal(t, client.String(), ws.ClientOf(r, "10.0.0.0/8").String(), "what a client writes counts for nothing")
	})
}
