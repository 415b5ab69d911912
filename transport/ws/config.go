package ws

import (
	"crypto/tls"
	"log/slog"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/setup"
)

// A Config holds the options of a listener or a dialler. The zero Config works.
type Config struct {
	// TLS switches encryption on for Listen. For a dialler it replaces the defaults of a
	// wss:// URL, and makes a bare "host:port" one; a browser ignores its contents.
	// Handler refuses it, since TLS is then the HTTP server's job.
	TLS *tls.Config

	// Limits bound what a peer may cost.
	Limits transport.Limits

	// OriginPatterns lists the other sites whose pages may connect, as path.Match patterns of
	// "host[:port]" or "scheme://host[:port]", such as "*.example.com". Pages from the
	// listener's own host and port, and clients that are not browsers, always may.
	// "null" allows local files and sandboxed pages, which any site can make.
	OriginPatterns []string

	// TrustedProxies lists the reverse proxies whose X-Forwarded-For header a listener believes:
	// IP addresses, ranges such as "10.0.0.0/8", "localhost", or "unix" for a Unix socket.
	// A connection's RemoteAddr is then the last address in the header that is not such a proxy.
	// Default: none, and the header is ignored.
	TrustedProxies []string

	// Logger hears of refused origins and unreadable forwarded addresses: ten at once,
	// and then one in ten seconds. Default: slog.Default().
	Logger *slog.Logger
}

func (c Config) options() setup.Options {
	return setup.Options{Kind: setup.WS, TLS: c.TLS, Limits: c.Limits}
}

// Listen serves WebSockets on a TCP address such as ":7777", with the zero Config.
func Listen(addr string) (*Listener, error) { return Config{}.Listen(addr) }

// Dialer returns a dialler for a URL or a "host:port" address, with the zero Config.
func Dialer(addr string) transport.Dialer { return Config{}.Dialer(addr) }
