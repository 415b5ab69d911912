package netclient

import (
	"fmt"
	"math"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// Interpolation holds the settings of [Client.Interpolated]. Its zero value works.
type Interpolation struct{}

func (*Interpolation) settle() error { return nil }

// addKeyframe notes the baseline that the frame being applied has given r.
func (s *session) addKeyframe(r *replica, teleport bool) {
	if len(r.track) == cap(r.track) && len(r.track) > 0 {
		r.track = slices.Delete(r.track, 0, r.track.index(s.clock.oldest(s.tick)))
	}
	if n := len(r.track); n == 0 || r.track[n-1].tick != s.tick {
		r.track = slices.Grow(r.track, 1)[:n+1]
	}
	k := &r.track[len(r.track)-1]
	k.tick, k.motion, k.turn, k.teleport = s.tick, r.entity.Motion, r.entity.Turn, teleport
}

// A track is an object's recent baselines, from which its transform at any recent tick follows.
type track []keyframe

type keyframe struct {
	tick     uint64
	motion   wire.Motion
	turn     wire.Turn
	teleport bool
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
	if r == nil && cast.EntityOf(o) == nil {
		panic(fmt.Sprintf("kagami: Interpolated was given a nil object (%T): check what LocalPlayer or Spawned returned", o))
	}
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
