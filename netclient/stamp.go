package netclient

import (
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// stamp returns what the client is showing, for a server that rewinds.
func (s *session) stamp() wire.Stamp {
	stamp := wire.StampOf(s.seenTick(), s.clock.moment())
	stamp.Held = uint16(s.decoder.ServerTick(s.seenTick()))
	return stamp
}

// beginStamped starts a call, an acknowledgement or an input.
func (s *session) beginStamped(kind byte) []byte {
	if s.out = append(s.out[:0], kind); s.stamps {
		return s.stamp().Append(s.out)
	}
	return s.out
}

// beginCall starts the payload of a call. A released server knows only one kind.
func (s *session) beginCall(channel transport.Channel) []byte {
	if channel == transport.Unreliable && s.decoder.Current() {
		return s.beginStamped(wire.InUnreliableCall)
	}
	return s.beginStamped(wire.InCall)
}
