// Command echo serves the tests of the C# transports on loopback, until its input ends.
//
// Its first line is its address, and its second its certificate in base64. With -announce, its third
// is the port to ask. It then prints "closed REASON CODE TEXT" for each connection that ends. It
// sends each payload back on the same channel, except for these:
//
//	kick     it sends "last", and closes the connection with code 7
//	address  it answers with the client's address
//	loss     it answers with the loss that it knows of
package main

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/kagami/kagami/internal/testing/ports"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/discovery"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/linksim"
	"github.com/kagami/kagami/transport/tcp"
	"github.com/kagami/kagami/transport/ws"
)

var (
	scheme   = flag.String("transport", "kcp", "kcp, tcp or ws")
	host     = flag.String("host", "127.0.0.1", "the address to listen on")
	secure   = flag.Bool("tls", false, "use TLS, with a new self-signed certificate for localhost")
	loss     = flag.Float64("loss", 0, "the fraction of KCP's datagrams to lose each way, and to duplicate and to reorder")
	latency  = flag.Duration("latency", 0, "KCP's delay each way")
	announce = flag.Bool("announce", false, `announce a game of the app "echo"`)
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	certificate, err := selfSigned()
	if err != nil {
		return err
	}
	listener, err := listen(certificate)
	if err != nil {
		return err
	}
	defer listener.Close()
	fmt.Println(listener.Addr())
	fmt.Println(base64.StdEncoding.EncodeToString(certificate.Certificate[0]))
	if *announce {
		port, release, err := ports.Claim()
		if err != nil {
			return err
		}
		defer release()
		game := discovery.Game{Name: `Café "<1>"`, Version: "1.2", Players: 3, MaxPlayers: 8, Address: *scheme + "://" + listener.Addr().String()}
		announcer, err := discovery.Config{Port: port}.Announce("echo", game)
		if err != nil {
			return err
		}
		defer announcer.Close()
		fmt.Println(port)
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func listen(certificate tls.Certificate) (transport.Listener, error) {
	var config *tls.Config
	if *secure {
		config = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	address := *host + ":0"
	switch *scheme {
	case "tcp":
		return tcp.Config{TLS: config}.Listen(address)
	case "ws":
		return ws.Config{TLS: config}.Listen(address)
	}
	link, err := linksim.New(linksim.Config{Latency: *latency, Loss: *loss, Duplicate: *loss, Reorder: *loss, Seed: 1})
	if err != nil {
		return nil, err
	}
	return kcp.Config{TLS: config, ListenPacket: link.ListenPacket}.Listen(address)
}

// selfSigned uses ECDSA, since neither .NET nor Mono has Ed25519.
func selfSigned() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "echo"},
		DNSNames:  []string{"localhost"},
		NotBefore: time.Now().Add(-time.Hour),
		NotAfter:  time.Now().Add(time.Hour),
		IsCA:      true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

func serve(conn transport.Conn) {
	for {
		packet, ok, err := conn.Receive()
		if closed, is := errors.AsType[*transport.CloseError](err); is {
			fmt.Println("closed", uint8(closed.Reason), closed.Code, cmp.Or(closed.Text, "-"))
			return
		}
		if ok {
			answer(conn, packet)
		} else {
			conn.Flush()
			time.Sleep(time.Millisecond)
		}
	}
}

func answer(conn transport.Conn, packet transport.Packet) {
	reply := packet.Payload
	switch string(reply) {
	case "kick":
		reply = []byte("last")
		defer conn.Close(&transport.CloseError{Reason: transport.ErrKicked, Code: 7, Text: "adiós"})
	case "address":
		reply = []byte(conn.RemoteAddr().String())
	case "loss":
		if reporter, ok := conn.(transport.QualityReporter); ok {
			reply = fmt.Append(nil, reporter.Quality().Loss)
		}
	}
	_ = conn.Send(packet.Channel, reply) // the next Receive tells of a closed connection
}
