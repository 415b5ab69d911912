package arq

import "time"

const (
	// firstTimeout stands until there is a sample.
	firstTimeout = 400 * time.Millisecond
	// resendMargin is the least by which the time-out exceeds the round trip. It covers the peer's ackDelay.
	resendMargin = 100 * time.Millisecond
	// outageSilence is the least silence that is taken for an outage.
	outageSilence = 600 * time.Millisecond
)

// roundTrip estimates as RFC 6298 does, and keeps the least.
type roundTrip struct {
	known               bool
	smoothed, deviation time.Duration
	base                time.Duration // with no queue on the way
	// jitter follows the step from one sample to the next, which a growing queue hardly changes.
	jitter, latest time.Duration
}

func (r *roundTrip) add(sample time.Duration) {
	if !r.known {
		*r = roundTrip{known: true, smoothed: sample, base: sample, latest: sample}
	}
	r.deviation += ((sample - r.smoothed).Abs() - r.deviation) / 4
	r.smoothed += (sample - r.smoothed) / 8
	r.jitter += ((sample - r.latest).Abs() - r.jitter) / 16
	r.base, r.latest = min(r.base, sample), sample
}

func (r *roundTrip) timeout() time.Duration {
	if !r.known {
		return firstTimeout
	}
	return r.smoothed + max(resendMargin, ackDelay+4*r.deviation)
}
