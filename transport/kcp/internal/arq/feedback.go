package arq

import (
	"bytes"
	"time"
)

// feedback is what one datagram says of the sender's segments.
type feedback struct {
	segments, bytes int // newly acknowledged
	// Of the last acknowledgement, which is for the copy that arrived last:
	echoed bool
	copy   copyOf
	held   time.Duration
}

// A copyOf is one sending of a segment.
type copyOf struct {
	sn   uint32
	sent time.Duration
}

// before takes the copies of one millisecond to have left in the order of their numbers.
func (c copyOf) before(d copyOf) bool {
	return c.sent < d.sent || c.sent == d.sent && int32(c.sn-d.sn) < 0
}

// reordering learns by how much a link lets one datagram overtake another.
type reordering struct {
	newest copyOf // that has arrived
	window time.Duration
}

// mostReordering bounds the wait for a datagram that was overtaken. A later one is resent.
const mostReordering = 40 * time.Millisecond

func (r *reordering) arrived(c copyOf) {
	if c.sent < r.newest.sent {
		r.window = min(max(r.window, (r.newest.sent-c.sent)*5/4), mostReordering)
	} else {
		r.newest, r.window = c, r.window-r.window/256
	}
}

// overtaken reports whether c would have arrived by now.
func (r *reordering) overtaken(c copyOf) bool {
	c.sent += wholeMillis(r.window)
	return c.before(r.newest)
}

// take reads what a segment acknowledges. A number that was never sent counts for nothing.
func (s *sender) take(seg segment, now time.Duration, news *feedback) {
	if below := seg.una - s.first; below <= uint32(len(s.segments)) {
		for i := range below {
			s.acknowledge(&s.segments[i], news)
		}
		s.release(int(below))
	}
	if seg.cmd != cmdAck {
		return
	}
	if i := seg.sn - s.first; i < uint32(len(s.segments)) {
		s.acknowledge(&s.segments[i], news)
	}
	if sent := seg.stamp.time(now); sent >= 0 {
		news.echoed, news.copy, news.held = true, copyOf{seg.sn, sent}, seg.stamp.held()
	}
}

func (s *sender) acknowledge(o *outgoing, news *feedback) {
	switch o.fate {
	case arrived:
		return
	case lost:
		s.lost--
	case inFlight:
		s.control.flight -= o.cost()
	}
	o.fate, o.repeats = arrived, 0
	news.segments++
	news.bytes += o.cost()
	s.unrepaired.arrived()
}

// release forgets the first n segments.
func (s *sender) release(n int) {
	if n == 0 {
		return
	}
	last := s.segments[n-1]
	end := last.offset + int64(last.size)
	s.buffer.Next(int(end - s.confirmed))
	s.confirmed, s.first, s.segments = end, s.first+uint32(n), dropFirst(s.segments, n)
	if s.buffer.Len() == 0 && s.buffer.Cap() > keepBytes {
		s.buffer = bytes.Buffer{}
	}
}

// learn acts on a datagram's feedback.
func (s *sender) learn(news feedback, now time.Duration) {
	if !news.echoed && news.segments == 0 {
		return
	}
	done := 0
	for done < len(s.segments) && s.segments[done].fate == arrived {
		done++
	}
	s.release(done)

	if s.timeouts > 0 && now-s.waiting >= max(outageSilence, 2*s.rtt.timeout()) {
		s.resumed = wholeMillis(now)
		s.control.restart()
	}
	if news.echoed {
		if sent := news.copy.sent; sent >= s.resumed || !s.rtt.known {
			s.measure(max(0, now-sent-news.held), sent, now)
		}
		s.order.arrived(news.copy)
		s.findLosses()
	}
	s.control.delivered(news.segments, news.bytes, &s.rtt, now)
	s.expect(now)
}

func (s *sender) measure(sample, sent, now time.Duration) {
	s.rtt.add(sample)
	s.sampled = now
	s.control.sampled(sample, sent, &s.rtt)
}

// findLosses takes a segment for lost when a copy that left after all of its own has arrived.
// So a repeat is never a sign of loss, and no loss waits for a timer while anything is flowing.
func (s *sender) findLosses() {
	for i := range s.segments {
		o := &s.segments[i]
		if o.fate == inFlight && s.order.overtaken(copyOf{s.first + uint32(i), o.sent}) {
			s.giveUp(o)
			if o.sent >= s.resumed {
				s.unrepaired.lost()
				s.control.countLoss(o.sent)
			}
		}
	}
}

func (s *sender) giveUp(o *outgoing) {
	o.fate, o.repeats = lost, 0
	s.lost++
	s.control.flight -= o.cost()
}

func (s *sender) resendAll(now time.Duration) {
	for i := range s.segments {
		if o := &s.segments[i]; o.fate == inFlight {
			s.giveUp(o)
		}
	}
	s.resumed = wholeMillis(now)
	s.control.restart()
}
