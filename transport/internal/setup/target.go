package setup

import (
	"crypto/tls"
	"errors"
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
	Port    uint16   // 0 for a URL that names none
	URL     *url.URL // for ws only, with the scheme ws or wss
}

// parseTarget reads a dialler's address. An empty or unspecified host means this machine.
func (o Options) parseTarget(text string) (Target, error) { return o.parseTargetAt(text, "localhost") }

func (o Options) parseTargetAt(text, defaultHost string) (Target, error) {
	text = strings.TrimSpace(text)
	a, err := o.parseAddress(text)
	switch {
	case err != nil:
	case !a.hasPort && (a.url == nil || a.host == ""):
		err = errNoPort
	case a.hasPort && a.port == 0:
		err = errors.New("only a listener can have port 0")
	}
	if err != nil {
		return Target{}, badAddress(text, err)
	}
	if ip, err := netip.ParseAddr(a.host); a.host == "" || err == nil && ip.IsUnspecified() {
		a.host = defaultHost
	}
	t := Target{network: o.Kind.network(), Host: a.host, Port: a.port, URL: a.url}
	if t.URL != nil {
		t.URL.Host = strings.TrimSuffix(t.String(), ":0")
	}
	return t, nil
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
