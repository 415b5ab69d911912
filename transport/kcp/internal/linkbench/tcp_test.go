package linkbench

import (
	"context"
	"io"
	"net"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/memnet"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/setup"
	"github.com/kagami/kagami/transport/internal/stream"
	"github.com/kagami/kagami/transport/tcp"
)

const segmentSize = 1448

// connectTCP runs the framing of TCP and WebSocket over a link that must neither lose nor reorder.
// Its queue then stands for the system's buffers, which take whatever is written.
func (g *game) connectTCP() {
	var network memnet.Network
	server, err := network.ListenPacket("udp", address)
	require.NoError(g.t, err)
	client, err := network.ListenPacket("udp", ":0")
	require.NoError(g.t, err)

	door := make(door, 1)
	door <- &byteStream{PacketConn: counted{server, &g.down}, peer: client.LocalAddr()}
	listener, err := tcp.Config{}.ListenOn(door)
	require.NoError(g.t, err)
	g.server.Accept(listener)
	require.NoError(g.t, g.client.Connect(&byteStream{PacketConn: g.wire.PacketConn(client), peer: server.LocalAddr()}))
}

// A byteStream is a net.Conn of datagrams, and the dialler of itself.
type byteStream struct {
	net.PacketConn
	peer net.Addr
}

func (s *byteStream) RemoteAddr() net.Addr { return s.peer }

func (s *byteStream) Read(p []byte) (int, error) {
	n, _, err := s.ReadFrom(p)
	return n, err
}

func (s *byteStream) Write(p []byte) (int, error) {
	for segment := range slices.Chunk(p, segmentSize) {
		if _, err := s.WriteTo(segment, s.peer); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (s *byteStream) Dial() (transport.Conn, error) {
	limits, err := setup.DialerLimits(transport.Limits{})
	return stream.Dial(s.peer, limits, func(context.Context) (io.ReadWriteCloser, error) { return s, nil }), err
}

// A door is a net.Listener of the connections that are put in it.
type door chan net.Conn

func (d door) Addr() net.Addr { return &net.TCPAddr{} }
func (d door) Close() error   { close(d); return nil }

func (d door) Accept() (net.Conn, error) {
	if c, ok := <-d; ok {
		return c, nil
	}
	return nil, net.ErrClosed
}
