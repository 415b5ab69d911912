package inspector_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/inspector"
)

func Example() {
	srv, err := netserver.New(message.NewSchema(), netserver.Config{})
	if err != nil {
		log.Panic(err)
	}
	ctx, stop := context.WithCancel(context.Background())

	mux := http.NewServeMux()
	mux.Handle("/debug/kagami/", inspector.New(srv))

	// A game would call http.ListenAndServe("127.0.0.1:6060", mux), and open a browser there.
	web := httptest.NewServer(mux)
	defer web.Close()
	go func() {
		defer stop()
		page, err := web.Client().Get(web.URL + "/debug/kagami/")
		if err != nil {
			log.Panic(err)
		}
		defer page.Body.Close()
		fmt.Println(page.Status, page.Header.Get("Content-Type"))
	}()

	if err := srv.Run(ctx, nil); err != nil {
		log.Panic(err)
	}
	// Output: 200 OK text/html; charset=utf-8
}
