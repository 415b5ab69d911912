package inspector_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/inspector"
	"github.com/kagami/kagami/netserver/rooms"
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

func ExampleNewMulti() {
	srv, err := rooms.New(message.NewSchema(), rooms.Config{Room: rooms.Settings{Seats: 4}})
	if err != nil {
		log.Panic(err)
	}
	defer srv.Close()

	mux := http.NewServeMux()
	mux.Handle("/debug/kagami/", inspector.NewMulti(srv.Servers()))

	// The page asks for this list, to which each room is added.
	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/debug/kagami/servers", nil))
	if _, err := io.Copy(os.Stdout, answer.Body); err != nil {
		log.Panic(err)
	}
	// Output: {"Total":1,"Matches":1,"Names":["lobby"]}
}
