package arq

import "time"

const (
	// A repeat rides on any datagram from repeatGap after the last copy, so that one burst of noise
	// does not take both. It goes alone at repeatDelay, which is over a tick at 30 Hz.
	repeatGap   = 10 * time.Millisecond
	repeatDelay = 45 * time.Millisecond
	// Only the newest repeatSpan segments are repeated, and none with more than
	// repeatBacklog bytes behind it: nobody waits for the middle of a large transfer.
	repeatSpan    = 16
	repeatBacklog = 3 * MaxData
	// mostRepairedLoss is the loss past which repeats are more likely its cause than its cure.
	mostRepairedLoss = 0.33
	// mostCredit bounds what repeats can save up or owe, in bytes.
	mostCredit = 2 * MaxSegments
)

// repeatsFor returns how often to repeat a segment at this loss, and how many bytes of
// repeats each new byte earns. A first repeat is sent whatever the credit.
func repeatsFor(loss float64) (repeats uint8, earning float64) {
	switch {
	case loss < leastLoss || loss > mostRepairedLoss:
		return 0, 0
	case loss < 0.01:
		return 1, 1
	case loss < 0.07:
		return 2, 1.35
	default:
		return 3, 3
	}
}

// firstRepeats is for how long a new link counts as slightly lossy.
const firstRepeats = 3 * time.Second

// expectedLoss is the loss to plan a new segment's repeats for. Until a link has shown whether it
// loses anything, a small segment is repeated once if its resend would take long. Otherwise the
// first loss stalls a client that has yet to learn a buffer, on nearly every lossy link.
func (s *sender) expectedLoss(size int, loss float64, now time.Duration) float64 {
	if now < s.newUntil && size <= MaxData/4 && s.rtt.smoothed > 2*repeatDelay {
		return max(loss, leastLoss)
	}
	return loss
}

// planRepeats is for a segment that is about to be sent, or resent.
func (s *sender) planRepeats(o *outgoing, loss float64, now time.Duration) {
	if s.uncut() <= repeatBacklog && s.lost < repeatSpan && s.control.mayRepeat(now) {
		repeats, earning := repeatsFor(loss)
		s.control.flooded = loss > mostRepairedLoss && s.control.rate == 0
		o.repeats, o.spare = repeats, false
		s.credit = min(s.credit+int(earning*float64(o.size+2*HeaderSize)), mostCredit)
	}
}

// packRepeats adds the repeats that are due, oldest first, and reports whether all of them fitted.
func (s *sender) packRepeats(p *packet, now time.Duration) bool {
	for i := max(0, len(s.segments)-repeatSpan); i < len(s.segments); i++ {
		o := &s.segments[i]
		if o.repeats == 0 || now-o.sent < repeatGap {
			continue
		}
		if !s.control.mayRepeat(now) || o.spare && s.credit < HeaderSize+o.size {
			o.repeats = 0
			continue
		}
		if o.size > p.room() {
			return false
		}
		if !s.control.repeat(o.cost(), now) {
			o.repeats = 0
			continue
		}
		o.repeats, o.spare = o.repeats-1, true
		s.credit = max(s.credit-HeaderSize-o.size, -mostCredit)
		s.emit(p, i, now)
	}
	return true
}

func (s *sender) repeatDue() time.Duration {
	due := Never
	for _, o := range s.segments[max(0, len(s.segments)-repeatSpan):] {
		switch {
		case o.repeats == 0:
		case o.size > MaxData/2: // it would not fit beside the next tick's, so it need not wait for it
			due = min(due, o.sent+repeatGap)
		default:
			due = min(due, o.sent+repeatDelay)
		}
	}
	return due
}
