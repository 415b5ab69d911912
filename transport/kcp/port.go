package kcp

import "sync/atomic"

// A port is a listener's socket.
type port interface {
	// read returns the next datagram, which is valid until the next call. It fails as socket's does.
	read() ([]byte, origin, error)
	write(datagram []byte, to route)
	// Between Hold and Release, what is written may wait to go out with others.
	Hold()
	Release()
	Close() error
}

// A tally counts datagrams.
type tally struct{ datagrams, bytes atomic.Uint64 }

func (t *tally) add(datagrams, bytes int) {
	t.datagrams.Add(uint64(datagrams))
	t.bytes.Add(uint64(bytes))
}

// A plainPort takes a call for each datagram.
type plainPort struct {
	socket
	buffer []byte
	sent   *tally
}

func newPlainPort(s socket, sent *tally) port { return &plainPort{s, make([]byte, readBuffer), sent} }

func (p *plainPort) read() ([]byte, origin, error) { return p.socket.read(p.buffer) }
func (*plainPort) Hold()                           {}
func (*plainPort) Release()                        {}

func (p *plainPort) write(datagram []byte, to route) {
	if p.socket.write(datagram, to) {
		p.sent.add(1, len(datagram))
	}
}
