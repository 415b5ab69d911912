// Package memnet is a UDP network in memory. It works under testing/synctest, where real sockets do not.
package memnet

import (
	"bytes"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
)

const firstEphemeral = 32768

// A Network delivers datagrams at once, in order, between its sockets. The zero Network works.
type Network struct {
	// Filter, if set before first use, sees every datagram and drops those for which
	// it returns false. It is called concurrently, and must not keep payload.
	Filter func(from, to netip.AddrPort, payload []byte) bool

	mu      sync.Mutex
	sockets map[netip.AddrPort]*socket
	next    uint16
}

// ListenPacket is net.ListenPacket for "ip:port". No ip means 127.0.0.1, and port 0 a free one.
func (n *Network) ListenPacket(_, address string) (net.PacketConn, error) {
	if strings.HasPrefix(address, ":") {
		address = "127.0.0.1" + address
	}
	addr, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, fmt.Errorf("memnet: address %q: %w", address, err)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if addr.Port() == 0 {
		addr = n.freePort(addr.Addr())
	}
	if n.sockets[addr] != nil {
		return nil, fmt.Errorf("memnet: %v is in use", addr)
	}
	if n.sockets == nil {
		n.sockets = map[netip.AddrPort]*socket{}
	}
	s := &socket{NewMailbox(), n, addr}
	n.sockets[addr] = s
	return s, nil
}

// freePort returns an address that is in use only if every ephemeral port is.
func (n *Network) freePort(ip netip.Addr) (addr netip.AddrPort) {
	for range firstEphemeral {
		n.next++
		if addr = netip.AddrPortFrom(ip, firstEphemeral|n.next); n.sockets[addr] == nil {
			break
		}
	}
	return addr
}

type socket struct {
	*Mailbox
	network *Network
	addr    netip.AddrPort
}

func (s *socket) LocalAddr() net.Addr { return net.UDPAddrFromAddrPort(s.addr) }

func (s *socket) WriteTo(p []byte, addr net.Addr) (int, error) {
	udp, ok := addr.(*net.UDPAddr)
	if !ok {
		return 0, fmt.Errorf("memnet: the address is a %T; want *net.UDPAddr", addr)
	}
	to := netip.AddrPortFrom(udp.AddrPort().Addr().Unmap(), udp.AddrPort().Port())
	n := s.network
	n.mu.Lock()
	open, peer := n.sockets[s.addr] == s, n.sockets[to]
	n.mu.Unlock()
	if !open {
		return 0, net.ErrClosed
	}
	if (n.Filter == nil || n.Filter(s.addr, to, p)) && peer != nil {
		peer.Put(bytes.Clone(p), s.LocalAddr())
	}
	return len(p), nil
}

func (s *socket) Close() error {
	s.network.mu.Lock()
	defer s.network.mu.Unlock()
	if s.network.sockets[s.addr] == s {
		delete(s.network.sockets, s.addr)
	}
	return s.Mailbox.Close()
}
