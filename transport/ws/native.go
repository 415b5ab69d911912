//go:build !js

package ws

import (
	"crypto/tls"
	"net/http"

	"github.com/coder/websocket"
)

func dialOptions(config *tls.Config) *websocket.DialOptions {
	if config != nil {
		config = config.Clone()
		config.NextProtos = nil // a WebSocket needs HTTP/1.1
	}
	return &websocket.DialOptions{HTTPClient: &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true},
		// A redirect could lead from wss:// to ws://, and browsers follow none either.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func hangUp(socket *websocket.Conn) error { return socket.CloseNow() }
