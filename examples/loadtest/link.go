package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"net"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/linksim"
	"github.com/kagami/kagami/transport/tcp"
	"github.com/kagami/kagami/transport/ws"
)

const loopback = "127.0.0.1:0"

// A link is how the clients reach the server.
type link struct {
	Transport string
	Loss      float64
	Latency   time.Duration

	// Set by listen.
	Addr        string
	Certificate []byte // nil without TLS
}

// listen opens the server's side. counts returns its traffic so far.
func (l *link) listen(secure bool) (listener transport.Listener, counts func() traffic, err error) {
	var config *tls.Config
	if secure {
		if config, err = l.certify(); err != nil {
			return nil, nil, err
		}
	}
	if l.Transport == "kcp" {
		udp, err := kcp.Config{TLS: config}.Listen(loopback)
		if err != nil {
			return nil, nil, err
		}
		l.Addr = udp.Addr().String()
		return udp, func() traffic { return datagramTraffic(udp.Stats()) }, nil
	}
	socket, err := net.Listen("tcp", loopback)
	if err != nil {
		return nil, nil, err
	}
	meter := &streamMeter{Listener: socket}
	if l.Addr = socket.Addr().String(); l.Transport == "ws" {
		listener, err = ws.Config{TLS: config}.ListenOn(meter)
	} else {
		listener, err = tcp.Config{TLS: config}.ListenOn(meter)
	}
	return listener, meter.traffic, err
}

// certify makes a certificate for the loopback address, which the clients are to trust.
func (l *link) certify() (*tls.Config, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	subject := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	l.Certificate, err = x509.CreateCertificate(rand.Reader, subject, subject, public, private)
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{l.Certificate}, PrivateKey: private}}}, err
}

func (l *link) dialer() (transport.Dialer, error) {
	var config *tls.Config
	if l.Certificate != nil {
		certificate, err := x509.ParseCertificate(l.Certificate)
		if err != nil {
			return nil, err
		}
		config = &tls.Config{RootCAs: x509.NewCertPool()}
		config.RootCAs.AddCert(certificate)
	}
	open, spoil := net.ListenPacket, func(d transport.Dialer) transport.Dialer { return d }
	if l.Loss > 0 || l.Latency > 0 {
		simulated, err := linksim.New(linksim.Config{Loss: l.Loss, Latency: l.Latency})
		if err != nil {
			return nil, err
		}
		open, spoil = simulated.ListenPacket, simulated.Dialer
	}
	switch l.Transport {
	case "ws":
		return spoil(ws.Config{TLS: config}.Dialer(l.Addr)), nil
	case "tcp":
		return spoil(tcp.Config{TLS: config}.Dialer(l.Addr)), nil
	}
	onLoopback := func(network, _ string) (net.PacketConn, error) { return open(network, loopback) }
	return kcp.Config{TLS: config, ListenPacket: onLoopback}.Dialer(l.Addr), nil
}
