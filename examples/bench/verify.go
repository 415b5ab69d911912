package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/kagami/kagami/examples/internal/workload"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

// isReleased says which of the real clients speak the released profile: every other one.
func isReleased(player int) bool { return player%200 == 100 }

const (
	// exactWithin is the first band, less what two movers close in the eight ticks between reviews.
	exactWithin = 20 - 8*2*workload.Stride*1.1
	// maxDrawnError is how far a slow object may be drawn from its true position at the 99th
	// percentile, as a share of its distance.
	maxDrawnError = 0.03
	// maxDrawnStep is the longest step that a drawing may take in a tick, in strides. An object that
	// has turned round takes three to make up for it.
	maxDrawnStep = 3.5
)

func (st *stage) checkClients() error {
	if st.verify && st.rates {
		st.drawing.remember(st.server)
	}
	for player, client := range st.clients {
		if err := st.check(client, st.world.Avatars[player], st.rates && !isReleased(player)); err != nil {
			return fmt.Errorf("player %d in tick %d: %w", player, st.server.TickNumber()-1, err)
		}
	}
	return nil
}

// check compares what a client holds with brute force. If it is rated, far transforms are judged
// by where they are drawn.
func (st *stage) check(client *netclient.Client, viewer *workload.Entity, rated bool) error {
	surplus := 0
	for range netclient.Objects[identity.Object](client) {
		surplus++
	}
	for truth := range netserver.Objects[*workload.Entity](st.server) {
		if truth != viewer && !st.strategy.sees(st.spec, viewer, truth) {
			continue
		}
		held, ok := identity.RefTo(truth).Get(client)
		if !ok {
			return fmt.Errorf("the client lacks %v", truth)
		}
		distance := truth.Position().Sub(viewer.Position()).Len()
		if err := workload.Compare(held, truth, !rated || distance <= exactWithin); err != nil {
			return err
		}
		if surplus--; rated {
			st.drawing.observe(client, held, distance)
		}
	}
	if surplus != 0 {
		return fmt.Errorf("the client holds %d objects that it should not see", surplus)
	}
	return nil
}

// A drawing gathers how the rated clients draw the objects that move.
type drawing struct {
	truth       [8]map[identity.NetID]identity.Vec3 // after each of the latest ticks
	drawn, last map[*workload.Entity]identity.Vec3  // in this tick, and in the one before
	errors      []float64                           // of those beyond the first band, over their distances
	longestStep float64
}

func (d *drawing) remember(server *netserver.Server) {
	at := map[identity.NetID]identity.Vec3{}
	for e := range netserver.Objects[*workload.Entity](server) {
		at[e.NetID()] = e.Position()
	}
	d.truth[(server.TickNumber()-1)%uint64(len(d.truth))] = at
	d.drawn, d.last = map[*workload.Entity]identity.Vec3{}, d.drawn
}

func (d *drawing) observe(client *netclient.Client, held *workload.Entity, distance float64) {
	drawn, _ := client.Interpolated(held)
	if last, ok := d.last[held]; ok {
		d.longestStep = max(d.longestStep, drawn.Sub(last).Len())
	}
	d.drawn[held] = drawn
	tick, fraction := math.Modf(float64(client.ServerTime()-client.InterpolationDelay()) / float64(tickLength))
	from, existed := d.truth[int(tick)%len(d.truth)][held.NetID()]
	to, exists := d.truth[int(tick+1)%len(d.truth)][held.NetID()]
	if existed && exists && from != to && distance > bands[0].Beyond {
		d.errors = append(d.errors, drawn.Sub(from.Add(to.Sub(from).Scale(fraction))).Len()/distance)
	}
}

// judge returns the error at the 99th percentile, and fails if the drawing was too far off or jumped.
func (d *drawing) judge() (p99 float64, err error) {
	if len(d.errors) == 0 {
		return 0, nil
	}
	slices.Sort(d.errors)
	switch p99 = d.errors[len(d.errors)*99/100]; {
	case p99 > maxDrawnError:
		err = fmt.Errorf("far objects are drawn off by %.1f%% of their distance at the 99th percentile", 100*p99)
	case d.longestStep > maxDrawnStep*workload.Stride:
		err = fmt.Errorf("an object is drawn with a jump of %.2f units", d.longestStep)
	}
	return p99, err
}
