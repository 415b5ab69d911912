package kcp

import "github.com/kagami/kagami/transport/kcp/internal/mmsg"

// newOwnPort takes over a socket that the listener has opened itself, and nobody else holds.
func newOwnPort(s socket, sent *tally) (port, error) {
	taken, err := mmsg.Take(s.udp, mmsg.Options{ReadBytes: readBuffer, ControlBytes: len(s.control), WriteBytes: maxDatagram, Sent: sent.add})
	return batchPort{taken}, err
}

type batchPort struct{ *mmsg.Socket }

func (p batchPort) read() ([]byte, origin, error) {
	datagram, from, control, err := p.Read()
	return datagram, origin{from, control}, err
}

func (p batchPort) write(datagram []byte, to route) { p.Write(datagram, to.peer, to.source) }
