package tcp_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/tcp"
)

// The reason for a close reaches the peer.
func Example() {
	ln, err := tcp.Listen("127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	defer ln.Close()
	go func() {
		if conn, err := ln.Accept(); err == nil {
			conn.Close(&transport.CloseError{Reason: transport.ErrRefused, Text: "members only"})
		}
	}()

	client, err := tcp.Dialer(ln.Addr().String()).Dial()
	for ; err == nil; time.Sleep(time.Second / 60) {
		_, _, err = client.Receive()
	}
	fmt.Println(errors.Is(err, transport.ErrRefused), err)
	// Output: true refused: "members only"
}
