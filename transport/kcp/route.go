package kcp

import (
	"net"
	"net/netip"

	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
)

// A route is how to reach a peer. A NAT lets in only what comes from the address that the peer
// sent to, which on a host with several need not be the one that the system would pick.
type route struct {
	peer   netip.AddrPort
	source []byte // a control message that sets our address, or nil to leave it to the system
}

// An origin is where a datagram came from.
type origin struct {
	peer    netip.AddrPort
	control []byte // names the address that it went to; valid until the socket's next read
}

// trackDestinations makes a socket on a wildcard address learn where each datagram was sent.
// Windows is among the systems on which golang.org/x/net cannot.
func (s *socket) trackDestinations() {
	if s.udp == nil || !s.udp.LocalAddr().(*net.UDPAddr).IP.IsUnspecified() {
		return
	}
	// A socket may speak either family, or both.
	err4 := ipv4.NewPacketConn(s.udp).SetControlMessage(ipv4.FlagDst, true)
	err6 := ipv6.NewPacketConn(s.udp).SetControlMessage(ipv6.FlagDst, true)
	if err4 == nil || err6 == nil {
		s.control = append(ipv4.NewControlMessage(ipv4.FlagDst), ipv6.NewControlMessage(ipv6.FlagDst)...)
	}
}

// route returns the way back.
func (o origin) route() route {
	back := route{peer: o.peer}
	if len(o.control) == 0 {
		return back
	}
	var (
		four ipv4.ControlMessage
		six  ipv6.ControlMessage
	)
	switch {
	case four.Parse(o.control) == nil && four.Dst != nil:
		back.source = (&ipv4.ControlMessage{Src: four.Dst}).Marshal()
	case six.Parse(o.control) != nil:
	case six.Dst.To4() != nil:
		back.source = (&ipv4.ControlMessage{Src: six.Dst}).Marshal()
	default:
		back.source = (&ipv6.ControlMessage{Src: six.Dst}).Marshal()
	}
	return back
}
