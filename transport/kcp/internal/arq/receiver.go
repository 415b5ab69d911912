package arq

import (
	"bytes"
	"time"
)

const (
	// ackDelay is how long an acknowledgement waits for a datagram to ride on: over a tick at 20 Hz.
	ackDelay = 60 * time.Millisecond
	// ackBurst new segments are acknowledged without waiting, to keep a large transfer moving.
	ackBurst = 16
)

// An arrival is a segment to acknowledge.
type arrival struct {
	sn    uint32
	stamp stamp
	at    time.Duration
}

// A receiver puts segments in order and acknowledges them.
type receiver struct {
	next    uint32            // every segment below this has been delivered
	highest uint32            // one past the highest that has arrived
	early   map[uint32][]byte // those past a gap; fewer than maxOutstanding

	// Segments past a gap are acknowledged one by one, and twice, since a lost
	// acknowledgement would have them resent. The first told of them have been once.
	selective []arrival
	told      int
	latest    arrival
	owed      bool // latest has not been acknowledged
	asked     bool // for the window
	unacked   int
	ackBy     time.Duration
}

// skips reports whether sn is the highest segment yet, and how many it leaves missing.
func (r *receiver) skips(sn uint32) (skipped int, highest bool) {
	return int(sn - r.highest), sn-r.next < maxOutstanding && int32(sn-r.highest) >= 0
}

// push returns false if deliver did.
func (r *receiver) push(s segment, now time.Duration, deliver func([]byte) bool) bool {
	ahead := int32(s.sn - r.next)
	if ahead >= maxOutstanding {
		return true
	}
	r.latest, r.owed, r.ackBy = arrival{s.sn, s.stamp, now}, true, min(r.ackBy, now+ackDelay)
	if ahead < 0 {
		return true
	}
	if ahead > 0 && len(r.selective) < 2*maxOutstanding {
		r.selective = append(r.selective, r.latest)
	}
	if r.early[s.sn] != nil {
		return true
	}
	if r.unacked++; r.unacked >= ackBurst || s.sn != r.highest {
		r.ackBy = now // a gap has opened or closed
	}
	if int32(s.sn-r.highest) >= 0 {
		r.highest = s.sn + 1
	}
	if ahead > 0 {
		if r.early == nil {
			r.early = map[uint32][]byte{}
		}
		r.early[s.sn] = bytes.Clone(s.data)
		return true
	}
	for data := s.data; data != nil; data = r.early[r.next] {
		delete(r.early, r.next)
		r.next++
		if !deliver(data) {
			return false
		}
	}
	return true
}

// pack adds the acknowledgements that are owed, the latest arrival's last. Only a peer that
// reports knows to look in an echo for how long it was held.
func (r *receiver) pack(p *packet, now time.Duration, tellHeld bool) {
	if r.asked {
		p.add(cmdTellWindow, 0, 0, nil)
		r.asked = false
	}
	if !r.owed {
		r.ackBy = Never
		return
	}
	ack := func(a arrival) {
		if tellHeld {
			a.stamp = a.stamp.heldFor(now - a.at)
		}
		p.add(cmdAck, a.stamp, a.sn, nil)
	}
	kept := r.selective[:0]
	for i, a := range r.selective {
		if int32(a.sn-r.next) < 0 {
			continue
		}
		if a != r.latest && p.room() >= HeaderSize {
			ack(a)
		}
		if i >= r.told {
			kept = append(kept, a)
		}
	}
	ack(r.latest)
	r.selective, r.told = kept, len(kept)
	r.owed, r.unacked, r.ackBy = false, 0, Never
}
