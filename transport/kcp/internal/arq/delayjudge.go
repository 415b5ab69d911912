package arq

import "time"

const (
	// queueTarget is the delay, over the link's own and its jitter, that means congestion.
	queueTarget = 70 * time.Millisecond
	// likelyDelay is how much a phone's round trip often rises by itself.
	likelyDelay = 250 * time.Millisecond
	// trialSamples is how many round trips measure the link's own delay.
	trialSamples = 3
)

type delayState uint8

const (
	undelayed delayState = iota
	suspected            // the latest round met a queue
	draining             // nothing is sent until the queue should be gone
	measuring            // what is left of the delay
)

// A delayJudge tells a queue of the sender's making from a delay that slowing down would not
// cure: a longer route, a radio's jitter, others' traffic, or a segment's own time on a narrow link.
// What is left once the sender has let its queue drain is the link's own.
type delayJudge struct {
	state   delayState
	ambient time.Duration // the link's own delay, over the base round trip
	queue   time.Duration // over that, in the latest round

	drainTo    int     // bytes in flight
	rateBefore float64 // to go back to if the delay stays
	resumed    time.Duration
	samples    int
	least      time.Duration
}

// floor returns the round trip with no queue.
func (j *delayJudge) floor(rtt *roundTrip) time.Duration { return rtt.base + j.ambient }

// raised reports whether the round trip is well above the least ever seen, whoever is the cause.
func (j *delayJudge) raised() bool { return j.ambient+j.queue > queueTarget }

// healthy returns how long an acknowledgement may take on a link that keeps up.
func (j *delayJudge) healthy(rtt *roundTrip) time.Duration {
	if !rtt.known {
		return firstTimeout
	}
	return j.floor(rtt) + min(j.queue, queueTarget) + ackDelay + 10*time.Millisecond + min(4*rtt.jitter, 2*queueTarget)
}

// congested takes a round's least round trip. It goes on saying so until accept, drain or a better round.
func (j *delayJudge) congested(least time.Duration, rtt *roundTrip) bool {
	if j.state > suspected {
		return false
	}
	if j.queue = least - j.floor(rtt); j.queue < 0 {
		j.ambient, j.queue = max(0, j.ambient+j.queue/16), 0
	}
	switch {
	case j.queue <= queueTarget+min(3*rtt.jitter, 2*queueTarget):
		j.state = undelayed
	case j.state == undelayed:
		j.state = suspected
	default:
		return true
	}
	return false
}

// accept takes a round trip for the link's own.
func (j *delayJudge) accept(least time.Duration, rtt *roundTrip) {
	j.state, j.ambient, j.queue = undelayed, max(0, least-rtt.base), 0
}

func (j *delayJudge) drain(flight int, rateBefore float64) {
	j.state, j.drainTo, j.rateBefore = draining, flight, rateBefore
}

func (j *delayJudge) holds(flight int) bool { return j.state == draining && flight > j.drainTo }

// resume is told of each segment sent, and reports whether it is the first after a drain.
func (j *delayJudge) resume(now time.Duration) bool {
	if j.state != draining {
		return false
	}
	j.state, j.resumed, j.samples, j.least = measuring, wholeMillis(now), 0, Never
	return true
}

// measure reports when the link's own delay is known, and whether most of the queue was the sender's.
func (j *delayJudge) measure(sample, sent time.Duration, rtt *roundTrip) (done, ours bool) {
	if j.state != measuring || sent < j.resumed {
		return false, false
	}
	if j.least, j.samples = min(j.least, sample), j.samples+1; j.samples < trialSamples {
		return false, false
	}
	ours = j.least-j.floor(rtt) < j.queue/2
	j.accept(j.least, rtt)
	return true, ours
}
