package transport

import "time"

// Quality describes a link as one of its ends sees it now. A figure that a transport cannot
// measure is zero.
type Quality struct {
	// RTT is the smoothed round trip, and Jitter its mean deviation.
	RTT, Jitter time.Duration
	// Loss is the fraction of recent datagrams that were lost, from 0 to 1.
	// TCP and WebSocket hide their losses, which show as Jitter.
	Loss float64
	// BacklogBytes is how much was sent that the peer is not yet known to have.
	BacklogBytes int
	// Backlog is how far behind the link is: how long the oldest of those bytes has waited,
	// beyond what a healthy round trip takes. It is zero on a link that keeps up.
	Backlog time.Duration
	// Silence is how long ago anything last came from the peer, keep-alives included.
	// An idle peer sends four of those a second, so 750 ms means an interruption.
	Silence time.Duration
}

// A QualityReporter is a Conn that measures its link. Every transport in this module makes such Conns.
type QualityReporter interface {
	Conn
	// Quality is cheap, and safe for concurrent use.
	Quality() Quality
}
