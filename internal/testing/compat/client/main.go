// Client plays the compatibility test's game, and prints its game.Report as JSON.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"flag"
	"log"
	"os"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/compat/game"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/tcp"
	"github.com/kagami/kagami/transport/ws"
)

func main() {
	name := flag.String("transport", "kcp", "kcp, tcp or ws")
	addr := flag.String("addr", "", "the server's address")
	certificate := flag.String("certificate", "", "the server's certificate as PEM text, to use TLS")
	flag.Parse()
	var config *tls.Config
	if *certificate != "" {
		config = &tls.Config{RootCAs: x509.NewCertPool()}
		config.RootCAs.AppendCertsFromPEM([]byte(*certificate))
	}
	dialer, ok := map[string]transport.Dialer{
		"kcp": kcp.Config{TLS: config}.Dialer(*addr),
		"tcp": tcp.Config{TLS: config}.Dialer(*addr),
		"ws":  ws.Config{TLS: config}.Dialer(*addr),
	}[*name]
	if !ok {
		log.Fatalf("there is no transport %q", *name)
	}
	check(json.NewEncoder(os.Stdout).Encode(play(dialer)))
}

func play(dialer transport.Dialer) game.Report {
	schema, err := game.Schema()
	check(err)
	cl, err := netclient.New(schema, netclient.Config{})
	check(err)
	report, done := game.Report{Units: map[identity.NetID]game.Values{}}, false
	netclient.HandleRPC(cl, func(_ *game.Unit, m game.Count) { report.RPCs = append(report.RPCs, m.N) })
	netclient.Handle(cl, func(game.Done) { done = true })
	check(cl.Connect(dialer))
	defer cl.Close()
	for sent := 0; !done; time.Sleep(5 * time.Millisecond) {
		check(cl.Tick())
		if player, ok := cl.LocalPlayer().(*game.Unit); ok && sent < game.Calls {
			sent++
			player.Aim.Set(float32(sent))
			check(player.SetPosition(identity.Vec3{X: float64(sent), Z: 1}))
			check(cl.Command(player, game.Count{N: sent}))
			check(netclient.Request(cl, game.Count{N: sent}, func(reply game.Count, err error) {
				check(err)
				report.Replies = append(report.Replies, reply.N)
			}))
		}
	}
	report.Scene, report.Player = cl.Scene(), identity.Of(cl.LocalPlayer()).NetID()
	for u := range netclient.Objects[*game.Unit](cl) {
		report.Units[u.NetID()] = u.Values()
	}
	return report
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
