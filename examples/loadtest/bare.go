package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
)

const (
	bareBuffer   = 8 << 20 // what a KCP listener asks for
	datagramRoom = 2048
)

// A bareServer is the yardstick: it reads datagrams, and sends each client one in every tick.
type bareServer struct {
	socket   *net.UDPConn
	datagram []byte
	received atomic.Uint64

	mu      sync.Mutex
	clients []netip.AddrPort
}

// measureBare measures a bareServer whose datagrams have the mean sizes of the game's.
func measureBare(ctx context.Context, o options, game traffic) (period, error) {
	socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.MustParseAddrPort(loopback)))
	if err != nil {
		return period{}, err
	}
	_, _ = socket.SetReadBuffer(bareBuffer), socket.SetWriteBuffer(bareBuffer) // a system may grant less
	s := &bareServer{socket: socket, datagram: make([]byte, game.out.meanSize())}
	var reading sync.WaitGroup
	reading.Go(func() { s.read(o.clients) })
	defer reading.Wait()
	defer socket.Close()
	clients, err := startChild(ctx, order{Clients: o.clients, Link: link{Addr: socket.LocalAddr().String()}, BareBytes: game.in.meanSize()})
	if err != nil {
		return period{}, err
	}
	defer clients.stop()

	b := bench{options: o, child: clients, tick: s.tick, commands: s.received.Load,
		joined: func() int { return len(s.known()) }, traffic: func() traffic { return traffic{} }}
	if b.gather(); b.err == nil && b.joined() < o.clients {
		return period{}, fmt.Errorf("only %d clients reached the bare server", b.joined())
	}
	p := b.measure("measuring bare UDP")
	return p, b.err
}

func (s *bareServer) read(wanted int) {
	buffer, seen := make([]byte, datagramRoom), map[netip.AddrPort]bool{}
	for {
		_, from, err := s.socket.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return
		}
		if s.received.Add(1); !seen[from] && len(seen) < wanted {
			seen[from] = true
			s.mu.Lock()
			s.clients = append(s.clients, from)
			s.mu.Unlock()
		}
	}
}

func (s *bareServer) known() []netip.AddrPort {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.clients
}

func (s *bareServer) tick() error {
	for _, client := range s.known() {
		if _, err := s.socket.WriteToUDPAddrPort(s.datagram, client); err != nil {
			return err
		}
	}
	return nil
}

// startBareClients opens a socket with a reader for each client, as the KCP dialler does.
func startBareClients(o order, _ io.Writer) (tick func() error, err error) {
	sockets, datagram := make([]net.Conn, o.Clients), make([]byte, o.BareBytes)
	for i := range sockets {
		if sockets[i], err = net.Dial("udp", o.Link.Addr); err != nil {
			return nil, err
		}
		go io.Copy(io.Discard, sockets[i]) //nolint:errcheck // it ends with the process
	}
	return func() error {
		for _, socket := range sockets {
			if _, err := socket.Write(datagram); err != nil {
				return err
			}
		}
		return nil
	}, nil
}
