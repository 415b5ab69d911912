package kcp

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/netip"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/internal/hub"
	"github.com/kagami/kagami/transport/internal/stream"
)

// An invitation is what a listener keeps of a proved address until it uses its token.
// So a replayed hello, whose sender never learns the token, opens and evicts nothing.
type invitation struct {
	nonce, token id
	stamp        time.Duration // of the cookie
	expires      time.Duration
	seat         *hub.Seat
}

// These go to unproved addresses, so each must fit in the size of a hello.
var (
	refuseVersion = frame.Errorf(transport.ErrVersion, "transport version %d only", frame.Version)
	refusePlain   = frame.Errorf(transport.ErrProtocol, "the server wants TLS")
	refuseTLS     = frame.Errorf(transport.ErrProtocol, "the server has no TLS")
)

func (l *Listener) answer(k kind, e envelope, to netip.AddrPort, body []byte) {
	l.write(appendEnvelope(l.reply, k, e.id, body), to)
}

func (l *Listener) answerHello(e envelope, from netip.AddrPort, now time.Time) {
	h, ok := parseHello(e.body)
	if !ok {
		return
	}
	age := now.Sub(l.epoch)
	var refusal *transport.CloseError
	switch {
	case h.version != frame.Version:
		refusal = refuseVersion
	case !h.tls && l.tls != nil:
		refusal = refusePlain
	case h.tls && l.tls == nil:
		refusal = refuseTLS
	case !l.cookies.valid(h.cookie, from, e.id, age):
		c := l.cookies.issue(from, e.id, age)
		l.answer(kindCookie, e, from, c[:])
	default:
		var inv invitation
		if inv, refusal = l.invite(from, e.id, h.cookie.stamp(), age); refusal == nil && inv.nonce == e.id {
			l.answer(kindWelcome, e, from, inv.token[:])
		}
	}
	if refusal != nil {
		var body [helloSize]byte
		l.answer(kindReset, e, from, frame.AppendReason(body[:0], refusal))
	}
}

// invite returns the address's one invitation, which goes to the dial with the newest cookie.
func (l *Listener) invite(from netip.AddrPort, nonce id, stamp, now time.Duration) (invitation, *transport.CloseError) {
	l.mu.Lock()
	defer l.mu.Unlock()
	inv, exists := l.invited[from]
	if exists && (inv.nonce == nonce || stamp < inv.stamp) {
		return inv, nil
	}
	if !exists {
		var refusal *transport.CloseError
		if inv.seat, refusal = l.hub.Admit(); refusal != nil {
			return invitation{}, refusal
		}
		signal(l.wake)
	}
	inv = invitation{nonce, randomID(), stamp, now + l.limits.HandshakeTimeout, inv.seat}
	l.invited[from] = inv
	return inv, nil
}

// expireInvitations is called with mu held.
func (l *Listener) expireInvitations(now time.Duration) {
	closing := l.hub.Context().Err() != nil
	for addr, inv := range l.invited {
		if closing || inv.expires <= now {
			delete(l.invited, addr)
			inv.seat.Leave()
		}
	}
}

// answerStranger takes data whose token belongs to no connection. It is either the end of
// a handshake, which replaces the address's old connection, or stale and gets a reset.
func (l *Listener) answerStranger(e envelope, from netip.AddrPort, old *conn, now time.Time) {
	l.mu.Lock()
	inv, ok := l.invited[from]
	if ok = ok && inv.token == e.id; ok {
		delete(l.invited, from)
	}
	l.mu.Unlock()
	if !ok {
		l.answer(kindReset, e, from, nil)
		return
	}
	if old != nil {
		old.abort(frame.Errorf(transport.ErrNetwork, "its address dialled again"))
	}

	c := newConn(l, &l.limits, net.UDPAddrFromAddrPort(from))
	c.addr, c.nonce, c.token = from, inv.nonce, inv.token
	if l.tls != nil {
		newTunnel(c)
	} else {
		inv.seat.Offer(c) // before the link opens, since its end leaves the seat
	}
	l.mu.Lock()
	l.conns[from] = c
	if l.tls == nil {
		l.seats[c] = inv.seat
	}
	l.mu.Unlock()
	c.open()
	if l.tls != nil {
		go l.serveTLS(c.tunnel, inv.seat)
	}
	c.input(e, now)
	l.serviceSoon(c)
}

func (l *Listener) serveTLS(t *tunnel, seat *hub.Seat) {
	stream.Serve(seat, t.RemoteAddr(), l.limits, func(ctx context.Context) (io.ReadWriteCloser, error) {
		carrier, err := stream.Secure(ctx, tls.Server(t, l.tls))
		if err != nil {
			// An orderly close, so that the alert which tells the client why goes first.
			t.conn.Close(frame.Errorf(transport.ErrNetwork, "the TLS handshake failed"))
			<-t.ended
		}
		return carrier, err
	})
}
