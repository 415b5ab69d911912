package arq

// An Echo is a number that any KCP peer can be made to send back, to show that it received it.
// It travels in the time and the number of a segment that the peer takes for a duplicate.
// Only its low 62 bits count.
type Echo uint64

// echoSpan is how far behind the stream an echo's number may be, while still counting as behind it.
const echoSpan = 1 << 30

// EchoSize is what AppendEcho appends.
const EchoSize = HeaderSize + 1

// AppendEcho appends a segment that asks for e.
func (s *Stream) AppendEcho(dst []byte, e Echo) []byte {
	behind := s.send.first - 1
	sn := behind - (behind-uint32(e>>32))%echoSpan
	return segment{cmdPush, reportFlag, stamp(e), sn, s.receive.next, []byte{0}}.append(dst)
}

// In reports whether segments, which need not be Valid, send e back.
func (e Echo) In(segments []byte) bool {
	for seg, rest, ok := cutSegment(segments); ok; seg, rest, ok = cutSegment(rest) {
		if seg.cmd == cmdAck && seg.stamp == stamp(e) && (seg.sn-uint32(e>>32))%echoSpan == 0 {
			return true
		}
	}
	return false
}
