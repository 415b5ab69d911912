//go:build !js

package ws_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/kagami/kagami/transport/ws"
)

func ExampleConfig_behindAProxy() {
	ln, err := ws.Config{TrustedProxies: []string{"127.0.0.1"}}.Listen("127.0.0.1:7777")
	if err != nil {
		log.Panic(err)
	}
	defer ln.Close()
}

func ExampleConfig_Handler() {
	ln, err := ws.Config{OriginPatterns: []string{"*.example.com"}}.Handler()
	if err != nil {
		log.Panic(err)
	}
	defer ln.Close()
	mux := http.NewServeMux()
	mux.Handle("/play", ln)

	site := httptest.NewServer(mux)
	defer site.Close()
	if _, err := ws.Dialer(site.URL + "/play").Dial(); err != nil {
		log.Panic(err)
	}
	conn, err := ln.Accept()
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("a player came over", conn.RemoteAddr().Network())
	// Output: a player came over tcp
}
