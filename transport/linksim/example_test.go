package linksim_test

import (
	"fmt"
	"log"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/linksim"
	"github.com/kagami/kagami/transport/memory"
	"github.com/kagami/kagami/transport/tcp"
)

func Example() {
	link, err := linksim.New(linksim.Config{Latency: 50 * time.Millisecond, Loss: 0.05})
	if err != nil {
		log.Fatal(err)
	}
	overKCP := kcp.Config{ListenPacket: link.ListenPacket}.Dialer("127.0.0.1:7777")
	overTCP := link.Dialer(tcp.Dialer("127.0.0.1:7777"))

	_, _ = overKCP, overTCP // for the client's Connect
}

func ExampleLink_Dialer() {
	link, err := linksim.New(linksim.Config{Latency: 20 * time.Millisecond})
	if err != nil {
		log.Fatal(err)
	}
	ln := memory.Listen()
	defer ln.Close()
	client, _ := link.Dialer(ln.Dialer()).Dial()
	server, _ := ln.Accept()

	sent := time.Now()
	_ = client.Send(transport.Reliable, []byte("hello"))
	for range time.Tick(time.Millisecond) {
		if p, ok, _ := server.Receive(); ok {
			fmt.Println("late:", p.Arrived.Sub(sent) >= 20*time.Millisecond)
			break
		}
	}
	// Output: late: true
}
