package setup

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	"github.com/kagami/kagami/transport"
)

// A Kind is a network transport, by the name of its package.
type Kind string

// The network transports.
const (
	KCP Kind = "kcp"
	TCP Kind = "tcp"
	WS  Kind = "ws"
)

// network returns the kind's name in package net.
func (k Kind) network() string {
	if k == KCP {
		return "udp"
	}
	return "tcp"
}

// Wrap puts the transport's name before an error. Nil stays nil.
func (k Kind) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", k, err)
}

// Options are what every network transport's Config has. The errors of their methods name the transport.
type Options struct {
	Kind   Kind
	TLS    *tls.Config
	Limits transport.Limits
}

// Server checks the options for a listener, and completes its limits.
func (o Options) Server() (Limits, error) {
	limits, err := ListenerLimits(o.Limits)
	return limits, o.Kind.Wrap(cmp.Or(err, CheckServerTLS(o.TLS)))
}

// CheckServerTLS rejects a config with which every handshake would fail. Nil is no TLS, and passes.
func CheckServerTLS(config *tls.Config) error {
	if config != nil && len(config.Certificates) == 0 && config.GetCertificate == nil && config.GetConfigForClient == nil {
		return errors.New("the TLS config has no certificate")
	}
	return nil
}

// ListenTCP opens a TCP socket at a user's address, and hands it to listenOn.
func ListenTCP[L any](o Options, addr string, listenOn func(net.Listener) (*L, error)) (*L, error) {
	addr, err := o.ListenAddress(addr)
	if err != nil {
		return nil, err
	}
	socket, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, o.Kind.Wrap(err)
	}
	return listenOn(socket)
}

// Dialer returns a dialler that calls dial once the options and the address have passed their checks.
func (o Options) Dialer(addr string, dial func(Target, Limits) (transport.Conn, error)) transport.Dialer {
	d := &dialer{kind: o.Kind, dial: dial}
	var limitsErr, err error
	d.limits, limitsErr = DialerLimits(o.Limits)
	d.target, err = o.parseTarget(addr)
	d.err = cmp.Or(limitsErr, err)
	d.encrypted = o.TLS != nil || d.target.URL != nil && d.target.URL.Scheme == "wss"
	return d
}

type dialer struct {
	kind      Kind
	target    Target
	limits    Limits
	encrypted bool
	err       error
	dial      func(Target, Limits) (transport.Conn, error)
}

func (d *dialer) Encrypted() bool { return d.encrypted }

func (d *dialer) Dial() (transport.Conn, error) {
	if d.err != nil {
		return nil, d.kind.Wrap(d.err)
	}
	c, err := d.dial(d.target, d.limits)
	return c, d.kind.Wrap(err)
}
