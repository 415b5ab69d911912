package kcp

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"time"
)

// The system grants less where its own cap is lower: net.core.rmem_max and wmem_max on Linux.
const (
	listenerBuffer = 8 << 20
	dialerBuffer   = 1 << 20
)

// A socket is a net.PacketConn that speaks netip, which costs no allocation on real UDP.
type socket struct {
	net.PacketConn
	udp     *net.UDPConn // nil for any other kind
	control []byte       // for the reader; nil unless destinations are tracked
}

func (c Config) openSocket(addr string, buffer int) (socket, error) {
	listen := c.ListenPacket
	if listen == nil {
		listen = net.ListenPacket
	}
	pc, err := listen("udp", addr)
	if err != nil {
		return socket{}, err
	}
	if _, ok := pc.LocalAddr().(*net.UDPAddr); !ok {
		_ = pc.Close()
		return socket{}, fmt.Errorf("the socket's address is a %T; want *net.UDPAddr", pc.LocalAddr())
	}
	if sized, ok := pc.(interface {
		SetReadBuffer(bytes int) error
		SetWriteBuffer(bytes int) error
	}); ok {
		// Some systems refuse a size past their cap instead of lowering it.
		for ; buffer >= 256<<10; buffer /= 2 {
			if sized.SetReadBuffer(buffer) == nil && sized.SetWriteBuffer(buffer) == nil {
				break
			}
		}
	}
	udp, _ := pc.(*net.UDPConn)
	return socket{PacketConn: pc, udp: udp}, nil
}

// read returns the next datagram. It fails only when the socket is closed or its deadline
// has passed: any other error concerns one datagram, such as an oversized one on Windows.
func (s socket) read(buf []byte) ([]byte, origin, error) {
	for failures := 0; ; failures++ {
		n, from, err := s.readOnce(buf)
		if err == nil {
			from.peer = netip.AddrPortFrom(from.peer.Addr().Unmap(), from.peer.Port())
			return buf[:n], from, nil
		}
		if errors.Is(err, net.ErrClosed) || errors.Is(err, io.EOF) || errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, origin{}, err
		}
		if failures > 1000 {
			time.Sleep(time.Millisecond) // a broken socket must not take a core
		}
	}
}

func (s socket) readOnce(buf []byte) (int, origin, error) {
	switch {
	case s.control != nil:
		n, size, _, from, err := s.udp.ReadMsgUDPAddrPort(buf, s.control)
		return n, origin{from, s.control[:max(size, 0)]}, err
	case s.udp != nil:
		n, from, err := s.udp.ReadFromUDPAddrPort(buf)
		return n, origin{peer: from}, err
	}
	n, from, err := s.ReadFrom(buf)
	udp, _ := from.(*net.UDPAddr)
	return n, origin{peer: udp.AddrPort()}, err
}

// write reports whether the system took the datagram. One that it refused counts as lost.
func (s socket) write(datagram []byte, to route) bool {
	if to.source != nil {
		// The system refuses a source that was a broadcast address, or that the host has lost.
		if _, _, err := s.udp.WriteMsgUDPAddrPort(datagram, to.source, to.peer); err == nil {
			return true
		}
	}
	var err error
	if s.udp != nil {
		_, err = s.udp.WriteToUDPAddrPort(datagram, to.peer)
	} else {
		_, err = s.WriteTo(datagram, net.UDPAddrFromAddrPort(to.peer))
	}
	return err == nil
}
