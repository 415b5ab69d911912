package ws

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/hub"
	"github.com/kagami/kagami/transport/internal/setup"
	"github.com/kagami/kagami/transport/internal/stream"
)

const (
	maxHeaderBytes = 32 << 10

	// Strangers must not fill the log.
	logBurst    = 10
	logInterval = 10 * time.Second
	maxLogText  = 256
)

// A Listener accepts WebSocket connections. It implements transport.Listener and http.Handler.
type Listener struct {
	hub     *hub.Hub
	limits  setup.Limits
	origins origins
	proxies proxies
	logger  *slog.Logger
	logRate *rate.Limiter
	addr    net.Addr
	stop    func() error // stops the HTTP server, if it is ours
}

// Handler returns a Listener with no port of its own, to mount in an HTTP server.
// That server's own limits apply until a request reaches it.
func (c Config) Handler() (*Listener, error) {
	if c.TLS != nil {
		return nil, errors.New("ws: a Handler cannot use Config.TLS; give it to the http.Server")
	}
	return c.newListener()
}

func (c Config) newListener() (*Listener, error) {
	limits, err := c.options().Server()
	if err != nil {
		return nil, err
	}
	origins, originsErr := parseOrigins(c.OriginPatterns, c.Logger)
	proxies, proxiesErr := parseProxies(c.TrustedProxies)
	if err := cmp.Or(originsErr, proxiesErr); err != nil {
		return nil, setup.WS.Wrap(err)
	}
	return &Listener{
		hub:     hub.New(limits.Handshakes),
		limits:  limits,
		origins: origins,
		proxies: proxies,
		logger:  c.Logger,
		logRate: rate.NewLimiter(rate.Every(logInterval), logBurst),
		addr:    address("handler"),
		stop:    func() error { return nil },
	}, nil
}

// Listen serves WebSockets, at every path, on a TCP address such as ":7777".
func (c Config) Listen(addr string) (*Listener, error) {
	return setup.ListenTCP(c.options(), addr, c.ListenOn)
}

// ListenOn is Listen for a socket that is already open, such as an inherited one or one
// that meters its traffic. It takes the socket over, and closes it on failure too.
func (c Config) ListenOn(socket net.Listener) (*Listener, error) {
	l, err := c.newListener()
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	l.addr = socket.Addr()
	if c.TLS != nil {
		config := c.TLS.Clone()
		config.NextProtos = slices.DeleteFunc(slices.Clone(config.NextProtos), func(p string) bool { return p == "h2" })
		socket = tls.NewListener(socket, config)
	}
	server := &http.Server{
		Handler:        l,
		ReadTimeout:    l.limits.HandshakeTimeout, // an upgrade clears both deadlines
		WriteTimeout:   l.limits.HandshakeTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		ConnState:      capRequests(l.limits.Handshakes, l.proxies),
		ConnContext:    withSocket,
		ErrorLog:       slog.NewLogLogger(slog.DiscardHandler, slog.LevelError), // strangers must not fill the log
	}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(socket) })
	l.stop = sync.OnceValue(func() error {
		defer serving.Wait()
		return server.Close()
	})
	return l, nil
}

// ServeHTTP upgrades a request and returns; the connection lives on until it or the Listener closes.
func (l *Listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	remote, err := l.proxies.clientOf(r)
	if err != nil {
		l.warn("kagami: a trusted proxy forwarded no usable address", "addr", remote, "err", err)
	}
	if origin := r.Header.Get("Origin"); !l.origins.allow(origin, r.Host) {
		l.warn("kagami: refused a page from another site; see ws.Config.OriginPatterns",
			"origin", clip(origin), "host", clip(r.Host), "addr", remote)
		http.Error(w, "pages from this origin may not connect", http.StatusForbidden)
		return
	}
	seat, refusal := l.hub.AdmitFrom(remote)
	if refusal != nil {
		status := http.StatusServiceUnavailable
		if refusal.Reason == transport.ErrFull {
			status = http.StatusTooManyRequests
		}
		http.Error(w, refusal.Error(), status)
		return
	}
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // the origin has passed
	if err != nil {
		seat.Leave() // Accept has told the client why
		return
	}
	c := newCarrier(socket)
	c.accepted = true
	c.raw, _ = r.Context().Value(socketKey{}).(net.Conn)
	go stream.Serve(seat, remote, l.limits, func(context.Context) (io.ReadWriteCloser, error) { return c, nil })
}

func (l *Listener) warn(message string, args ...any) {
	if l.logRate.Allow() {
		cmp.Or(l.logger, slog.Default()).Warn(message, args...)
	}
}

func clip(text string) string { return text[:min(len(text), maxLogText)] }

// Accept implements transport.Listener.
func (l *Listener) Accept() (transport.Conn, error) { return l.hub.Accept() }

// Addr implements transport.Listener. For a Listener from Handler it is a placeholder.
func (l *Listener) Addr() net.Addr { return l.addr }

// Close implements transport.Listener. It leaves running an HTTP server that the Listener is mounted in.
func (l *Listener) Close() error { return l.Shutdown(context.Background()) }

// Shutdown implements transport.Shutdowner.
func (l *Listener) Shutdown(ctx context.Context) error {
	err := l.stop()
	return cmp.Or(l.hub.Shutdown(ctx), err)
}
