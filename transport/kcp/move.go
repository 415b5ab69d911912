package kcp

import (
	"crypto/hmac"
	"crypto/sha256"
	"net"
	"time"
)

const (
	challengeSize = envelopeSize + cookieSize
	proofSize     = 16
	// challengeLifetime is short, so that an address counts only while the client is there.
	challengeLifetime = 5 * time.Second
	// responseGap is the least time between two responses. A round trip's worth of datagrams each get a challenge.
	responseGap = 100 * time.Millisecond
)

// A response answers a challenge, which is a cookie for the token at the new address.
// Its proof takes the nonce, which travels only in the handshake. So reading a
// connection's traffic, token and all, is not enough to take it over.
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
	age := time.Since(l.epoch)
	switch r, ok := parseResponse(e.body); {
	case e.kind == kindData && !m.canMove():
		l.answer(kindReset, e, from, nil)
	case e.kind == kindData && envelopeSize+len(e.body) >= challengeSize:
		challenge := l.cookies.issue(from.peer, m.token, age)
		l.answer(kindChallenge, e, from, challenge[:])
	case e.kind == kindResponse && ok && l.cookies.valid(r.challenge, from.peer, m.token, age):
		want := respond(r.challenge, m.nonce)
		if hmac.Equal(r.proof[:], want.proof[:]) && age-r.challenge.stamp() <= challengeLifetime {
			l.move(m, from.route(), l.epoch.Add(r.challenge.stamp()))
		}
	}
}

// canMove reports whether the client knows what a challenge is. Those that report loss do.
func (c *conn) canMove() bool {
	c.link.Lock()
	defer c.link.Unlock()
	return c.link.stream != nil && c.link.stream.PeerReports()
}

// move sends m's traffic by a route that was good at the time challenged, unless a later one is known.
func (l *Listener) move(m *member, to route, challenged time.Time) {
	k := &m.link
	k.Lock()
	defer k.Unlock()
	if k.stream == nil || challenged.Before(k.moved) {
		return
	}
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
