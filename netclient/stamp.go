package netclient

import "github.com/kagami/kagami/internal/wire"

// stamp returns what the client is showing, for a server that rewinds.
func (s *session) stamp() wire.Stamp {
	stamp := wire.StampOf(s.seenTick(), s.clock.moment())
	stamp.Held = uint16(s.decoder.ServerTick(s.seenTick()))
	return stamp
}

// beginCall starts the payload of a call. One that is not counted is not repeated after a resume.
func (s *session) beginCall(counted bool) []byte {
	switch {
	case s.stamps && counted:
		return s.stamp().Append(append(s.out[:0], wire.InStampedCall))
	case s.stamps:
		return s.stamp().Append(append(s.out[:0], wire.InStampedUnreliableCall))
	case counted:
		return append(s.out[:0], wire.InCall)
	}
	return append(s.out[:0], wire.InUnreliableCall)
}
