package kcp

import (
	"encoding/binary"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/kcp/internal/arq"
)

// A kind is a datagram's first byte. docs/wire-transports.md gives the layouts.
type kind uint8

const (
	kindHello     kind = 1
	kindCookie    kind = 2
	kindWelcome   kind = 3
	kindData      kind = 4
	kindReset     kind = 5
	kindChallenge kind = 6
	kindResponse  kind = 7
)

const (
	maxDatagram  = dataHeader + arq.MaxSegments // 1,200
	readBuffer   = 2048                         // more than maxDatagram, so that an oversized datagram shows
	idSize       = 8
	envelopeSize = 1 + idSize
	dataHeader   = envelopeSize + 2
	serialSize   = 4

	// maxUnreliable leaves room for the serial and a two-byte frame header.
	maxUnreliable = maxDatagram - dataHeader - serialSize - 2

	flagTLS   = 1
	helloSize = len(frame.Magic) + 2 + cookieSize
)

// An id is a client's nonce during the handshake, and the server's token after it.
type id [idSize]byte

type envelope struct {
	kind kind
	id   id
	body []byte
}

func parseEnvelope(datagram []byte) (envelope, bool) {
	if len(datagram) < envelopeSize || len(datagram) > maxDatagram {
		return envelope{}, false
	}
	return envelope{kind(datagram[0]), id(datagram[1:]), datagram[envelopeSize:]}, true
}

func appendEnvelope(dst []byte, k kind, id id, body []byte) []byte {
	return append(append(append(dst, byte(k)), id[:]...), body...)
}

type hello struct {
	version uint8
	tls     bool
	cookie  cookie
}

func (h hello) append(dst []byte) []byte {
	var flags byte
	if h.tls {
		flags = flagTLS
	}
	dst = append(append(dst, frame.Magic...), h.version, flags)
	return append(dst, h.cookie[:]...)
}

// parseHello allows trailing bytes, so that a later version's hello can be told that it is one.
func parseHello(body []byte) (hello, bool) {
	const n = len(frame.Magic)
	if len(body) < helloSize || string(body[:n]) != frame.Magic {
		return hello{}, false
	}
	return hello{body[n], body[n+1]&flagTLS != 0, cookie(body[n+2:])}, true
}

type data struct {
	segments []byte // for KCP
	serial   uint32 // numbers the datagrams that have frames
	frames   []byte // unreliable payloads
}

func (d data) append(dst []byte) []byte {
	dst = append(binary.LittleEndian.AppendUint16(dst, uint16(len(d.segments))), d.segments...)
	if len(d.frames) > 0 {
		dst = append(binary.LittleEndian.AppendUint32(dst, d.serial), d.frames...)
	}
	return dst
}

func parseData(body []byte) (data, bool) {
	if len(body) < 2 {
		return data{}, false
	}
	n, body := int(binary.LittleEndian.Uint16(body)), body[2:]
	switch {
	case len(body) == n:
		return data{segments: body}, true
	case len(body) > n+serialSize:
		return data{body[:n], binary.LittleEndian.Uint32(body[n:]), body[n+serialSize:]}, true
	}
	return data{}, false
}

// parseReset returns the reason in a reset. An empty one comes from a peer that has none to give.
func parseReset(body []byte) *transport.CloseError {
	if len(body) == 0 {
		return frame.Errorf(transport.ErrNetwork, "the peer no longer knows this connection")
	}
	return frame.ParseReason(body)
}

// A serialWindow drops duplicates of the unreliable channel's datagrams,
// and those so late that it cannot tell.
type serialWindow struct {
	highest uint32
	seen    uint64 // bit i stands for highest-i
}

func (w *serialWindow) fresh(serial uint32) bool {
	if ahead := int32(serial - w.highest); ahead > 0 {
		w.highest, w.seen = serial, w.seen<<ahead|1
		return true
	}
	bit := uint64(1) << (w.highest - serial)
	fresh := bit&^w.seen != 0
	w.seen |= bit
	return fresh
}
