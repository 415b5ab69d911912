package recipes

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/inspector"
	"github.com/kagami/kagami/netserver/metrics"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/ws"
)

func publicConfig(authenticate func(context.Context, netserver.Login) (any, error)) netserver.Config {
	return netserver.Config{
		Version:      "1.4", // a client with another is refused
		Authenticate: authenticate,
		ResumeWindow: 30 * time.Second,
		Logger:       slog.New(slog.NewJSONHandler(os.Stderr, nil)),
		Limits: netserver.Limits{
			Connections:           1000,
			ConnectionsPerAddress: 50, // a school or a mobile network shares one
			ReadyTimeout:          2 * time.Minute,
		},
	}
}

func listen(srv *netserver.Server, addr string, cert tls.Certificate) (udp, tcp net.Addr, err error) {
	secure := &tls.Config{Certificates: []tls.Certificate{cert}}
	native, err := kcp.Config{TLS: secure}.Listen(addr)
	if err != nil {
		return nil, nil, err
	}
	srv.Accept(native)
	web, err := ws.Config{TLS: secure, OriginPatterns: []string{"https://example.com"}}.Listen(addr)
	if err != nil {
		return nil, nil, err
	}
	srv.Accept(web)
	return native.Addr(), web.Addr(), nil
}

func adminPages(srv *netserver.Server) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.NewCollector(srv, "world"))
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.Handle("/debug/kagami/", inspector.New(srv))
	return mux
}

func serve(srv *netserver.Server, update func(time.Duration)) error {
	cert, err := tls.LoadX509KeyPair("fullchain.pem", "privkey.pem")
	if err != nil {
		return err
	}
	if _, _, err := listen(srv, ":7777", cert); err != nil {
		return err
	}
	admin := &http.Server{Addr: "127.0.0.1:6060", Handler: adminPages(srv), ReadHeaderTimeout: 10 * time.Second}
	go func() { log.Print(admin.ListenAndServe()) }()
	defer admin.Close()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return srv.Run(ctx, update)
}

// This one is only compiled, since it opens a public port.
func Example_deploying() {
	srv, err := netserver.New(message.NewSchema(), publicConfig(trustName))
	if err == nil {
		err = serve(srv, nil)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func TestADeployedServer(t *testing.T) {
	srv, err := netserver.New(newSchema(t), publicConfig(trustName))
	require.NoError(t, err)
	keepHeroes(srv)
	admin := httptest.NewTLSServer(adminPages(srv)) // it has a certificate to borrow
	defer admin.Close()
	udp, tcp, err := listen(srv, "127.0.0.1:0", admin.TLS.Certificates[0])
	require.NoError(t, err)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	stopped := make(chan error, 1)
	go func() { stopped <- srv.Run(ctx, nil) }()

	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AddCert(admin.Certificate())
	native, web := kcp.Config{TLS: trust}.Dialer(udp.String()), ws.Config{TLS: trust}.Dialer(tcp.String())
	join := func(version string, dialer transport.Dialer) error {
		cl, err := netclient.New(newSchema(t), netclient.Config{Version: version, Credentials: []byte("ann")})
		require.NoError(t, err)
		defer cl.Close()
		for err = cl.Connect(dialer); err == nil && cl.LocalPlayer() == nil; err = cl.Tick() {
			require.NoError(t, ctx.Err())
			time.Sleep(time.Millisecond)
		}
		return err
	}
	require.NoError(t, join("1.4", native))
	require.NoError(t, join("1.4", web))
	require.ErrorIs(t, join("1.3", native), transport.ErrVersion)
	for _, path := range []string{"/metrics", "/debug/kagami/"} {
		page := httptest.NewRecorder()
		admin.Config.Handler.ServeHTTP(page, httptest.NewRequestWithContext(ctx, http.MethodGet, path, nil))
		require.Equal(t, http.StatusOK, page.Code, path)
	}
	stop()
	require.NoError(t, <-stopped)
}
