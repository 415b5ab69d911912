package transport

import (
	"context"
	"net"
	"time"
)

// MaxPayload is the largest payload that a connection carries, on either channel.
const MaxPayload = 1 << 20

// A Channel selects a delivery guarantee.
type Channel uint8

const (
	// Reliable payloads arrive whole, once and in order.
	Reliable Channel = iota
	// Unreliable payloads arrive whole or not at all, in any order. A transport may carry them reliably.
	Unreliable
)

// A Packet is one received payload.
type Packet struct {
	Payload []byte // valid until the next Receive
	Channel Channel
	Arrived time.Time // when the transport got it, however much later it is received
}

// A Conn carries whole payloads between two peers. None of its methods waits for the peer.
// One goroutine at a time calls Receive; the other methods are safe for concurrent use.
type Conn interface {
	// Send queues a copy of payload, which may wait for the next Flush. It fails with
	// ErrTooLarge, leaving the connection open, past MaxPayload, and with the
	// connection's *CloseError once it is closed. The queue is the caller's to bound: see Queued.
	Send(ch Channel, payload []byte) error

	// Flush starts delivering what Send has queued.
	Flush()

	// Receive returns the next packet, with ok false when none is waiting. After the
	// last packet of a closed connection it returns a *CloseError, on every call.
	Receive() (p Packet, ok bool, err error)

	// Queued returns how many sent bytes this side still holds for the peer.
	Queued() int

	// Close delivers what is queued on the reliable channel and then the reason, in the
	// background and within a bounded time. Packets not yet received on this side are
	// discarded. Only the first call counts, and a nil reason stands for ErrClosed.
	//
	// On a dialled connection Close may take up to 50 ms to hand the goodbye to the
	// system, so that the process can exit straight afterwards.
	Close(reason *CloseError)

	// RemoteAddr returns the peer's address.
	RemoteAddr() net.Addr
}

// A Listener accepts connections. Its methods are safe for concurrent use.
type Listener interface {
	// Accept waits for the next connection. It returns net.ErrClosed after Close.
	Accept() (Conn, error)

	// Close stops accepting, closes the connections that are still open with ErrShutdown,
	// and waits a bounded time for all of them to deliver what they have queued.
	Close() error

	// Addr returns the address that the listener is bound to.
	Addr() net.Addr
}

// A Shutdowner is a Listener whose Close can be cut short. Every Listener in this module is one.
type Shutdowner interface {
	Listener
	// Shutdown is Close, except that it stops waiting when ctx ends. It then drops the
	// connections that have not finished, with whatever they have queued, and returns ctx's error.
	Shutdown(ctx context.Context) error
}

// A Dialer opens connections to one server.
type Dialer interface {
	// Dial returns at once, with a connection that may still be connecting: what is sent
	// meanwhile is queued, and a failure to connect is reported by Receive.
	// The error is for what is known without waiting, such as a malformed address.
	Dial() (Conn, error)
}

// An EncryptionReporter is a Dialer that says whether its connections are encrypted.
// Every network transport's Dialer is one. A Dialer that is not one counts as not encrypted.
type EncryptionReporter interface {
	Dialer
	// Encrypted reports whether every connection from Dial uses TLS, or something as strong.
	Encrypted() bool
}
