package replication

import (
	"math"
	"time"
)

const (
	// A link is behind past behindBacklog, and keeps up below clearBacklog.
	behindBacklog = 150 * time.Millisecond
	clearBacklog  = 50 * time.Millisecond
	// A backlog that goes away by itself is noise, as of a resend. A link is allowed the most that
	// it has shown, up to mostNoise. The allowance fades with the time constant noiseMemory.
	mostNoise, noiseMemory = time.Second, 20 * time.Second
	// Past longestStall a link is behind even if it delivers nothing.
	longestStall = 2 * time.Second
	// settleTime is about how long a new slowdown takes to show in the bytes.
	settleTime = 500 * time.Millisecond
	// linkShare is how much of what a link delivers when it is behind the frames may take. The rest
	// works off the backlog, and pays for headers, which only frames that wait together can share.
	linkShare = 0.6
	// A link that keeps up with outgrown times that share may have become wider.
	outgrown = 1.25
	// A faster rate that is known to fit comes after stepWait. Any other is a try, which costs a hitch
	// if it fails, so it waits for tryWait, and twice that after a failure. A try has held if
	// the link keeps up for tryTime, with a round trip that has not risen by tryDelay.
	stepWait, tryWait, tryTime = time.Second, 8 * time.Second, 2 * time.Second
	tryDelay                   = 80 * time.Millisecond
	// Of a byte budget, transforms, fields and calls may take steadyShare, or
	// streamingShare while more than a few spawns wait. Spawns get the rest.
	steadyShare, streamingShare = 0.9, 0.6
	fewSpawns                   = 8
)

// A Link is what the throttle reads of a transport.Quality.
type Link struct {
	RTT, Backlog time.Duration
	BacklogBytes int
}

// A throttle chooses a peer's slowdown. Its times are the game's.
type throttle struct {
	lookedAt, changedAt time.Duration
	sent                gauge // of the budget's steadyBytes, at this slowdown

	backlog   time.Duration // at the last look
	behindAt  time.Duration // since when it has been behind
	busyAt    time.Duration // when it was last more than noise
	noise     time.Duration
	wideNoise time.Duration // as last seen while width was 0
	// A spell lasts while the link is not clear. What it delivers meanwhile is its width.
	peak      time.Duration
	delivered gauge
	width     float64 // 0 if the link has not been found too narrow

	trying    bool          // the last change was a try
	held      bool          // the last try did, so the next need not wait on an outgrown link
	tryRTT    time.Duration // before it
	extraWait time.Duration // from a failure until the full rate holds
}

// A gauge measures how fast a count of bytes grows.
type gauge struct {
	rate  float64 // bytes a second, or -1 until it is known
	since time.Duration
	start uint64
}

func newGauge(count uint64, now time.Duration) gauge { return gauge{-1, now, count} }

func (g *gauge) read(count uint64, now time.Duration) (known bool) {
	if known = now-g.since >= settleTime; known {
		g.rate = float64(max(int64(count-g.start), 0)) / (now - g.since).Seconds()
	}
	return known
}

// Throttle slows p's transforms down while its link is behind or it is over its budget, and speeds
// them up again. Call it a few times a second.
func (r *Replicator) Throttle(p *Peer, link Link) {
	t, level, backlog := &p.throttle, p.Slowdown(), link.Backlog
	if p.metered = level > 0 || backlog > 0 || t.backlog > 0 || p.budget.rate > 0 || t.trying; !p.metered {
		return
	}
	now := time.Duration(r.tick) * (time.Second / time.Duration(r.tickRate))
	t.watchFrames(p.budget.steadyBytes, now)
	behind := t.watchLink(backlog, p.budget.sentBytes-uint64(link.BacklogBytes), now)
	// A change of rates is itself a burst, so the round trip counts only once that has passed.
	failed := t.trying && (backlog > behindBacklog+t.noise || now-t.changedAt > 2*settleTime && link.RTT > t.tryRTT+tryDelay+t.noise)
	if t.trying && !failed && backlog <= clearBacklog && now-t.changedAt >= tryTime {
		if t.trying, t.held = false, true; level == 0 {
			t.extraWait, t.width = 0, 0
		}
	}
	// Both are multiples of the room that there is.
	ofBudget, ofLink := t.sent.rate/budgetRoom(p), t.sent.rate/t.linkRoom()
	switch calm := now - max(t.busyAt, t.changedAt); {
	case failed:
		level, t.trying, t.held = level+1, false, false
		t.extraWait = tryWait
	case t.sent.rate < 0:
	case behind && t.delivered.rate >= 0:
		t.width, t.held = max(t.delivered.rate, 1), false
		level += levelsFor(max(t.sent.rate/t.linkRoom(), ofBudget))
	case ofBudget > 1:
		level += levelsFor(ofBudget)
	case ofBudget >= 0.5 || level == 0 || t.trying || backlog > clearBacklog:
	case ofLink < 0.6 && calm >= stepWait: // a level saves less than half
		level--
	case calm >= tryWait+t.extraWait || t.held && ofLink > outgrown:
		level, t.trying, t.tryRTT = level-1, true, link.RTT
	}
	if level = min(level, MaxSlowdown); level != p.Slowdown() {
		p.SetSlowdown(level)
		t.changedAt, t.sent.rate = now, -1
	}
	t.lookedAt = now
}

// levelsFor returns by how many levels to slow frames that take this multiple of their room.
func levelsFor(excess float64) int { return int(min(math.Ceil(math.Log2(max(excess, 1))), 2)) }

func (t *throttle) watchFrames(sent uint64, now time.Duration) {
	switch {
	case t.sent.since < t.changedAt+settleTime || now-t.lookedAt > settleTime:
		t.sent = newGauge(sent, now)
	case t.sent.read(sent, now):
		t.sent.since, t.sent.start = now, sent
	}
}

// watchLink reports whether the link has been behind for longer than noise lasts, and is not catching up.
func (t *throttle) watchLink(backlog time.Duration, delivered uint64, now time.Duration) (behind bool) {
	t.watchNoise(backlog, now)
	// Until a link delivers something it is not narrow but stalled, which slower rates would not cure.
	stalled := int64(delivered-t.delivered.start) <= 0 && backlog < longestStall
	if t.backlog <= clearBacklog || now-t.lookedAt > settleTime || stalled {
		t.delivered = newGauge(delivered, now)
	}
	t.delivered.read(delivered, now)
	limit := behindBacklog + t.noise
	if t.backlog <= limit {
		t.behindAt = now
	}
	behind = now-t.behindAt > t.noise && backlog > max(limit, t.backlog-clearBacklog)
	if t.backlog = backlog; backlog > clearBacklog+t.noise {
		t.busyAt = now
	}
	return behind
}

func (t *throttle) watchNoise(backlog, now time.Duration) {
	t.noise = time.Duration(float64(t.noise) * math.Exp(-float64(now-t.lookedAt)/float64(noiseMemory)))
	switch {
	case t.backlog <= clearBacklog:
		t.peak = backlog
	case backlog > clearBacklog:
		t.peak = max(t.peak, backlog)
	case t.width == 0:
		t.noise = max(t.noise, min(t.peak, mostNoise))
		t.wideNoise = t.noise
	default: // on a narrow link, more than it had before is the first sign of a queue
		t.noise = max(t.noise, min(t.peak, t.wideNoise))
	}
}

func (t *throttle) linkRoom() float64 {
	if t.width == 0 {
		return math.Inf(1)
	}
	return linkShare * t.width
}

// budgetRoom returns the bytes a second that p's budget leaves for all but its spawns.
func budgetRoom(p *Peer) float64 {
	switch rate := float64(p.budget.rate); {
	case rate == 0:
		return math.Inf(1)
	case p.spawns.pending.len() > fewSpawns:
		return streamingShare * rate
	default:
		return steadyShare * rate
	}
}
