package setup

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
)

// A Target is the server that a dialler was pointed at. It is a net.Addr.
type Target struct {
	network string
	Host    string
	Port    uint16
	URL     *url.URL // for ws only, with the scheme ws or wss
}

func (o Options) parseTarget(addr string) (Target, error) {
	if o.Kind != WS {
		return parseHostPort(o.Kind.network(), addr)
	}
	u, err := parseURL(addr, o.TLS != nil)
	return Target{URL: u}, err
}

// parseHostPort reads "host:port". An empty or unspecified host means this machine.
func parseHostPort(network, addr string) (Target, error) {
	if strings.Contains(addr, "://") {
		return Target{}, fmt.Errorf("address %q is a URL; want host:port", addr)
	}
	host, service, err := net.SplitHostPort(addr)
	if err != nil {
		return Target{}, err
	}
	port, err := net.LookupPort(network, service)
	if err != nil || port == 0 {
		return Target{}, fmt.Errorf("address %q needs a port from 1 to 65535", addr)
	}
	if ip, err := netip.ParseAddr(host); host == "" || err == nil && ip.IsUnspecified() {
		host = "localhost"
	}
	return Target{network: network, Host: host, Port: uint16(port)}, nil
}

// Network implements net.Addr.
func (t Target) Network() string { return t.network }

func (t Target) String() string { return net.JoinHostPort(t.Host, fmt.Sprint(t.Port)) }

// ClientTLS returns config with a server name to verify: the target's host, unless it has one.
func (t Target) ClientTLS(config *tls.Config) *tls.Config {
	if config.ServerName == "" {
		config = config.Clone()
		config.ServerName = t.Host
	}
	return config
}

func parseURL(addr string, wantTLS bool) (*url.URL, error) {
	if !strings.Contains(addr, "://") {
		if wantTLS {
			return parseURL("wss://"+addr, wantTLS)
		}
		return parseURL("ws://"+addr, wantTLS)
	}
	u, err := url.Parse(addr)
	if err != nil {
		return nil, err
	}
	switch u.Scheme {
	case "wss", "https":
		u.Scheme = "wss"
	case "ws", "http":
		if wantTLS {
			return nil, fmt.Errorf("%s is not encrypted, yet Config.TLS is set; use wss://", u.Redacted())
		}
		u.Scheme = "ws"
	default:
		return nil, fmt.Errorf("%s: the scheme must be ws, wss, http or https", u.Redacted())
	}
	if u.Host == "" {
		return nil, fmt.Errorf("%q has no host", u.Redacted())
	}
	if u.Port() != "" {
		target, err := parseHostPort("tcp", u.Host)
		if err != nil {
			return nil, err
		}
		u.Host = target.String()
	}
	return u, nil
}
