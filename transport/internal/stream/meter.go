package stream

import (
	"cmp"
	"slices"
	"time"

	"github.com/kagami/kagami/transport"
)

const (
	// Bytes sent within markSpacing share a mark. Past maxMarks, the marks get coarser.
	markSpacing = 5 * time.Millisecond
	maxMarks    = 1024

	// A peer that does not ping sends receipts when it likes, at worst this far apart.
	slowReceiptInterval = 1750 * time.Millisecond

	// The least round trip is that of the last one or two of these periods, so that it follows a new route.
	leastPeriod = 15 * time.Second
	// It does not rise past this, or a queue that never drains would come to pass for distance.
	maxLeastRise = 500 * time.Millisecond
	// A healthy round trip takes up to half as long again as the least, and this.
	healthyMargin = 50 * time.Millisecond
)

// A meter takes a link's round trip and backlog from the peer's receipts. They come from the
// peer's reader, so they see through the system's buffers and any proxy, and do not wait for its game.
// Its times count from start.
type meter struct {
	start time.Time
	marks []mark // of the bytes that are not confirmed, oldest first
	sent  uint64

	confirmed   uint64
	lastReceipt time.Duration
	waited      time.Duration // by the oldest byte that the last receipt left out

	ping        mark // that is unanswered, if its end is not 0
	peerPings   bool // and so answers pings at once
	rtt, jitter time.Duration
	least       leastRTT
}

// A mark says when the bytes before an offset, and after the previous mark's, were sent.
type mark struct {
	end uint64
	at  time.Duration
}

func (m *meter) noteSent(end uint64, now time.Time) {
	if end <= m.sent {
		return
	}
	m.sent = end
	at, n := now.Sub(m.start), len(m.marks)
	if n > 0 && at-m.marks[n-1].at < markSpacing {
		m.marks[n-1].end = end
		return
	}
	if n == maxMarks {
		for i := range n / 2 {
			m.marks[i] = mark{end: m.marks[2*i+1].end, at: m.marks[2*i].at}
		}
		m.marks = m.marks[:n/2]
	}
	m.marks = append(m.marks, mark{end, at})
}

func (m *meter) notePing(end uint64, now time.Time) {
	if m.ping.end == 0 {
		m.ping = mark{end, now.Sub(m.start)}
	}
}

// noteReceipt takes a count that is no more than what was sent.
func (m *meter) noteReceipt(count uint64, now time.Time) {
	if count < m.confirmed {
		m.peerPings = m.peerPings || count == ping
		return
	}
	at := now.Sub(m.start)
	if at-m.lastReceipt > 3*receiptInterval {
		m.ping = mark{} // it would measure the outage
	}
	m.lastReceipt = at
	if count > m.confirmed {
		m.confirm(count, at)
	}
	if m.waited = 0; len(m.marks) > 0 {
		m.waited = at - m.marks[0].at
	}
}

func (m *meter) confirm(count uint64, at time.Duration) {
	m.confirmed = count
	i, whole := slices.BinarySearchFunc(m.marks, count, func(k mark, count uint64) int { return cmp.Compare(k.end, count) })
	m.least.add(at-m.marks[i].at, at) // a round trip, and however long the peer held its receipt
	if whole {
		i++
	}
	m.marks = slices.Delete(m.marks, 0, i)
	if m.ping.end != 0 && count >= m.ping.end {
		if m.peerPings {
			m.smooth(at - m.ping.at)
		}
		m.ping = mark{}
	}
}

// smooth has twice TCP's gain for the round trip, since it gets only one sample a second.
func (m *meter) smooth(sample time.Duration) {
	if m.rtt == 0 {
		m.rtt = sample
	}
	m.jitter += ((sample - m.rtt).Abs() - m.jitter) / 4
	m.rtt += (sample - m.rtt) / 4
}

// quality gives RTT, Jitter and Backlog.
func (m *meter) quality(now time.Time) transport.Quality {
	q := transport.Quality{RTT: cmp.Or(m.rtt, m.least.recent()), Jitter: m.jitter}
	if len(m.marks) == 0 {
		return q
	}
	held := slowReceiptInterval
	if m.peerPings {
		held = receiptInterval
	}
	// Between receipts, bytes may have arrived unreported: their wait counts once a receipt is overdue.
	waited := max(m.waited, now.Sub(m.start)-m.marks[0].at-held)
	least := min(m.least.recent(), max(m.least.ever, maxLeastRise))
	q.Backlog = max(0, waited-least*3/2-healthyMargin)
	return q
}

// A leastRTT tracks the shortest round trip. Its figures are zero before the first sample.
type leastRTT struct {
	ever, previous, current time.Duration
	periodEnd               time.Duration
}

func (l *leastRTT) add(sample, at time.Duration) {
	switch {
	case l.periodEnd == 0:
		*l = leastRTT{sample, sample, sample, at + leastPeriod}
	case at >= l.periodEnd:
		l.previous, l.current, l.periodEnd = l.current, sample, at+leastPeriod
	}
	l.ever, l.current = min(l.ever, sample), min(l.current, sample)
}

func (l *leastRTT) recent() time.Duration { return min(l.previous, l.current) }
