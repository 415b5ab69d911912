//go:build js

package ws

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall/js"

	"github.com/kagami/kagami/transport/internal/stream"
)

// A pageSocket is a carrier on the browser's WebSocket.
//
// It does not go through the websocket package, whose event listeners can wait for a lock, and
// whose cancelled dial leaves its socket open. A listener that waits freezes the page, and
// browsers hold back every later dial to a server while one is still connecting.
type pageSocket struct {
	socket   js.Value
	unlisten []func()
	opened   chan struct{}
	failed   chan struct{} // closed once err is set
	changed  chan struct{} // there is something for Read

	mu     sync.Mutex // never held across a wait or a call to JavaScript
	unread [][]byte
	err    error // for Read, after unread
}

var uint8Array = js.Global().Get("Uint8Array")

func (Config) open(ctx context.Context, url string) (io.ReadWriteCloser, error) {
	s := &pageSocket{opened: make(chan struct{}), failed: make(chan struct{}), changed: make(chan struct{}, 1)}
	if err := catch(func() { s.socket = js.Global().Get("WebSocket").New(url) }); err != nil {
		return nil, err
	}
	s.socket.Set("binaryType", "arraybuffer")
	s.listen(s.socket, "open", func(js.Value) { close(s.opened) })
	s.listen(s.socket, "message", s.receive)
	s.listen(s.socket, "close", func(event js.Value) { // it follows every error event
		s.put(nil, fmt.Errorf("the WebSocket closed with status %d", event.Get("code").Int()))
	})
	// Chromium may keep a page that is left, frozen and with its sockets open, for the Back button.
	if global := js.Global(); global.Get("document").Truthy() {
		s.listen(global, "pagehide", func(js.Value) { s.put(nil, stream.ErrLeaving) })
	}
	select {
	case <-s.opened:
		return s, nil
	case <-s.failed:
	case <-ctx.Done():
	}
	_ = s.Close()
	return nil, errors.New("the WebSocket did not open; only the browser's console says why")
}

// catch returns what JavaScript throws, as for a ws:// URL on an https:// page.
func catch(call func()) (err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case js.Error:
			err = thrown
		default:
			panic(thrown)
		}
	}()
	call()
	return nil
}

func (s *pageSocket) listen(target js.Value, event string, listener func(event js.Value)) {
	f := js.FuncOf(func(_ js.Value, args []js.Value) any {
		listener(args[0])
		return nil
	})
	target.Call("addEventListener", event, f)
	s.unlisten = append(s.unlisten, sync.OnceFunc(func() {
		target.Call("removeEventListener", event, f)
		f.Release()
	}))
}

func (s *pageSocket) receive(event js.Value) {
	data := event.Get("data")
	if data.Type() == js.TypeString {
		s.put(nil, errText)
		return
	}
	view := uint8Array.New(data)
	message := make([]byte, view.Length())
	js.CopyBytesToGo(message, view)
	s.put(message, nil)
}

// put needs no limit: the reader takes each message before the browser delivers the next.
func (s *pageSocket) put(message []byte, err error) {
	s.mu.Lock()
	if s.err == nil {
		if s.err = err; err != nil {
			close(s.failed)
		} else if len(message) > 0 {
			s.unread = append(s.unread, message)
		}
	}
	s.mu.Unlock()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *pageSocket) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.unread) == 0 {
		if s.err != nil {
			return 0, s.err
		}
		s.mu.Unlock()
		<-s.changed
		s.mu.Lock()
	}
	n := copy(p, s.unread[0])
	if s.unread[0] = s.unread[0][n:]; len(s.unread[0]) == 0 {
		s.unread[0], s.unread = nil, s.unread[1:]
	}
	return n, nil
}

// Write never waits: the browser queues what it cannot send yet.
func (s *pageSocket) Write(p []byte) (int, error) {
	const open = 1
	if s.socket.Get("readyState").Int() != open {
		return 0, net.ErrClosed
	}
	message := uint8Array.New(len(p))
	js.CopyBytesToJS(message, p)
	if err := catch(func() { s.socket.Call("send", message) }); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Close leaves the closing handshake to the browser, which first sends what it has queued.
func (s *pageSocket) Close() error {
	for _, unlisten := range s.unlisten {
		unlisten()
	}
	s.socket.Call("close")
	s.put(nil, net.ErrClosed)
	return nil
}
