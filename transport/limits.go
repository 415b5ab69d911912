package transport

import "time"

// Limits bound what a network transport spends on a peer. A zero field takes its default,
// and a negative one is an error from Listen or Dial.
type Limits struct {
	// DialTimeout is how long a dialler tries to connect, TLS included. Default 10 s.
	DialTimeout time.Duration

	// HandshakeTimeout is how long a listener waits for a peer to finish the
	// transport's handshake. Default 10 s.
	HandshakeTimeout time.Duration

	// Handshakes caps a listener's connections that are in their handshake or
	// waiting for Accept. At the cap, the IP address that holds the most loses its oldest,
	// or is refused if it is the newcomer's. Default 16,384.
	Handshakes int

	// IdleTimeout ends a connection with ErrTimeout when nothing at all arrives. Keep-alives
	// go out at least every second, or every quarter of this or StallTimeout if that is sooner,
	// whatever the game does; so set a value under 4 s on both sides. Default 20 s.
	IdleTimeout time.Duration

	// StallTimeout ends a connection with ErrTooSlow when the peer is alive but
	// acknowledges nothing more of what it was sent. Default 30 s.
	StallTimeout time.Duration

	// CloseTimeout is how long a closed connection goes on delivering its queue. Default 5 s.
	CloseTimeout time.Duration

	// ReceiveQueueBytes caps the bytes that wait for Receive, each packet counting 32 more than
	// its payload. Past it the connection ends with ErrTooSlow.
	// Default 4 MiB on a listener, 64 MiB on a dialler.
	ReceiveQueueBytes int
}
