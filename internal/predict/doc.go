// Package predict is the part of prediction that needs neither a server nor a client: how a
// game's input travels (Codec), when the server runs it (Buffer), and when the client makes the
// next one (Clock). docs/prediction.md gives the rules.
package predict

// Lengths of time, in seconds.
const (
	// maxAheadSeconds is how many inputs a client makes without an acknowledgement.
	maxAheadSeconds = 2
	// maxEarlySeconds is how many may wait on the server, before it skips the oldest.
	maxEarlySeconds = 1
)

// standingTicks returns how many inputs are worth keeping in wait against jitter: 0.1 s.
func standingTicks(rate int) int { return max(1, rate/10) }
