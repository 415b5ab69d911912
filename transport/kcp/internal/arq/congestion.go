package arq

import "time"

const (
	fullCost = MaxSegments + 40
	// The window bounds the bytes in flight.
	firstWindow = 32 * fullCost
	leastWindow = 2 * fullCost
	mostWindow  = maxOutstanding * fullCost

	// leastRate is in bytes a second.
	leastRate = 2000
	// burst is how much of its rate a sender can save up.
	burst = 50 * time.Millisecond
	// backOff is the part of the link's width at which a sender starts again after congestion.
	backOff = 0.9
	// firstStep is the fraction by which the rate grows in a round. It doubles while the link shows room.
	firstStep = 1.0 / 32
	// calm is how long after congestion the rate stays limited. By then the
	// losses that it caused are forgotten, which would have called for repeats.
	calm = 40 * time.Second

	// The link is judged in rounds, of at least its round trip and these.
	leastRound    = 100 * time.Millisecond
	roundSegments = 3

	// Congestion stops repeats for a pause, which doubles if they bring it back.
	leastPause = 2 * time.Second
	mostPause  = 64 * time.Second
	// Under a limited rate a repeat counts as repeatPrice times its size. The rate is often a little
	// over the link's width, so repeats that filled it would cause the losses that call for them.
	repeatPrice = 3
)

// A controller decides how fast to send. Until it meets congestion there is only a window, which
// doubles each round trip while it is the limit. Congestion is a queue or a heavy loss that outlasts
// a round, as a stall or a burst of noise does not. It sets the rate to a little under what the link
// has just delivered, and from there the rate grows again.
type controller struct {
	flight, window int
	blocked        bool // something waits for the window or the rate

	rate   float64 // bytes a second, or 0 for no limit
	step   float64
	tokens float64
	filled time.Duration
	width  float64       // what the link delivered when it was last congested
	slowed time.Duration // when that was

	round
	previous throughput // of the round before
	heard    time.Duration
	losses   lossJudge
	delays   delayJudge

	repeated    time.Duration // when last
	pause       time.Duration
	repeatsFrom time.Duration
}

// A round runs from one acknowledgement to a later one.
type round struct {
	start          time.Duration // Never until the first
	segments, lost int
	bytes          int
	least          time.Duration // round trip
	limited        bool
	flooded        bool // the peer reports a loss that repeats have hidden from the counts
}

type throughput struct {
	bytes int
	time  time.Duration
}

func (t throughput) plus(u throughput) throughput {
	return throughput{t.bytes + u.bytes, t.time + u.time}
}
func (t throughput) rate() float64 { return float64(t.bytes) / max(t.time, time.Millisecond).Seconds() }

func newController(now time.Duration) controller {
	c := controller{window: firstWindow, repeated: now - mostPause, losses: lossJudge{tolerance: firstTolerance}}
	c.restart()
	return c
}

// restart drops the round, after a time in which deliveries said nothing of the link's width.
func (c *controller) restart() {
	c.round, c.losses.score = round{start: Never, least: Never}, 0
}

func (c *controller) mostTokens() float64 { return max(fullCost, c.rate*burst.Seconds()) }

func (c *controller) refill(now time.Duration) {
	c.tokens, c.filled = min(c.tokens+c.rate*(now-c.filled).Seconds(), c.mostTokens()), now
}

// repeat reports whether the link has room to spare for a repeat, and takes it.
func (c *controller) repeat(cost int, now time.Duration) bool {
	if c.rate > 0 {
		if c.refill(now); c.delays.raised() || c.tokens < c.mostTokens()/2+float64(min(cost, fullCost/2)) {
			return false
		}
		c.tokens -= float64(repeatPrice * cost)
	}
	c.repeated = now
	return true
}

func (c *controller) maySend(now time.Duration) bool {
	c.refill(now)
	c.blocked = c.opens() > now
	c.limited = c.limited || c.blocked
	return !c.blocked
}

// opens returns when the next segment may leave, if no acknowledgement comes first.
func (c *controller) opens() time.Duration {
	switch {
	case c.flight >= c.window || c.delays.holds(c.flight):
		return Never
	case c.rate > 0 && c.tokens < 0:
		return c.filled + time.Millisecond + time.Duration(-c.tokens/c.rate*float64(time.Second))
	}
	return 0
}

func (c *controller) mayRepeat(now time.Duration) bool {
	return now >= c.repeatsFrom && !c.blocked && c.delays.state == undelayed
}

func (c *controller) sent(cost int, now time.Duration) {
	if c.flight == 0 && !c.limited && now-c.heard > outageSilence/2 {
		c.restart()
	}
	if c.delays.resume(now) {
		c.tokens = min(c.tokens, 0)
	}
	c.flight += cost
	if c.rate > 0 {
		c.tokens -= float64(cost)
	}
}

// sampled takes the round trip of a copy that left at the time sent.
func (c *controller) sampled(sample, sent time.Duration, rtt *roundTrip) {
	c.least = min(c.least, sample)
	done, ours := c.delays.measure(sample, sent, rtt)
	if !done {
		return
	}
	if !ours {
		c.rate, c.repeatsFrom = c.delays.rateBefore, 0
	}
	c.resize(rtt)
	c.restart()
}

// countLoss counts a segment, unless it was sent at a rate that has been given up since.
func (c *controller) countLoss(sent time.Duration) {
	if sent >= c.slowed {
		c.lost++
	}
}

func (c *controller) delivered(segments, bytes int, rtt *roundTrip, now time.Duration) {
	if c.rate == 0 && c.blocked && !c.doubtful() && c.losses.excess(c.lost, c.segments) <= 0 {
		c.window = min(c.window+bytes, mostWindow)
	}
	c.heard = now
	if c.start == Never {
		c.start = now
		return
	}
	c.segments += segments
	c.bytes += bytes
	if now-c.start >= max(c.delays.floor(rtt), leastRound) && c.segments >= roundSegments && c.least != Never {
		c.judge(rtt, now)
		c.round = round{start: now, least: Never, limited: c.blocked}
	}
}

// doubtful reports whether it is too early to send faster.
func (c *controller) doubtful() bool {
	return c.losses.onTrial || c.losses.score > 0 || c.delays.state != undelayed
}

// judge ends a round.
func (c *controller) judge(rtt *roundTrip, now time.Duration) {
	delivered := throughput{c.bytes, now - c.start}
	width, lossy := c.losses.congested(c.lost, c.segments, delivered, c.start > c.slowed)
	queued := c.delays.congested(c.least, rtt)
	switch {
	case queued && !lossy && !c.limited && c.rate == 0 && (c.flight <= leastWindow || c.least-rtt.base < likelyDelay):
		// A drain would probably stall the game for nothing. If the queue is ours, it goes on growing.
		if now-c.repeated < leastPause/2 {
			c.pauseRepeats(now)
		} else {
			c.delays.accept(c.least, rtt)
			c.losses.tolerance = min(c.losses.tolerance, delayedTolerance)
		}
	case queued:
		before := c.rate
		c.slow(max(delivered.rate(), delivered.plus(c.previous).rate()), now)
		c.delays.drain(int(c.rate*rtt.base.Seconds()), before)
	case lossy:
		c.slow(width, now)
	case c.flooded && now-c.repeated < leastPause:
		c.slow(delivered.plus(c.previous).rate(), now)
	case c.rate == 0:
	case now-c.slowed >= c.calm() && !c.limited:
		c.rate, c.losses = 0, lossJudge{tolerance: max(c.losses.tolerance, firstTolerance)}
	case !c.limited || c.doubtful():
		c.step = firstStep
	default:
		c.rate = min(c.rate*(1+c.step), max(c.rate, 2*delivered.rate()))
		if c.delays.queue < queueTarget/2 && min(delivered.rate(), c.previous.rate()) > 1.1*c.width {
			c.step = min(2*c.step, 1)
		}
	}
	c.resize(rtt)
	c.previous = delivered
}

// calm is longer while the delay is raised, since that may be a queue that never empties.
func (c *controller) calm() time.Duration {
	if c.delays.raised() {
		return 4 * calm
	}
	return calm
}

// resize leaves the pace to the rate. The window only stops a sender whose link has gone.
func (c *controller) resize(rtt *roundTrip) {
	if c.rate == 0 {
		c.window = max(c.window, firstWindow)
	} else {
		c.window = min(int(2*c.rate*(c.delays.floor(rtt)+ackDelay).Seconds())+leastWindow, mostWindow)
	}
}

func (c *controller) slow(width float64, now time.Duration) {
	c.pauseRepeats(now)
	if c.rate == 0 {
		c.tokens, c.filled = 0, now
	} else {
		width = min(width, c.rate)
	}
	c.rate, c.step = max(backOff*width, leastRate), firstStep
	c.width, c.slowed = width, now
}

func (c *controller) pauseRepeats(now time.Duration) {
	if now >= c.repeatsFrom {
		if now-c.repeated < leastPause && now-c.repeatsFrom < calm {
			c.pause = min(max(2*c.pause, leastPause), mostPause)
		} else {
			c.pause = leastPause
		}
	}
	c.repeatsFrom = now + c.pause
}
