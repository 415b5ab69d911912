package places

import (
	"net"
	"net/netip"
)

// A Key stands for one peer, however many ports or addresses it uses: an IPv4 address, or an
// IPv6 /64, which is what one subscriber gets. Addresses that are not IP share the zero Key.
type Key struct{ prefix netip.Prefix }

// KeyOf returns the key of a peer's address, which may be nil.
func KeyOf(addr net.Addr) Key {
	switch a := addr.(type) {
	case nil:
		return Key{}
	case interface{ AddrPort() netip.AddrPort }:
		return KeyOfIP(a.AddrPort().Addr())
	}
	if ap, err := netip.ParseAddrPort(addr.String()); err == nil {
		return KeyOfIP(ap.Addr())
	}
	ip, _ := netip.ParseAddr(addr.String()) // the zero Addr gives the zero Key
	return KeyOfIP(ip)
}

// KeyOfIP returns the key of an IP address.
func KeyOfIP(ip netip.Addr) Key {
	ip = ip.Unmap()
	prefix, _ := ip.Prefix(min(ip.BitLen(), 64)) // the length is in range
	return Key{prefix}
}

// IsIP reports whether k is the key of an IP address.
func (k Key) IsIP() bool { return k.prefix.IsValid() }
