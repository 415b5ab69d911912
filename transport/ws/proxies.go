package ws

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// proxies are the peers that are believed when they say whom they speak for.
type proxies struct {
	ranges []netip.Prefix
	unix   bool
}

func parseProxies(list []string) (proxies, error) {
	var p proxies
	for _, text := range list {
		switch entry := strings.ToLower(strings.TrimSpace(text)); entry {
		case "": // what splitting an empty flag gives
		case "unix":
			p.unix = true
		case "localhost":
			p.ranges = append(p.ranges, netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128"))
		default:
			prefix, ok := parseRange(entry)
			if !ok {
				return p, fmt.Errorf(`trusted proxy %q: want one IP address with no port, a range such as "10.0.0.0/8", "localhost" or "unix"`, text)
			}
			p.ranges = append(p.ranges, prefix)
		}
	}
	return p, nil
}

func parseRange(text string) (netip.Prefix, bool) {
	if ip, ok := parseIP(text); ok {
		return netip.PrefixFrom(ip, ip.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(text)
	if ip := prefix.Addr(); ip.Is4In6() {
		prefix = netip.PrefixFrom(ip.Unmap(), prefix.Bits()-96)
	}
	return prefix, err == nil && prefix.IsValid()
}

func parseIP(text string) (netip.Addr, bool) {
	ip, err := netip.ParseAddr(strings.Trim(text, "[]"))
	return ip.Unmap().WithZone(""), err == nil
}

// parseHop reads an IP address, with or without a port.
func parseHop(text string) (netip.AddrPort, bool) {
	if hop, err := netip.ParseAddrPort(text); err == nil {
		return netip.AddrPortFrom(hop.Addr().Unmap().WithZone(""), hop.Port()), true
	}
	ip, ok := parseIP(text)
	return netip.AddrPortFrom(ip, 0), ok
}

func (p proxies) includeIP(ip netip.Addr) bool {
	return slices.ContainsFunc(p.ranges, func(r netip.Prefix) bool { return r.Contains(ip) })
}

// include reports whether the peer of a connection with these addresses is trusted. Either may be nil.
func (p proxies) include(local, remote net.Addr) bool {
	if _, overUnix := local.(*net.UnixAddr); overUnix || remote == nil {
		return overUnix && p.unix
	}
	peer, _ := parseHop(remote.String()) // no range holds the zero address
	return p.includeIP(peer.Addr())
}

// clientOf returns where a request came from. Each proxy appends its own peer to X-Forwarded-For,
// so the header is true from its end back to the first address that is not trusted.
// With an error it returns the last proxy that it reached.
func (p proxies) clientOf(r *http.Request) (net.Addr, error) {
	var client net.Addr = address(r.RemoteAddr)
	if peer, err := netip.ParseAddrPort(r.RemoteAddr); err == nil {
		client = net.TCPAddrFromAddrPort(peer)
	}
	if local, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr); !p.include(local, client) {
		return client, nil
	}
	for _, line := range slices.Backward(r.Header.Values("X-Forwarded-For")) {
		for line != "" {
			comma := strings.LastIndexByte(line, ',')
			entry := strings.TrimSpace(line[comma+1:])
			line = line[:max(comma, 0)]
			hop, ok := parseHop(entry)
			if !ok {
				return client, fmt.Errorf("X-Forwarded-For has %q", clip(entry))
			}
			if client = net.TCPAddrFromAddrPort(hop); !p.includeIP(hop.Addr()) {
				return client, nil
			}
		}
	}
	return client, nil
}
