package kcp

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/internal/setup"
)

const (
	helloInterval = 300 * time.Millisecond
	maxCandidates = 8 // of a name's addresses, how many are tried
)

// connect runs the handshake, which sets cl.server and the token.
func (cl *client) connect(target setup.Target, buf []byte) *transport.CloseError {
	deadline := time.Now().Add(cl.limits.DialTimeout)
	candidates, err := resolve(target, deadline)
	if err != nil {
		return frame.Errorf(transport.ErrNetwork, "%v", err)
	}
	h := handshake{client: cl, candidates: candidates, hello: hello{version: frame.Version, tls: cl.tunnel != nil}}
	for now := time.Now(); now.Before(deadline); now = time.Now() {
		if by := cl.closeDeadline(); !by.IsZero() && !now.Before(by) {
			break
		}
		err := h.attempt(buf, now.Add(min(helloInterval, deadline.Sub(now))))
		if reason, ok := errors.AsType[*transport.CloseError](err); ok {
			return reason
		}
		if err == nil {
			return nil
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return frame.Errorf(transport.ErrNetwork, "%v", err)
		}
	}
	return cl.limits.Unanswered(target)
}

func resolve(target setup.Target, deadline time.Time) ([]netip.AddrPort, error) {
	var ips []netip.Addr
	if ip, err := netip.ParseAddr(target.Host); err == nil {
		ips = []netip.Addr{ip}
	} else if target.Host == "localhost" {
		// A hosts file may list only one of the two.
		ips = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	} else {
		ctx, cancel := context.WithDeadline(context.Background(), deadline)
		defer cancel()
		if ips, err = net.DefaultResolver.LookupNetIP(ctx, "ip", target.Host); err != nil {
			return nil, err
		}
	}
	candidates := make([]netip.AddrPort, min(len(ips), maxCandidates))
	for i := range candidates {
		candidates[i] = netip.AddrPortFrom(ips[i].Unmap(), target.Port)
	}
	return candidates, nil
}

type handshake struct {
	*client
	candidates []netip.AddrPort
	hello      hello
	cookieFrom netip.AddrPort
}

func (h *handshake) sendHello() {
	datagram := h.hello.append(appendEnvelope(nil, kindHello, h.nonce, nil))
	for _, to := range h.candidates {
		h.write(datagram, route{peer: to})
	}
}

// attempt sends a hello and follows the answers until it is welcomed, is refused or runs out of time.
func (h *handshake) attempt(buf []byte, until time.Time) error {
	if err := h.socket.SetReadDeadline(until); err != nil {
		return err
	}
	h.sendHello()
	for {
		datagram, from, err := h.socket.read(buf)
		if err != nil {
			return err
		}
		e, ok := parseEnvelope(datagram)
		switch {
		case !ok || e.id != h.nonce:
		case e.kind == kindReset:
			return parseReset(e.body)
		case e.kind == kindCookie && len(e.body) == cookieSize:
			h.takeCookie(cookie(e.body), from.peer)
		case e.kind == kindWelcome && len(e.body) == idSize && h.server.IsValid():
			h.token = id(e.body)
			return h.socket.SetReadDeadline(time.Time{})
		}
	}
}

// takeCookie settles on the first address that answers. A later cookie from it replaces one that has expired.
func (h *handshake) takeCookie(c cookie, from netip.AddrPort) {
	if h.server.IsValid() {
		if from == h.cookieFrom {
			h.hello.cookie = c
		}
		return
	}
	// An answer may come from another address of the same machine; its family still tells which was reached.
	i := slices.Index(h.candidates, from)
	if i < 0 {
		i = max(0, slices.IndexFunc(h.candidates, func(a netip.AddrPort) bool { return a.Addr().Is4() == from.Addr().Is4() }))
	}
	h.server, h.candidates = h.candidates[i], h.candidates[i:i+1]
	h.hello.cookie, h.cookieFrom = c, from
	h.sendHello()
}
