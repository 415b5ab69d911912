package memory

import (
	"net"
	"sync"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/internal/inbox"
)

// Pipe returns the two ends of a connection.
func Pipe() (a, b transport.Conn) { return newPipe(func() {}) }

type pipe struct {
	mu       sync.Mutex // makes a close one step for both ends
	onClosed func()
}

type end struct {
	*pipe
	in, out *inbox.Queue
}

func newPipe(onClosed func()) (a, b *end) {
	p := &pipe{onClosed: onClosed}
	toA, toB := new(inbox.Queue), new(inbox.Queue)
	return &end{p, toA, toB}, &end{p, toB, toA}
}

func (e *end) Send(ch transport.Channel, payload []byte) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := e.in.CheckSend(ch, payload); err != nil {
		return err
	}
	_ = e.out.Push(ch, payload, time.Now()) // a queue with no limit takes everything
	return nil
}

func (e *end) Close(reason *transport.CloseError) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.in.Discard(reason) {
		// The peer gets what a network would have carried.
		e.out.End(frame.ParseReason(frame.AppendReason(nil, e.in.Reason())))
		e.onClosed()
	}
}

func (e *end) Receive() (transport.Packet, bool, error) { return e.in.Receive() }
func (e *end) Flush()                                   {}
func (e *end) Queued() int                              { return e.out.Bytes() }
func (e *end) RemoteAddr() net.Addr                     { return addr{} }

// Quality is zero: the peer has a payload once it is sent, however late it calls Receive.
func (e *end) Quality() transport.Quality { return transport.Quality{} }

type addr struct{}

func (addr) Network() string { return "memory" }
func (addr) String() string  { return "memory" }
