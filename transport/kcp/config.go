package kcp

import (
	"crypto/tls"
	"net"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/setup"
)

// A Config holds the options of a listener or a dialler. The zero Config works.
type Config struct {
	// TLS switches encryption on; both sides must agree. A dialler verifies the host
	// that it dials, unless ServerName is set. Default: no encryption.
	TLS *tls.Config

	// Limits bound what a peer may cost.
	Limits transport.Limits

	// ListenPacket opens the socket: once for a listener, with its address, and once for each
	// Dial, with ":0". The socket's addresses must be *net.UDPAddr, and the transport
	// closes it. Default: net.ListenPacket.
	ListenPacket func(network, address string) (net.PacketConn, error)
}

func (c Config) options() setup.Options {
	return setup.Options{Kind: setup.KCP, TLS: c.TLS, Limits: c.Limits}
}

// Listen listens on a UDP address such as ":7777", with the zero Config.
func Listen(addr string) (*Listener, error) { return Config{}.Listen(addr) }

// Dialer returns a dialler for a "host:port" address, with the zero Config.
func Dialer(addr string) transport.Dialer { return Config{}.Dialer(addr) }
