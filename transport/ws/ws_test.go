//go:build !js

package ws_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/internal/testcert"
	"github.com/kagami/kagami/transport/ws"
)

func mount(t *testing.T, config ws.Config) (*ws.Listener, *httptest.Server) {
	ln, err := config.Handler()
	require.NoError(t, err)
	mux := http.NewServeMux()
	mux.Handle("/play", ln)
	mux.Handle("/moved", http.RedirectHandler("/play", http.StatusFound))
	server := httptest.NewUnstartedServer(mux)
	t.Cleanup(server.Close)
	t.Cleanup(func() { require.NoError(t, ln.Close()) })
	return ln, server
}

func TestMountedHandlerIsDialledInEverySpelling(t *testing.T) {
	ln, server := mount(t, ws.Config{})
	server.Start()
	host := server.Listener.Addr().String()
	for _, prefix := range []string{"", "ws://", "http://", "WS://"} {
		await.Pair(t, ln, ws.Dialer(prefix+host+"/play?room=1"))
	}
	for path, status := range map[string]string{"/other": "404", "/moved": "302"} {
		assert.Contains(t, await.End(t, await.Dial(t, ws.Dialer(host+path))).Text, "got "+status)
	}
	require.NoError(t, ln.Close())
	assert.Contains(t, await.End(t, await.Dial(t, ws.Dialer(host+"/play"))).Text, "got 503")
}

func TestMountedHandlerUsesItsServersTLS(t *testing.T) {
	serverTLS, clientTLS := testcert.New(t)
	ln, server := mount(t, ws.Config{})
	server.TLS = serverTLS
	server.StartTLS()
	host := server.Listener.Addr().String()
	for _, prefix := range []string{"", "wss://", "https://"} {
		await.Pair(t, ln, ws.Config{TLS: clientTLS}.Dialer(prefix+host+"/play"))
	}
	_, err := ws.Config{TLS: clientTLS}.Dialer("ws://" + host).Dial()
	assert.ErrorContains(t, err, "not encrypted")
	_, err = ws.Config{TLS: serverTLS}.Handler()
	assert.ErrorContains(t, err, "http.Server")
}

func TestConnectionOutlivesTheHTTPServersTimeOuts(t *testing.T) {
	ln, server := mount(t, ws.Config{})
	server.Config.ReadTimeout, server.Config.WriteTimeout = time.Second, time.Second
	server.Start()
	client, conn := await.Pair(t, ln, ws.Dialer(server.URL+"/play"))

	idle, err := net.Dial("tcp", server.Listener.Addr().String())
	require.NoError(t, err)
	defer idle.Close()
	_, _ = io.ReadAll(idle) // until the server has timed a later connection out
	await.Exchange(t, client, conn)
}

func TestOnlyListedOriginsMayConnect(t *testing.T) {
	_, server := mount(t, ws.Config{OriginPatterns: []string{"*.example.com"}})
	server.Start()
	for origin, want := range map[string]int{
		server.URL:                 http.StatusSwitchingProtocols,
		"https://play.example.com": http.StatusSwitchingProtocols,
		"https://example.org":      http.StatusForbidden,
	} {
		c, response, err := websocket.Dial(t.Context(), server.URL+"/play", &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}})
		assert.Equal(t, want, response.StatusCode, origin)
		if err == nil {
			require.NoError(t, c.CloseNow())
		}
	}
	_, err := ws.Config{OriginPatterns: []string{"[a"}}.Handler()
	assert.ErrorContains(t, err, `"[a"`)
}

func TestTextMessageIsMalformedInput(t *testing.T) {
	ln, server := mount(t, ws.Config{})
	server.Start()
	c, _, err := websocket.Dial(t.Context(), server.URL+"/play", nil)
	require.NoError(t, err)
	defer func() { _ = c.CloseNow() }()
	require.NoError(t, c.Write(t.Context(), websocket.MessageBinary, []byte("KGMI\x01")))
	require.NoError(t, c.Write(t.Context(), websocket.MessageText, []byte("hello")))
	assert.ErrorIs(t, await.End(t, await.Accept(t, ln)), transport.ErrProtocol)
}

func TestOnlyGoingAwayIsAnOrdinaryClose(t *testing.T) {
	ln, server := mount(t, ws.Config{})
	server.Start()
	for status, want := range map[websocket.StatusCode]transport.Reason{
		websocket.StatusGoingAway:     transport.ErrClosed,
		websocket.StatusNormalClosure: transport.ErrNetwork,
	} {
		client, _ := upgrade(t, server.URL+"/play", websocket.DialOptions{})
		conn := greet(t, ln, client)
		require.NoError(t, client.Close(status, ""))
		assert.ErrorIs(t, await.End(t, conn), want)
	}
}
