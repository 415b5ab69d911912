package netserver

import (
	"fmt"
	"math"
	"time"

	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/transport"
)

const (
	maxBudget = 1 << 30
	// A link that has been silent for silentLink is not behind but out.
	silentLink = 750 * time.Millisecond
	// A link may be past Limits.Lag for lagPatience. After an outage, each gain of lagGain renews that.
	lagPatience, lagGain = time.Second, 100 * time.Millisecond
)

// SetBudget bounds the payload bytes a second that c is sent, or with 0 lifts the bound. To keep
// to it, spawns wait and transforms are sent less often, the far and unimportant ones first; see
// [Rate]. Fields, calls and what c owns are never held back, so they can exceed it.
// It does nothing for a client of the first release.
func (c *Conn) SetBudget(bytesPerSecond int) error {
	if err := c.server.checkOpen(c); err != nil {
		return err
	}
	if bytesPerSecond < 0 || bytesPerSecond > maxBudget {
		return fmt.Errorf("kagami: a budget is %d bytes a second, and must be from 0 to %d", bytesPerSecond, maxBudget)
	}
	c.server.replicator.SetBudget(&c.peer, bytesPerSecond)
	return nil
}

// keepPace slows c down or drops it, by the backlog of its link.
func (c *Conn) keepPace(q transport.Quality, now time.Time) {
	s := c.server
	if !c.peer.Current() {
		return
	}
	if q.Silence >= silentLink {
		c.lag = lagWatch{leftOver: math.MaxInt64}
		return
	}
	if limit := s.config.Limits.Lag; limit > 0 && c.lag.exceeds(limit, q.Backlog, now) {
		c.fault(fmt.Errorf("%w: the client is %v behind, past %v", transport.ErrTooSlow, q.Backlog.Round(time.Millisecond), limit))
	}
	if s.config.FixedRates {
		q.Backlog = 0
	}
	s.replicator.Throttle(&c.peer, replication.Link{RTT: q.RTT, Backlog: q.Backlog, BacklogBytes: q.BacklogBytes})
}

// A lagWatch applies Limits.Lag to a link.
type lagWatch struct {
	since    time.Time     // it has been past the limit; zero if it is not
	leftOver time.Duration // the backlog that an outage has left, as of the last gain
}

func (w *lagWatch) exceeds(limit, backlog time.Duration, now time.Time) bool {
	switch {
	case backlog <= limit:
		*w = lagWatch{}
		return false
	case backlog <= w.leftOver-lagGain:
		w.since, w.leftOver = now, backlog
	case w.since.IsZero():
		w.since = now
	}
	return now.Sub(w.since) >= lagPatience
}
