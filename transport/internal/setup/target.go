package setup

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
)

// A Target is the server that a dialler was pointed at. It is a net.Addr.
type Target struct {
	network string
	Host    string
	Port    uint16
}

// ParseTarget reads "host:port". An empty or unspecified host means this machine.
func ParseTarget(network, addr string) (Target, error) {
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
	return Target{network, host, uint16(port)}, nil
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

// CheckServerTLS rejects a config with which every handshake would fail. Nil is no TLS, and passes.
func CheckServerTLS(config *tls.Config) error {
	if config != nil && len(config.Certificates) == 0 && config.GetCertificate == nil && config.GetConfigForClient == nil {
		return errors.New("the TLS config has no certificate")
	}
	return nil
}
