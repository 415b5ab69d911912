package kcp

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"net"
	"time"

	"github.com/kagami/kagami/transport/kcp/internal/arq"
)

const (
	proofSize = 16
	// challengeLifetime is short, so that an address counts only while the client is there.
	challengeLifetime = 5 * time.Second
	// responseGap is the least time between two responses. A round trip's worth of datagrams each get a challenge.
	responseGap = 100 * time.Millisecond
)

// A response answers a challenge, which is a cookie for the token at the new address.
// Its proof takes the nonce, which travels only in the handshake. So the token
// alone is not enough to take a connection over.
type response struct {
	challenge cookie
	proof     [proofSize]byte
}

func respond(challenge cookie, nonce id) response {
	mac := hmac.New(sha256.New, nonce[:])
	mac.Write(challenge[:])
	return response{challenge, [proofSize]byte(mac.Sum(nil))}
}

func (r response) append(dst []byte) []byte {
	return append(append(dst, r.challenge[:]...), r.proof[:]...)
}

func parseResponse(body []byte) (response, bool) {
	if len(body) != cookieSize+proofSize {
		return response{}, false
	}
	return response{cookie(body), [proofSize]byte(body[cookieSize:])}, true
}

// answerNewAddress takes a datagram with m's token from another address than m's. Until that address
// is proved, nothing from it counts, nothing is kept for it, and it gets no more bytes than it sent.
func (l *Listener) answerNewAddress(m *member, e envelope, from origin) {
	k := &m.link
	k.Lock()
	defer k.Unlock()
	age := time.Since(l.epoch)
	switch {
	case k.stream == nil:
	case e.kind == kindResponse:
		l.takeResponse(m, e.body, from, age)
	case e.kind != kindData:
	case k.stream.PeerReports(): // such a client knows what a challenge is
		if len(e.body) >= cookieSize {
			challenge := l.cookies.issue(from.peer, m.token, age)
			l.answer(kindChallenge, e, from, challenge[:])
		}
	case from.peer.Addr() == k.route.peer.Addr():
		l.provePort(m, e, from, age)
	default:
		l.answer(kindReset, e, from, nil)
	}
}

func (l *Listener) takeResponse(m *member, body []byte, from origin, age time.Duration) {
	r, ok := parseResponse(body)
	if !ok || !l.cookies.valid(r.challenge, from.peer, m.token, age) {
		return
	}
	want, issued := respond(r.challenge, m.nonce), r.challenge.stamp()
	if hmac.Equal(r.proof[:], want.proof[:]) && age-issued <= challengeLifetime && !l.epoch.Add(issued).Before(m.link.moved) {
		l.move(m, from.route())
	}
}

// provePort moves a plain KCP client, which can only echo what it is sent. That shows that somebody
// at the address has the token, but not who, so it is good only for another port of the same IP address.
func (l *Listener) provePort(m *member, e envelope, from origin, age time.Duration) {
	secret := l.cookies.issue(from.peer, m.token, max(age.Truncate(challengeLifetime), m.link.moved.Sub(l.epoch)))
	echo := arq.Echo(binary.LittleEndian.Uint64(secret[stampSize:]))
	switch d, _ := parseData(e.body); {
	case echo.In(d.segments):
		l.move(m, from.route())
	case len(d.segments)+len(d.frames) >= arq.EchoSize:
		l.answer(kindData, e, from, data{segments: m.link.stream.AppendEcho(nil, echo)}.append(nil))
	}
}

// move sends m's traffic by a proved route. The link's lock is held.
func (l *Listener) move(m *member, to route) {
	k := &m.link
	l.mu.Lock()
	l.vacate(m)
	m.addr, l.byAddr[to.peer] = to.peer, m
	l.mu.Unlock()
	m.mu.Lock()
	m.remote = net.UDPAddrFromAddrPort(to.peer)
	m.mu.Unlock()

	now := time.Now()
	k.stream.Resend(k.age(now))
	if to.peer.Addr() != k.route.peer.Addr() { // a new port alone is the same network
		k.stream.ForgetPath(k.age(now))
	}
	k.route, k.moved, k.heard = to, now, now
	m.transmit(nil, now)
	m.schedule(now)
}

// answerChallenge proves the client's new address, and sends again what the server has dropped from there.
func (cl *client) answerChallenge(body []byte) {
	l := &cl.link
	l.Lock()
	defer l.Unlock()
	now := time.Now()
	if l.stream == nil || len(body) != cookieSize || now.Sub(cl.responded) < responseGap {
		return
	}
	cl.responded = now
	cl.write(respond(cookie(body), cl.nonce).append(appendEnvelope(nil, kindResponse, cl.token, nil)), l.route)
	l.stream.Resend(l.age(now))
	cl.transmit(nil, now)
	cl.schedule(now)
}
