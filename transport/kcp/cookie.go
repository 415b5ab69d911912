package kcp

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"net/netip"
	"time"
)

const (
	stampSize      = 8
	cookieSize     = stampSize + 16
	cookieLifetime = 30 * time.Second
)

// A cookie proves that a client can receive at its address. It is the listener's age
// when it was issued, and a MAC of that, the address and the client's nonce.
type cookie [cookieSize]byte

func (c cookie) stamp() time.Duration { return time.Duration(binary.LittleEndian.Uint64(c[:])) }

// A cookieJar issues and checks cookies and remembers none. It is for one goroutine.
type cookieJar struct {
	mac     hash.Hash
	scratch []byte
}

func newCookieJar() *cookieJar {
	key := make([]byte, sha256.Size)
	rand.Read(key)
	return &cookieJar{hmac.New(sha256.New, key), make([]byte, 0, 64)}
}

func (j *cookieJar) issue(to netip.AddrPort, nonce id, now time.Duration) cookie {
	var c cookie
	binary.LittleEndian.PutUint64(c[:], uint64(now))
	ip := to.Addr().As16()
	text := append(append(append(j.scratch, c[:stampSize]...), nonce[:]...), ip[:]...)
	j.mac.Reset()
	j.mac.Write(binary.LittleEndian.AppendUint16(text, to.Port()))
	copy(c[stampSize:], j.mac.Sum(j.scratch))
	return c
}

func (j *cookieJar) valid(c cookie, from netip.AddrPort, nonce id, now time.Duration) bool {
	want := j.issue(from, nonce, c.stamp())
	return hmac.Equal(c[:], want[:]) && now-c.stamp() <= cookieLifetime
}

func randomID() (random id) {
	rand.Read(random[:])
	return random
}
