package stream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/internal/hub"
	"github.com/kagami/kagami/transport/internal/setup"
)

// greeting is as long as a TLS record header, so a TLS server rejects it without waiting for more.
const greeting = frame.Magic + string(rune(frame.Version))

// An Opener makes the carrier, and gives up when ctx ends. The carrier outlives ctx, and its
// Close must end any Read or Write in progress. An error from either that is a
// *transport.CloseError becomes the connection's reason.
type Opener func(ctx context.Context) (io.ReadWriteCloser, error)

// Dial returns a connection at once, and opens it in the background.
func Dial(server net.Addr, limits setup.Limits, open Opener) transport.Conn {
	c := newConn(server, limits)
	c.dialled = true
	go func() {
		carrier, err := c.connect(open)
		if err != nil {
			c.fail(err)
			c.release()
			return
		}
		c.run(carrier)
	}()
	return c
}

func (c *conn) connect(open Opener) (io.ReadWriteCloser, *transport.CloseError) {
	ctx, cancel := context.WithTimeout(context.Background(), c.limits.DialTimeout)
	defer cancel()
	go func() {
		select {
		case <-c.ended:
			cancel()
		case <-ctx.Done():
		}
	}()
	carrier, err := handshake(ctx, open, greetServer)
	if err == nil {
		return carrier, nil
	}
	if netErr, ok := errors.AsType[net.Error](err); ctx.Err() != nil || ok && netErr.Timeout() {
		return nil, c.limits.Unanswered(c.remote)
	}
	if reason, ok := errors.AsType[*transport.CloseError](err); ok {
		return nil, reason
	}
	return nil, frame.Errorf(transport.ErrNetwork, "%v", err)
}

// Serve runs one accepted connection from its handshake to its end, and then leaves the seat.
// A peer that fails the handshake never reaches Accept.
func Serve(seat *hub.Seat, client net.Addr, limits setup.Limits, open Opener) {
	defer seat.Leave()
	ctx, cancel := context.WithTimeout(seat.Context(), limits.HandshakeTimeout)
	carrier, err := handshake(ctx, open, greetClient)
	cancel()
	if err != nil {
		return
	}
	c := newConn(client, limits)
	defer seat.OnDrop(c.end)()
	seat.Offer(c)
	c.run(carrier)
}

func handshake(ctx context.Context, open Opener, greet func(io.ReadWriter) error) (io.ReadWriteCloser, error) {
	carrier, err := open(ctx)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = carrier.Close() })
	err = greet(carrier)
	if !stop() {
		return nil, ctx.Err()
	}
	if err != nil {
		_ = carrier.Close()
		return nil, err
	}
	return carrier, nil
}

func greetServer(carrier io.ReadWriter) error {
	if _, err := io.WriteString(carrier, greeting); err != nil {
		return err
	}
	var got [len(greeting)]byte
	if _, err := io.ReadFull(carrier, got[:]); err != nil {
		return fmt.Errorf("no greeting from the server, which may be full or want other TLS settings: %w", err)
	}
	return checkGreeting(got)
}

// greetClient answers even a wrong greeting, so that the client can name the mismatch.
func greetClient(carrier io.ReadWriter) error {
	var got [len(greeting)]byte
	if _, err := io.ReadFull(carrier, got[:]); err != nil {
		return err
	}
	if _, err := io.WriteString(carrier, greeting); err != nil {
		return err
	}
	return checkGreeting(got)
}

func checkGreeting(got [len(greeting)]byte) error {
	magic, version := string(got[:len(frame.Magic)]), got[len(frame.Magic)]
	if magic != frame.Magic {
		return frame.Errorf(transport.ErrProtocol, "the peer is not Kagami, or wants TLS: it began with %q", got[:])
	}
	if version != frame.Version {
		return frame.Errorf(transport.ErrVersion, "the peer has transport version %d, and this is %d", version, frame.Version)
	}
	return nil
}
