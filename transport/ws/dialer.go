package ws

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/coder/websocket"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/internal/setup"
	"github.com/kagami/kagami/transport/internal/stream"
)

// Dialer returns a dialler for a ws, wss, http or https URL, or for "host:port" with an optional path.
func (c Config) Dialer(addr string) transport.Dialer { return dialer{c, addr} }

type dialer struct {
	config Config
	addr   string
}

func (d dialer) Dial() (transport.Conn, error) {
	limits, limitsErr := setup.DialerLimits(d.config.Limits)
	u, err := parseURL(d.addr, d.config.TLS != nil)
	if err := cmp.Or(limitsErr, err); err != nil {
		return nil, fmt.Errorf("ws: %w", err)
	}
	return stream.Dial(address(u.Host), limits, func(ctx context.Context) (io.ReadWriteCloser, error) {
		//nolint:bodyclose // the body belongs to the websocket package
		socket, response, err := websocket.Dial(ctx, u.String(), dialOptions(d.config.TLS))
		if err == nil {
			return newCarrier(socket), nil
		}
		if response != nil && response.StatusCode == http.StatusTooManyRequests {
			return nil, frame.Errorf(transport.ErrFull, "%v", err)
		}
		return nil, err
	}), nil
}

func parseURL(addr string, wantTLS bool) (*url.URL, error) {
	if !strings.Contains(addr, "://") {
		if wantTLS {
			return parseURL("wss://"+addr, wantTLS)
		}
		return parseURL("ws://"+addr, wantTLS)
	}
	u, err := url.Parse(addr)
	if err != nil {
		return nil, err
	}
	switch u.Scheme {
	case "wss", "https":
		u.Scheme = "wss"
	case "ws", "http":
		if wantTLS {
			return nil, fmt.Errorf("%s is not encrypted, yet Config.TLS is set; use wss://", u.Redacted())
		}
		u.Scheme = "ws"
	default:
		return nil, fmt.Errorf("%s: the scheme must be ws, wss, http or https", u.Redacted())
	}
	if u.Host == "" {
		return nil, fmt.Errorf("%q has no host", u.Redacted())
	}
	if u.Port() != "" {
		target, err := setup.ParseTarget("tcp", u.Host)
		if err != nil {
			return nil, err
		}
		u.Host = target.String()
	}
	return u, nil
}

// An address is a net.Addr known only as text.
type address string

func (a address) Network() string { return "ws" }
func (a address) String() string  { return string(a) }
