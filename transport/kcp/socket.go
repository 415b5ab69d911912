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
	udp *net.UDPConn // nil for any other kind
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
	return socket{pc, udp}, nil
}

// read returns the next datagram. It fails only when the socket is closed or its deadline
// has passed: any other error concerns one datagram, such as an oversized one on Windows.
func (s socket) read(buf []byte) ([]byte, netip.AddrPort, error) {
	for failures := 0; ; failures++ {
		n, from, err := s.readOnce(buf)
		if err == nil {
			return buf[:n], netip.AddrPortFrom(from.Addr().Unmap(), from.Port()), nil
		}
		if errors.Is(err, net.ErrClosed) || errors.Is(err, io.EOF) || errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, netip.AddrPort{}, err
		}
		if failures > 1000 {
			time.Sleep(time.Millisecond) // a broken socket must not take a core
		}
	}
}

func (s socket) readOnce(buf []byte) (int, netip.AddrPort, error) {
	if s.udp != nil {
		return s.udp.ReadFromUDPAddrPort(buf)
	}
	n, from, err := s.ReadFrom(buf)
	udp, _ := from.(*net.UDPAddr)
	return n, udp.AddrPort(), err
}

// write reports whether the system took the datagram. One that it refused counts as lost.
func (s socket) write(datagram []byte, to netip.AddrPort) bool {
	var err error
	if s.udp != nil {
		_, err = s.udp.WriteToUDPAddrPort(datagram, to)
	} else {
		_, err = s.WriteTo(datagram, net.UDPAddrFromAddrPort(to))
	}
	return err == nil
}
