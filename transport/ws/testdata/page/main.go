//go:build js

// Page is the browser's half of the tests in browser_test.go. It plays the scene that the
// URL's fragment names, and reports each outcome to the test.
package main

import (
	"errors"
	"fmt"
	"syscall/js"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/ws"
)

var location = js.Global().Get("location")

func main() {
	switch location.Get("hash").String() {
	case "#silence":
		report(end(dial("/play", transport.Limits{IdleTimeout: 2 * time.Second})))
		// The browser gives up on its closing handshake meanwhile. Go's own timers would run in a frozen page too.
		js.Global().Call("setTimeout", js.FuncOf(func(js.Value, []js.Value) any {
			report("alive")
			return nil
		}), 3000)
	case "#redial":
		report(end(dial("/hang", transport.Limits{DialTimeout: 2 * time.Second})))
		report(end(dial("/missing", transport.Limits{})))
		report(end(dial("/play", transport.Limits{})))
	case "#leave":
		c := dial("/play", transport.Limits{})
		for c.(transport.QualityReporter).Quality().RTT == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		location.Set("href", "/missing")
	}
	select {}
}

func dial(path string, limits transport.Limits) transport.Conn {
	c, err := ws.Config{Limits: limits}.Dialer(location.Get("host").String() + path).Dial()
	if err != nil {
		panic(err)
	}
	return c
}

// end echoes payloads until the connection ends, and returns the reason.
func end(c transport.Conn) string {
	for {
		p, ok, err := c.Receive()
		switch {
		case err != nil:
			return fmt.Sprint(errors.Unwrap(err))
		case ok:
			_ = c.Send(p.Channel, p.Payload)
			c.Flush()
		default:
			time.Sleep(10 * time.Millisecond)
		}
	}
}

// report waits for the test's answer, which keeps reports in order.
func report(text string) {
	request := js.Global().Get("XMLHttpRequest").New()
	request.Call("open", "POST", "/report", false)
	request.Call("send", text)
}
