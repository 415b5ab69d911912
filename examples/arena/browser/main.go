//go:build js

// Browser is one of the arena's bots, compiled to WebAssembly. It shows the Go client at work
// in a page: open wasm.html on a running arena.
package main

import (
	"errors"
	"fmt"
	"strings"
	"syscall/js"
	"time"

	"github.com/kagami/kagami/examples/arena/bot"
	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/ws"
)

func main() {
	if err := play(); errors.Is(err, transport.ErrShutdown) {
		show("status", "The arena has shut down.")
	} else {
		show("status", fmt.Sprintf("The connection has ended (%v). Reload the page to join again.", err))
	}
}

// play runs one connection, and returns why it ended.
func play() error {
	cl, err := bot.New("Wasm bot")
	if err != nil {
		return err
	}
	defer cl.Close()
	netclient.Handle(cl, func(line game.Line) { show("heard", strings.TrimSpace(line.Name+" "+line.Text)) })
	address := js.Global().Get("URL").New("play", js.Global().Get("location")).Get("href").String()
	for err = cl.Connect(ws.Dialer(address)); err == nil; err = cl.Tick() {
		if me, ok := cl.LocalPlayer().(*game.Player); ok {
			report(cl, me)
		}
		time.Sleep(bot.Frame)
	}
	return err
}

func report(cl *netclient.Client, me *game.Player) {
	var others []string
	for p := range netclient.Objects[*game.Player](cl) {
		if p != me {
			others = append(others, p.Name.Get())
		}
	}
	show("seen", strings.Join(others, ", "))
	if at := me.Position(); cl.IsInterrupted() {
		show("status", "Reconnecting…")
	} else {
		show("status", fmt.Sprintf("%s is at %.0f, %.0f with %d health.", me.Name.Get(), at.X, at.Y, me.Health.Get()))
	}
}

func show(id, text string) {
	js.Global().Get("document").Call("getElementById", id).Set("textContent", text)
}
