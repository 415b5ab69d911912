// Package arq is a reliable byte stream in KCP's segments: acknowledgements, resends, repeats
// against loss, and congestion control. docs/wire-transports.md gives the rules.
//
// It has no socket, clock or lock. Its owner feeds it with Write and Input, and calls Pack after
// a Write and whenever Due has come. Times are counted from the start of the stream.
package arq

import (
	"math"
	"time"
)

// Never is later than any other time.
const Never = time.Duration(math.MaxInt64)

// A Stream is one end of a connection.
type Stream struct {
	send    sender
	receive receiver
	number  uint8 // of the next datagram
	// Of the peer's reports: whether it makes any, and the latest.
	reports  bool
	reported float64
	inbound  inboundLoss
}

// New returns a Stream at time 0.
func New() *Stream { return &Stream{send: newSender(), receive: receiver{ackBy: Never}} }

// Write queues a copy of p.
func (s *Stream) Write(p []byte, now time.Duration) { s.send.write(p, now) }

// Input takes one datagram's segments, which must be Valid, and returns how many more written
// bytes the peer has. It calls deliver with the stream's next bytes, until that returns false.
func (s *Stream) Input(segments []byte, now time.Duration, deliver func([]byte) bool) (acked int) {
	before := s.send.confirmed
	var news feedback
	for first := true; len(segments) > 0; first = false {
		var seg segment
		seg, segments, _ = cutSegment(segments)
		if first && seg.report.present() {
			s.reports = true
			if s.inbound.arrived(seg.report.number(), now) {
				s.reported = seg.report.loss()
			}
		}
		s.send.take(seg, now, &news)
		switch seg.cmd {
		case cmdPush:
			if skipped, highest := s.receive.skips(seg.sn); highest && !s.reports {
				s.inbound.add(skipped)
			}
			if !s.receive.push(seg, now, deliver) {
				segments = nil
			}
		case cmdAskWindow:
			s.receive.asked, s.receive.ackBy = true, now
		case cmdAck, cmdTellWindow:
		}
	}
	s.send.learn(news, now)
	return int(s.send.confirmed - before)
}

// Pack appends one datagram's segments. Call it again until it appends nothing.
func (s *Stream) Pack(dst []byte, now time.Duration) []byte {
	p := packet{dst, len(dst) + MaxSegments, newReport(s.number, s.inbound.fraction), s.receive.next}
	s.receive.pack(&p, now, s.reports)
	s.send.pack(&p, now, s.outboundLoss())
	if len(p.bytes) > len(dst) {
		s.number++
	}
	return p.bytes
}

// Due returns when Pack next has something that should not wait for a Write.
func (s *Stream) Due() time.Duration { return min(s.receive.ackBy, s.send.due()) }

// Ping makes the next Pack ask for an acknowledgement, if none has come or been asked for within every.
func (s *Stream) Ping(now, every time.Duration) { s.send.refresh(now, every) }

// Resend takes everything in flight for lost, as when the peer's address has changed.
func (s *Stream) Resend(now time.Duration) { s.send.resendAll(now) }

// ForgetPath drops what was measured of the network's delay and width.
func (s *Stream) ForgetPath(now time.Duration) {
	s.send.rtt, s.send.control = roundTrip{}, newController(now)
	s.send.control.flight = s.send.flightBytes()
}

// PeerReports says whether the peer is more than plain KCP.
func (s *Stream) PeerReports() bool { return s.reports }

// Unconfirmed returns how many written bytes the peer is not known to have.
func (s *Stream) Unconfirmed() int { return s.send.buffer.Len() }

// outboundLoss guesses for a peer that does not report: repeats hide most losses from
// their sender, so the other direction has to stand in.
func (s *Stream) outboundLoss() float64 {
	if s.reports {
		return s.reported
	}
	return max(s.inbound.fraction, s.send.unrepaired.guess())
}

// Figures are what a Stream has measured.
type Figures struct {
	RTT, Jitter time.Duration
	// Loss is that of the worse direction.
	Loss float64
	// Overdue is when a healthy link would have confirmed the oldest unconfirmed byte, or Never.
	Overdue time.Duration
}

// Figures returns the current ones.
func (s *Stream) Figures() Figures {
	rtt := &s.send.rtt
	f := Figures{rtt.smoothed, rtt.deviation, max(s.inbound.fraction, s.outboundLoss()), Never}
	if f.Loss < leastLoss {
		f.Loss = 0
	}
	if written, ok := s.send.oldest(); ok {
		f.Overdue = written + s.send.control.delays.healthy(rtt)
	}
	return f
}

// A packet is a datagram's segments in the making.
type packet struct {
	bytes  []byte
	limit  int
	report report
	una    uint32
}

// room returns how much data one more segment can hold. It is negative when not even a header fits.
func (p *packet) room() int { return p.limit - len(p.bytes) - HeaderSize }

func (p *packet) add(cmd command, t stamp, sn uint32, data []byte) {
	p.bytes = segment{cmd, p.report, t, sn, p.una, data}.append(p.bytes)
}
