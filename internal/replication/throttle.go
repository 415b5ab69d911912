package replication

import (
	"math"
	"time"
)

const (
	// A link is behind past behindBacklog, and keeps up below clearBacklog.
	behindBacklog = 150 * time.Millisecond
	clearBacklog  = 50 * time.Millisecond
	// settleTime is about how long a new slowdown takes to show in the bytes.
	settleTime = 500 * time.Millisecond
	// A faster rate is tried once the link has kept up for a while. That wait doubles each time
	// that the link falls behind within failedWithin of a try.
	firstWait, longestWait = time.Second, 16 * time.Second
	failedWithin           = 4 * time.Second
	// Of a byte budget, transforms, fields and calls may take steadyShare, or
	// streamingShare while more than a few spawns wait. Spawns get the rest.
	steadyShare, streamingShare = 0.9, 0.6
	fewSpawns                   = 8
)

// A throttle chooses a peer's slowdown. Its times are the game's.
type throttle struct {
	backlog time.Duration // at the last look
	// When the slowdown last changed, when it was last lowered, and when the link was last not clear.
	changedAt, loweredAt, busyAt time.Duration
	wait                         time.Duration

	// The latest rate of the budget's steadyBytes, or -1, and where the next is measured from.
	rate          float64
	measuredAt    time.Duration
	measuredBytes uint64
}

// Throttle slows p's transforms down while its link is behind or it is over its budget, and
// speeds them up again. Call it a few times a second. backlog is how far behind the link is.
func (r *Replicator) Throttle(p *Peer, backlog time.Duration) {
	t, level := &p.throttle, p.Slowdown()
	if level == 0 && backlog == 0 && t.backlog == 0 && p.budget.rate == 0 {
		return
	}
	now := time.Duration(r.tick) * (time.Second / time.Duration(r.tickRate))
	behind, excess := t.watchLink(backlog, now), t.watchBudget(p, now)
	switch {
	case now-t.changedAt < settleTime:
	case behind && level < MaxSlowdown:
		if t.wait = min(2*t.wait, longestWait); now-t.loweredAt > failedWithin {
			t.wait = firstWait
		}
		level, t.loweredAt = level+1, 0
	case excess > 1:
		level += min(int(math.Ceil(math.Log2(excess))), 2)
	case excess >= 0 && excess < 0.5 && level > 0 && now-max(t.busyAt, t.changedAt) >= t.wait:
		if t.loweredAt != 0 || t.wait == 0 { // the last try held
			t.wait = firstWait
		}
		level, t.loweredAt = level-1, now
	}
	if level = min(level, MaxSlowdown); level != p.Slowdown() {
		p.SetSlowdown(level)
		t.changedAt, t.rate = now, -1
	}
}

// watchLink reports whether the link is behind, was so at the last look, and is not catching up.
func (t *throttle) watchLink(backlog, now time.Duration) (behind bool) {
	behind = t.backlog > behindBacklog && backlog > max(behindBacklog, t.backlog-clearBacklog)
	if t.backlog = backlog; backlog > clearBacklog {
		t.busyAt = now
	}
	return behind
}

// watchBudget returns the peer's steady bytes as a multiple of their share, or less than 0 if
// those of this slowdown are not yet known.
func (t *throttle) watchBudget(p *Peer, now time.Duration) float64 {
	b, elapsed := &p.budget, now-t.measuredAt
	if b.rate == 0 || t.measuredAt < t.changedAt+settleTime || elapsed > 4*settleTime {
		t.rate, t.measuredAt, t.measuredBytes = -1, now, b.steadyBytes
	} else if elapsed >= settleTime {
		t.rate, t.measuredAt, t.measuredBytes = float64(b.steadyBytes-t.measuredBytes)/elapsed.Seconds(), now, b.steadyBytes
	}
	switch {
	case b.rate == 0:
		return 0
	case p.spawns.pending.len() > fewSpawns:
		return t.rate / (streamingShare * float64(b.rate))
	}
	return t.rate / (steadyShare * float64(b.rate))
}
