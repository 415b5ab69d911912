package netclient

import (
	"math"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// A track is an object's recent baselines, from which its transform at any recent tick follows.
type track []keyframe

type keyframe struct {
	tick     uint64
	motion   wire.Motion
	turn     wire.Turn
	teleport bool
}

// add appends k, and forgets what no tick from oldest on needs.
func (t *track) add(k keyframe, oldest uint64) {
	if last := len(*t) - 1; last >= 0 && (*t)[last].tick == k.tick {
		*t = (*t)[:last]
	}
	*t = append(slices.Delete(*t, 0, t.index(oldest)), k)
}

// index returns the keyframe that stands at tick, or the first if tick is before them all.
func (t track) index(tick uint64) (i int) {
	for i+1 < len(t) && t[i+1].tick <= tick {
		i++
	}
	return i
}

func (t track) at(tick uint64, w *state.World) (identity.Vec3, state.Quat, *keyframe) {
	k := &t[t.index(tick)]
	rotation := state.RotationOf(k.turn)
	return glide(&k.motion, uint32(max(tick, k.tick)), w.Quantum), rotation.Quat(w.Plane), k
}

// glide is state.PositionAt without the rounding to whole quanta, which would make a slow object judder.
func glide(m *wire.Motion, tick uint32, quantum float64) identity.Vec3 {
	ticks, perUnit := float64(tick-m.Since), 1/quantum
	axis := func(i int) float64 { return (float64(m.Q[i]) + float64(m.V[i])*ticks/256) / perUnit }
	return identity.Vec3{X: axis(0), Y: axis(1), Z: axis(2)}
}

// Interpolated returns where to draw o, as of the last Tick: between two of the server's
// ticks, a little in the past, so that it moves smoothly at any frame rate. The delay adapts
// to the link; see [Client.InterpolationDelay]. A teleport does not slide. An object that the
// client itself moves, or no longer has, is drawn where it is.
//
// Only the transform is delayed: spawns, despawns, fields and calls take effect as they arrive.
func (c *Client) Interpolated(o identity.Object) (identity.Vec3, identity.Quat) {
	r := c.find(o)
	if r == nil || r.owned() && r.bound.local.OwnerMoves {
		return identity.Of(o).Position(), identity.Of(o).Rotation()
	}
	s := c.session
	whole, fraction := math.Modf(max(s.clock.drawn, 0))
	tick := uint64(whole)
	from, fromTurn, _ := r.track.at(tick, &s.world)
	to, toTurn, next := r.track.at(tick+1, &s.world)
	if next.teleport && next.tick == tick+1 {
		fraction = 0
	}
	return from.Add(to.Sub(from).Scale(fraction)), identity.Quat(slerp(fromTurn, toTurn, fraction))
}

// slerp turns from a to b the short way, at a steady rate.
func slerp(a, b state.Quat, t float64) state.Quat {
	dot := a.X*b.X + a.Y*b.Y + a.Z*b.Z + a.W*b.W
	wa, wb := 1-t, t
	if angle := math.Acos(min(math.Abs(dot), 1)); angle > 1e-4 {
		wa, wb = math.Sin(wa*angle), math.Sin(wb*angle)
	}
	wb = math.Copysign(wb, dot)
	q, _ := state.Quat{X: wa*a.X + wb*b.X, Y: wa*a.Y + wb*b.Y, Z: wa*a.Z + wb*b.Z, W: wa*a.W + wb*b.W}.Unit()
	return q
}
