package driver

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/discovery"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/tcp"
	"github.com/kagami/kagami/transport/ws"
)

// Main is the driver as a program.
func Main(args []string) error {
	switch {
	case len(args) == 2 && args[0] == "replay":
		return ReplayFolder(args[1])
	case len(args) == 1 && args[0] == "live":
		return live(nil)
	case len(args) == 2 && args[0] == "live":
		certificate, err := os.ReadFile(args[1])
		if err != nil {
			return err
		}
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(certificate)
		return live(&tls.Config{RootCAs: roots})
	}
	return errors.New("a driver takes: replay FOLDER, or live [CERTIFICATE]")
}

func live(secure *tls.Config) error {
	out := json.NewEncoder(os.Stdout)
	d, err := newDriver(script.Defaults(), func(url string) transport.Dialer {
		switch scheme, address, _ := strings.Cut(url, "://"); scheme {
		case "kcp":
			return kcp.Config{TLS: secure}.Dialer(address)
		case "tcp":
			return tcp.Config{TLS: secure}.Dialer(address)
		}
		return ws.Config{TLS: secure}.Dialer(url)
	}, func(event ...any) { _ = out.Encode(event) })
	if err != nil {
		return err
	}
	defer d.client.Close()
	actions, ended := make(chan []script.Item), make(chan error)
	go func() { ended <- readActions(actions) }()
	for frames := time.Tick(time.Second / 60); err == nil; {
		select {
		case <-frames:
			d.tick()
		case list := <-actions:
			err = d.doLive(list)
		case err := <-ended:
			return err
		}
	}
	return err
}

func readActions(into chan<- []script.Item) error {
	for in := json.NewDecoder(os.Stdin); ; {
		var list []script.Item
		if err := in.Decode(&list); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading actions: %w", err)
		}
		into <- list
	}
}

func (d *driver) doLive(actions []script.Item) (err error) {
	for _, a := range actions {
		if a.Name() == "find" {
			err = errors.Join(err, d.find(a.Text(1), a.Int(2)))
		} else {
			err = errors.Join(err, d.do(a))
		}
	}
	return err
}

func (d *driver) find(app string, port int) error {
	config := discovery.Config{Port: port, Targets: []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1})}}
	games, err := config.Find(context.Background(), app)
	for _, g := range games {
		d.emit("found", g.Name, g.Version, g.Players, g.MaxPlayers, g.Address)
	}
	return err
}
