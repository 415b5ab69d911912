//go:build js

// Browser is the arena's client, compiled to WebAssembly. It does all of the networking, and
// leaves keys and pixels to the object that the page's script calls "page".
package main

import (
	"encoding/json"
	"errors"
	"syscall/js"
	"time"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/ws"
)

var page = js.Global().Get("page")

func main() {
	// A function that the page calls must not block, so it only passes the word on.
	names, frames := make(chan string, 1), make(chan struct{}, 1)
	page.Set("join", js.FuncOf(func(_ js.Value, args []js.Value) any { return offer(names, args[0].String()) }))
	page.Set("frame", js.FuncOf(func(js.Value, []js.Value) any { return offer(frames, struct{}{}) }))
	tell("ready", newField())
	for name := range names {
		tell("left", explain(play(name, frames)))
	}
}

// play runs one connection, and returns why it ended.
func play(name string, frames <-chan struct{}) error {
	cl, err := netclient.New(game.Schema, netclient.Config{Credentials: []byte(name)})
	if err != nil {
		return err
	}
	defer cl.Close()
	netclient.Handle(cl, func(line game.Line) { tell("hear", line) })
	netclient.HandleRPC(cl, func(shot *game.Shot, burst game.Burst) {
		at := shot.Position()
		page.Call("burst", at.X, at.Y, int(shot.Team()), burst.Fatal)
	})
	netclient.OnSpawn(cl, func(p *game.Player) {
		netclient.OnChange(cl, &p.Health, func(old, now int32) { page.Call("healthChanged", int(p.NetID()), now-old) })
	})
	if err := cl.Connect(ws.Dialer(page.Get("server").String())); err != nil {
		return err
	}

	var sent game.Input
	for {
		select {
		case <-frames:
		case <-time.After(time.Second / 4): // a hidden tab gets no frames
		}
		if err := cl.Tick(); err != nil {
			return err
		}
		me, ok := cl.LocalPlayer().(*game.Player)
		if !ok {
			continue
		}
		tell("show", newView(cl))
		if input := readInput(); input != sent {
			sent, err = input, cl.Command(me, input)
		}
		if line := page.Get("outbox").Call("shift"); line.Truthy() {
			err = errors.Join(err, cl.Send(game.Say{Text: line.String()}))
		}
		if err != nil {
			return err
		}
	}
}

func readInput() game.Input {
	in := page.Call("input")
	return game.Input{X: in.Get("x").Float(), Y: in.Get("y").Float(), Aim: in.Get("aim").Float(), Fire: in.Get("fire").Bool()}
}

// explain words the end of a connection for a player.
func explain(err error) string {
	var end *transport.CloseError
	switch {
	case errors.Is(err, transport.ErrShutdown):
		return "The arena has shut down."
	case errors.As(err, &end) && end.Code != 0: // the game's own words
		return end.Text
	}
	return err.Error()
}

// tell calls a method of the page with a Go value, by way of JSON.
func tell(method string, value any) {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	page.Call(method, js.Global().Get("JSON").Call("parse", string(text)))
}

// offer sends value unless ch is full, and reports whether it did.
func offer[T any](ch chan<- T, value T) bool {
	select {
	case ch <- value:
		return true
	default:
		return false
	}
}
