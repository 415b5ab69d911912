//go:build !js

package ws_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/kagami/kagami/transport/ws"
)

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
