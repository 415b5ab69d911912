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

func (l *Listener) answer(k kind, e envelope, to origin, body []byte) {
	l.write(appendEnvelope(l.reply, k, e.id, body), to.route())
}

func (l *Listener) answerHello(e envelope, from origin) {
	h, ok := parseHello(e.body)
	if m := l.memberAt(from.peer); !ok || m != nil && m.nonce == e.id {
		return
	}
	age := time.Since(l.epoch)
	var refusal *transport.CloseError
	switch {
	case h.version != frame.Version:
		refusal = refuseVersion
	case !h.tls && l.tls != nil:
		refusal = refusePlain
	case h.tls && l.tls == nil:
		refusal = refuseTLS
	case !l.cookies.valid(h.cookie, from.peer, e.id, age):
		c := l.cookies.issue(from.peer, e.id, age)
		l.answer(kindCookie, e, from, c[:])
	default:
		var inv invitation
		if inv, refusal = l.invite(from.peer, e.id, h.cookie.stamp(), age); refusal == nil && inv.nonce == e.id {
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
	old, exists := l.takeInvitation(from, func(invitation) bool { return true })
	if exists && old.seat.Context().Err() != nil { // displaced since the last sweep
		old.seat.Leave()
		exists = false
	}
	inv := invitation{nonce, randomID(), stamp, now + l.limits.HandshakeTimeout, old.seat}
	if !exists {
		var refusal *transport.CloseError
		if inv.seat, refusal = l.hub.AdmitFrom(net.UDPAddrFromAddrPort(from)); refusal != nil {
			return invitation{}, refusal
		}
	} else if old.nonce == nonce || stamp < old.stamp {
		inv = old
	}
	l.mu.Lock()
	l.invited[from] = inv
	l.mu.Unlock()
	signal(l.wake)
	return inv, nil
}

// takeInvitation removes the address's invitation, if it has one that is wanted, and with it the duty to leave its seat.
func (l *Listener) takeInvitation(from netip.AddrPort, wanted func(invitation) bool) (invitation, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	inv, ok := l.invited[from]
	if ok = ok && wanted(inv); ok {
		delete(l.invited, from)
	}
	return inv, ok
}

// expireInvitations is called with mu held.
func (l *Listener) expireInvitations(now time.Duration) {
	for addr, inv := range l.invited {
		if inv.seat.Context().Err() != nil || inv.expires <= now {
			delete(l.invited, addr)
			inv.seat.Leave()
		}
	}
}

// answerStranger takes data whose token belongs to no connection. It is either the end of
// a handshake, which replaces the address's old connection, or stale and gets a reset.
func (l *Listener) answerStranger(e envelope, from origin) {
	inv, ok := l.takeInvitation(from.peer, func(inv invitation) bool { return inv.token == e.id })
	if !ok {
		l.answer(kindReset, e, from, nil)
		return
	}
	if old := l.memberAt(from.peer); old != nil {
		old.abort(frame.Errorf(transport.ErrNetwork, "its address dialled again"))
	}

	c := newConn(l, &l.limits, net.UDPAddrFromAddrPort(from.peer))
	c.nonce, c.token = inv.nonce, inv.token
	m := &member{conn: c, addr: from.peer}
	// Nothing can end the connection before it has its entry and has been offered.
	c.link.Lock()
	if l.tls != nil {
		go l.serveTLS(newTunnel(c), inv.seat)
	} else {
		inv.seat.Offer(c)
		stop := inv.seat.OnDrop(func() { c.abort(&transport.CloseError{Reason: transport.ErrShutdown}) })
		m.leave = func() {
			stop()
			inv.seat.Leave()
		}
	}
	l.mu.Lock()
	l.conns[c.token], l.byAddr[from.peer] = m, m
	l.mu.Unlock()
	c.link.Unlock()
	c.open(from.route(), time.Now())
	c.input(e)
	l.serviceSoon(c)
}

func (l *Listener) serveTLS(t *tunnel, seat *hub.Seat) {
	stream.Serve(seat, t.RemoteAddr(), l.limits, func(ctx context.Context) (io.ReadWriteCloser, error) {
		carrier, err := stream.Secure(ctx, tls.Server(t, l.tls))
		if err != nil {
			// An orderly close, so that the alert which tells the client why goes first.
			t.conn.Close(frame.Errorf(transport.ErrNetwork, "the TLS handshake failed"))
			defer seat.OnDrop(func() { _ = t.Close() })()
			<-t.ended
		}
		return carrier, err
	})
}
