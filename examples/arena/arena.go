//go:build !js

package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/kagami/kagami/examples/arena/audit"
	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/examples/arena/rules"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/inspector"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/ws"
)

//go:embed page
var files embed.FS

// An arena is one server with two ways in: WebSocket for browsers, and KCP for the bots.
type arena struct {
	out    *log.Logger
	srv    *netserver.Server
	update func(dt time.Duration)
	audit  audit.Audit
	client *wasmClient
	site   *http.Server
	web    net.Listener
	kcp    transport.Dialer
}

// open takes the ports. run gives them back.
func open(addr string, out io.Writer) (*arena, error) {
	srv, err := netserver.New(game.Schema, rules.Config())
	if err != nil {
		return nil, err
	}
	a := &arena{out: log.New(out, "", 0), srv: srv, client: newWasmClient()}
	match := rules.Start(srv)
	a.update = func(dt time.Duration) {
		match.Update(dt)
		a.audit.Record(srv)
	}
	if err := a.listen(addr); err != nil {
		srv.Close()
		return nil, err
	}
	return a, nil
}

func (a *arena) listen(addr string) error {
	udp, err := kcp.Listen("127.0.0.1:0")
	if err != nil {
		return err
	}
	a.srv.Accept(udp)
	a.kcp = kcp.Dialer(udp.Addr().String())

	sockets, err := ws.Config{}.Handler()
	if err != nil {
		return err
	}
	a.srv.Accept(sockets)

	page, err := fs.Sub(files, "page")
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServerFS(page))
	mux.Handle("/client/{file}", a.client)
	mux.Handle("/play", sockets)
	mux.Handle("/inspector/", inspector.New(a.srv))
	a.site = &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}

	if a.web, err = net.Listen("tcp", addr); err != nil {
		return fmt.Errorf("%w\nChoose another host:port, such as -addr 127.0.0.1:8080, or -addr 127.0.0.1:0 for any free port", err)
	}
	return nil
}

// url returns the page's address, as a browser on this machine needs it.
func (a *arena) url() string {
	addr := a.web.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d/", addr.Port)
	}
	return fmt.Sprintf("http://%s/", addr)
}

// run plays until ctx ends, shuts everything down and prints a summary.
func (a *arena) run(ctx context.Context, bots int) error {
	a.out.Printf("Play at     %[1]s\nInspect at  %[1]sinspector/\nCtrl-C stops the arena.", a.url())
	var wg sync.WaitGroup
	wg.Go(func() { a.client.buildOnDemand(ctx, a.out) })
	wg.Go(func() {
		if err := a.site.Serve(a.web); !errors.Is(err, http.ErrServerClosed) {
			a.out.Println("The page is no longer served:", err)
		}
	})
	var dropped error
	wg.Go(func() { dropped = a.playBots(ctx, bots) })
	err := a.srv.Run(ctx, a.update) // tells each client of the shutdown before it returns
	a.site.Close()
	wg.Wait()
	return errors.Join(err, dropped, a.summarise(bots))
}

func (a *arena) summarise(bots int) error {
	stats, report := a.srv.Stats(), a.audit.Report()
	perTick := stats.AllTicks.Total() / time.Duration(max(stats.Ticks, 1))
	a.out.Printf("\nServer  %d ticks of %s on average, %d clients, %d kB sent",
		stats.Ticks, perTick.Round(time.Microsecond), stats.Admitted, stats.BytesSent/1000)
	a.out.Printf("Bots    %d copies of the world (%d objects) compared with the server's, %d wrong",
		report.Copies, report.Objects, report.Wrong)
	switch {
	case report.Wrong > 0:
		return fmt.Errorf("a bot's copy was wrong: %w", report.First)
	case bots > 0 && report.Copies == 0:
		return errors.New("it stopped before any bot had a copy to compare")
	}
	return nil
}
