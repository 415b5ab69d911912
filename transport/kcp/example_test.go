package kcp_test

import (
	"crypto/tls"
	"fmt"
	"log"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
)

func Example() {
	ln, err := kcp.Listen("127.0.0.1:0")
	if err != nil {
		log.Panic(err)
	}
	defer ln.Close()

	client, err := kcp.Dialer(ln.Addr().String()).Dial()
	if err != nil {
		log.Panic(err)
	}
	if err := client.Send(transport.Reliable, []byte("hello")); err != nil {
		log.Panic(err)
	}
	client.Flush()

	server, err := ln.Accept()
	if err != nil {
		log.Panic(err)
	}
	for range time.Tick(time.Second / 30) {
		if p, ok, err := server.Receive(); ok || err != nil {
			fmt.Println(string(p.Payload), err)
			break
		}
	}
	// Output: hello <nil>
}

func ExampleConfig_tls() {
	cert, err := tls.LoadX509KeyPair("cert.pem", "key.pem")
	if err != nil {
		log.Panic(err)
	}
	ln, err := kcp.Config{
		TLS:    &tls.Config{Certificates: []tls.Certificate{cert}},
		Limits: transport.Limits{IdleTimeout: time.Minute},
	}.Listen(":7777")
	if err != nil {
		log.Panic(err)
	}
	defer ln.Close()

	// The empty config trusts the system's roots, and verifies the host that is dialled.
	dialer := kcp.Config{TLS: &tls.Config{}}.Dialer("game.example.com:7777")
	_ = dialer // for the client's Connect
}
