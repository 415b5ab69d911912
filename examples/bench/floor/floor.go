// Package floor plays the benchmark's worlds on a server that can do nothing else: one object
// type, no callbacks, no ownership, no slow clients, and one plain delta for each move. Its
// cost for a tick is the yardstick for a general replication library, not a design to follow.
package floor

import (
	"errors"
	"fmt"
	"time"
)

// Options say what to play.
type Options struct {
	World            string
	Distance         bool // distance interest, not grid
	Warmup, Measured int  // ticks
	// Verify decodes every hundredth player's packets, and checks them by brute force.
	Verify bool
}

// A Result is what a run measured.
type Result struct {
	Tick                 time.Duration
	BytesPerClientPerSec int
	VisiblePairs         int
}

// Run plays one world.
func Run(o Options) (Result, error) {
	sp, ok := specs[o.World]
	if !ok {
		return Result{}, fmt.Errorf("the floor has no world %q", o.World)
	}
	s := newServer(sp, o.Distance)
	w := newWorld(sp, s)
	clients := map[int]client{}
	for p := 0; o.Verify && p < sp.players; p += 100 {
		clients[p] = client{}
	}
	var sent int
	var err error
	send := func(p int, packet []byte) {
		sent += len(packet)
		if o.Verify && p%100 == 0 {
			err = errors.Join(err, clients[p].apply(packet))
		}
	}
	s.flush(send)

	var start time.Time
	for tick := range o.Warmup + o.Measured {
		if tick == o.Warmup {
			sent, start = 0, time.Now()
		}
		w.step(tick)
		s.flush(send)
		for p, c := range clients {
			err = errors.Join(err, c.check(s, p))
		}
	}
	r := Result{Tick: time.Since(start) / time.Duration(o.Measured), BytesPerClientPerSec: sent * tickRate / o.Measured / sp.players}

	for p := range sp.players {
		c, v := client{}, s.objects[p]
		v.was, s.packet = absent, append(s.packet[:0], 0)
		if s.exact {
			s.assembleDistance(&v)
		} else {
			s.assembleGrid(&v)
		}
		err = errors.Join(err, c.apply(s.packet))
		r.VisiblePairs += len(c)
	}
	return r, err
}
