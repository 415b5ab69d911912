package netserver

import (
	"fmt"
	"time"

	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/transport"
)

const (
	maxBudget = 1 << 30
	// A link that has been silent for silentLink is not behind but out.
	silentLink = 750 * time.Millisecond
	// lagPatience lets a link work off what an outage has left.
	lagPatience = time.Second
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
		c.laggingSince = time.Time{}
		return
	}
	switch limit := s.config.Limits.Lag; {
	case limit == 0:
	case q.Backlog <= limit:
		c.laggingSince = time.Time{}
	case c.laggingSince.IsZero():
		c.laggingSince = now
	case now.Sub(c.laggingSince) >= lagPatience:
		c.fault(fmt.Errorf("%w: the client is %v behind, past %v", transport.ErrTooSlow, q.Backlog.Round(time.Millisecond), limit))
	}
	if s.config.FixedRates {
		q.Backlog = 0
	}
	s.replicator.Throttle(&c.peer, replication.Link{RTT: q.RTT, Backlog: q.Backlog, BacklogBytes: q.BacklogBytes})
}
