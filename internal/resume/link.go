package resume

import (
	"errors"
	"time"

	"github.com/kagami/kagami/transport"
)

// Silence is how long a link may be silent before a session that can resume gives it up.
const Silence = 3 * time.Second

// A client has at most InputWindow of reliable payloads on their way, by SizeOf, so that what
// it repeats after an absence fits the server's receive queue. The server reports what it has
// received once a second, and after every ReportEvery.
const (
	InputWindow = 1 << 20
	ReportEvery = 64 << 10
)

// ErrSilent is the cause when a link is given up for its Silence.
var ErrSilent = &transport.CloseError{Reason: transport.ErrTimeout, Text: "the link fell silent"}

// LinkFailed reports whether a link ended by accident, and not by either side's decision.
func LinkFailed(reason error) bool {
	return errors.Is(reason, transport.ErrNetwork) || errors.Is(reason, transport.ErrTimeout)
}

// QualityOf returns a link's own figures or, if it has none, what can be told from outside:
// its queue, and the time since it last gave a packet.
func QualityOf(link transport.Conn, quiet time.Duration) (q transport.Quality, measured bool) {
	if reporter, ok := link.(transport.QualityReporter); ok {
		return reporter.Quality(), true
	}
	return transport.Quality{BacklogBytes: link.Queued(), Silence: max(0, quiet)}, false
}
