//go:build !js

package ws

import (
	"context"
	"crypto/tls"
	"io"
	"net/http"

	"github.com/coder/websocket"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
)

func (c Config) open(ctx context.Context, url string) (io.ReadWriteCloser, error) {
	//nolint:bodyclose // the body belongs to the websocket package
	socket, response, err := websocket.Dial(ctx, url, dialOptions(c.TLS))
	if err == nil {
		return newCarrier(socket), nil
	}
	if response != nil && response.StatusCode == http.StatusTooManyRequests {
		return nil, frame.Errorf(transport.ErrFull, "%v", err)
	}
	return nil, err
}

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
