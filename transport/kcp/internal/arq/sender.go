package arq

import (
	"bytes"
	"time"
)

const (
	// pingInterval is how often a silent peer is asked. It does not grow, so that
	// the link's return is noticed at once, and a ping is too small to congest anything.
	pingInterval = 100 * time.Millisecond
	// keepBytes is the largest idle buffer that a sender keeps.
	keepBytes = 64 << 10
	// smallSegment is the size under which a segment is not worth cutting.
	smallSegment = 200
	// writeGrain is how finely the times of waiting writes are kept.
	writeGrain = 10 * time.Millisecond
)

type fate uint8

const (
	inFlight fate = iota
	lost          // and waiting to be resent
	arrived
)

// An outgoing segment has been sent, and is kept until the peer has it and all before it.
type outgoing struct {
	offset  int64 // in the stream
	size    int
	written time.Duration
	sent    time.Duration // the latest copy, in whole milliseconds
	fate    fate
	repeats uint8 // still to send
	spare   bool  // one has been, so the others need credit
}

// cost is what the segment takes of the link, with IP's, UDP's and the envelope's headers.
func (o *outgoing) cost() int { return o.size + HeaderSize + 40 }

// A write records when the stream reached a length.
type write struct {
	end int64
	at  time.Duration
}

// A sender cuts the stream into segments, and sends each until it is acknowledged.
type sender struct {
	buffer         bytes.Buffer // the stream from confirmed on
	confirmed, cut int64        // offsets in the stream
	writes         []write      // of what is not yet cut
	segments       []outgoing
	first          uint32 // the number of segments[0]
	lost           int

	rtt        roundTrip
	control    controller
	unrepaired unrepairedLoss
	order      reordering
	credit     int // bytes that repeats may take
	newUntil   time.Duration

	waiting  time.Duration // since when an acknowledgement has been expected
	timeouts int           // since then
	timer    time.Duration // the next time-out, while anything is in flight
	resumed  time.Duration // when the latest outage ended
	sampled  time.Duration // when the round trip was last measured, or asked for
	ping     bool
}

func newSender() sender {
	return sender{control: newController(0), sampled: -time.Hour, newUntil: firstRepeats}
}

func (s *sender) uncut() int { return s.buffer.Len() - int(s.cut-s.confirmed) }

func (s *sender) write(p []byte, now time.Duration) {
	if len(p) == 0 {
		return
	}
	s.buffer.Write(p)
	end := s.confirmed + int64(s.buffer.Len())
	if n := len(s.writes); n > 0 && now-s.writes[n-1].at < writeGrain {
		s.writes[n-1].end = end
	} else {
		s.writes = append(s.writes, write{end, now})
	}
}

// oldest returns when the first unconfirmed byte was written.
func (s *sender) oldest() (time.Duration, bool) {
	switch {
	case len(s.segments) > 0:
		return s.segments[0].written, true
	case len(s.writes) > 0:
		return s.writes[0].at, true
	}
	return 0, false
}

func (s *sender) flightBytes() (n int) {
	for i := range s.segments {
		if o := &s.segments[i]; o.fate == inFlight {
			n += o.cost()
		}
	}
	return n
}

func (s *sender) refresh(now, every time.Duration) {
	if now-s.sampled >= every && len(s.segments) == 0 && s.uncut() == 0 {
		s.ping, s.sampled = true, now
	}
}

func (s *sender) hasWork() bool {
	return s.lost > 0 || s.uncut() > 0 && len(s.segments) < maxOutstanding
}

func (s *sender) due() time.Duration {
	due := s.repeatDue()
	if s.control.flight > 0 {
		due = min(due, s.timer)
	}
	if s.hasWork() {
		due = min(due, s.control.opens())
	}
	return due
}

// pack adds what may be sent: a probe, resends, repeats and new data, in that order.
func (s *sender) pack(p *packet, now time.Duration, loss float64) {
	if s.control.flight > 0 && now >= s.timer && !s.packProbe(p, now) {
		return
	}
	if s.ping {
		if p.room() < 1 {
			return
		}
		s.packPing(p, now)
	}
	resent := s.packResends(p, now, loss)
	if s.packRepeats(p, now) && resent {
		s.packNew(p, now, loss)
	}
}

// packProbe answers a time-out. Whatever the peer acknowledges next shows what it lacks.
func (s *sender) packProbe(p *packet, now time.Duration) bool {
	if s.timeouts == 0 {
		i := 0
		for s.segments[i].fate != inFlight {
			i++
		}
		if s.segments[i].size > p.room() {
			return false
		}
		s.emit(p, i, now)
	} else {
		s.ping = true
	}
	s.timeouts++
	s.timer = now + pingInterval
	return true
}

// packPing adds a segment that the peer has already, which any KCP acknowledges and drops.
func (s *sender) packPing(p *packet, now time.Duration) {
	p.add(cmdPush, stampOf(now), s.first-1, []byte{0})
	s.ping = false
}

func (s *sender) packResends(p *packet, now time.Duration, loss float64) bool {
	for i := 0; s.lost > 0; i++ {
		o := &s.segments[i]
		if o.fate != lost {
			continue
		}
		if o.size > p.room() || !s.control.maySend(now) {
			return false
		}
		s.lost--
		s.planRepeats(o, loss, now)
		s.launch(p, i, now)
	}
	return true
}

func (s *sender) packNew(p *packet, now time.Duration, loss float64) {
	uncut := s.uncut()
	size := min(uncut, p.room())
	// What fits in a datagram of its own is not split, which would double its chance of loss.
	if uncut == 0 || size < uncut && (uncut <= MaxData || size < smallSegment) ||
		len(s.segments) == maxOutstanding || !s.control.maySend(now) {
		return
	}
	o := outgoing{offset: s.cut, size: size, written: s.writes[0].at}
	s.cut += int64(size)
	s.planRepeats(&o, s.expectedLoss(size, loss, now), now)
	s.segments = append(s.segments, o)
	done := 0
	for done < len(s.writes) && s.writes[done].end <= s.cut {
		done++
	}
	s.writes = dropFirst(s.writes, done)
	s.launch(p, len(s.segments)-1, now)
}

// launch sends a segment that is not in flight.
func (s *sender) launch(p *packet, i int, now time.Duration) {
	o := &s.segments[i]
	if s.control.flight == 0 {
		s.expect(now)
	}
	o.fate = inFlight
	s.control.sent(o.cost(), now)
	s.emit(p, i, now)
}

func (s *sender) emit(p *packet, i int, now time.Duration) {
	o := &s.segments[i]
	o.sent = wholeMillis(now)
	p.add(cmdPush, stampOf(now), s.first+uint32(i), s.buffer.Bytes()[o.offset-s.confirmed:][:o.size])
}

// expect starts the wait for an acknowledgement afresh.
func (s *sender) expect(now time.Duration) {
	s.waiting, s.timeouts, s.timer = now, 0, now+s.rtt.timeout()
}

// dropFirst removes n elements, and keeps a short slice's room for appending.
func dropFirst[T any](s []T, n int) []T {
	if n == 0 || len(s)-n > maxOutstanding {
		return s[n:]
	}
	return s[:copy(s, s[n:])]
}
