package netclient

import (
	"math"
	"slices"
	"sort"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// addKeyframe notes the baseline that the frame being applied has given r.
func (s *session) addKeyframe(r *replica, teleport bool) {
	if len(r.track) == cap(r.track) && len(r.track) > 0 {
		r.track = slices.Delete(r.track, 0, r.track.index(s.clock.oldest(s.tick)))
	}
	if n := len(r.track); n == 0 || r.track[n-1].tick != s.tick {
		r.track = slices.Grow(r.track, 1)[:n+1]
	} else {
		teleport = teleport || r.track[n-1].teleport
	}
	e, n := r.entity, len(r.track)
	r.track[n-1] = keyframe{tick: s.tick, motion: e.Motion, turn: e.Turn, level: e.Level, teleport: teleport}
	if n > 1 && !teleport {
		r.track[n-1].easeFrom(&r.track[n-2], &s.world)
	}
}

// A track is an object's recent baselines, from which its transform at any recent tick follows.
type track []keyframe

type keyframe struct {
	tick     uint64
	motion   wire.Motion
	turn     wire.Turn
	level    uint8
	teleport bool

	// At a slow rate the baseline before has strayed, so the drawing joins this one over several
	// ticks: from where it was in the tick before, to exactly this baseline at the tick eased.
	eased uint64
	gap   identity.Vec3
	from  state.Quat
}

// maxCatchUp is the most ticks that the drawing takes to join a faster rate.
const maxCatchUp = 8

// easeFrom makes the drawing carry on without a jump from the keyframe before.
func (k *keyframe) easeFrom(before *keyframe, w *state.World) {
	last := k.tick - 1
	catchUp := min(max(before.eased, last+1<<before.level), last+maxCatchUp)
	if eased := max(last+1<<k.level, catchUp); eased > k.tick {
		was, now, next := before.at(last, w), glide(&k.motion, uint32(k.tick), w.Quantum), glide(&k.motion, uint32(k.tick+1), w.Quantum)
		k.eased, k.gap, k.from = eased, was.position.Sub(now.Sub(next.Sub(now))), was.rotation
	}
}

// at returns the transform to draw at a tick that is not before the keyframe's.
func (k *keyframe) at(tick uint64, w *state.World) transform {
	rotation := state.RotationOf(k.turn)
	t := transform{glide(&k.motion, uint32(tick), w.Quantum), rotation.Quat(w.Plane)}
	if tick < k.eased {
		left := float64(k.eased-tick) / float64(k.eased-k.tick+1)
		t = transform{t.position.Add(k.gap.Scale(left)), slerp(t.rotation, k.from, left)}
	}
	return t
}

// index returns the keyframe that stands at tick, or the first if tick is before them all.
func (t track) index(tick uint64) int {
	return sort.Search(len(t)-1, func(i int) bool { return t[i+1].tick > tick })
}

// teleports reports whether the object teleports after one tick, up to and including another.
func (t track) teleports(after, until uint64) bool {
	for i := t.index(until); i >= 0 && t[i].tick > after; i-- {
		if t[i].teleport && t[i].tick <= until {
			return true
		}
	}
	return false
}

func (t track) at(tick uint64, w *state.World) transform {
	k := &t[t.index(tick)]
	return k.at(max(tick, k.tick), w)
}

// glide is state.PositionAt without the rounding to whole quanta, which would make a slow object judder.
func glide(m *wire.Motion, tick uint32, quantum float64) identity.Vec3 {
	perUnit := 1 / quantum
	axis := func(i int) float64 { return (float64(m.Q[i]) + float64(m.V[i])*float64(tick-m.Since[i])/256) / perUnit }
	return identity.Vec3{X: axis(0), Y: axis(1), Z: axis(2)}
}

type transform struct {
	position identity.Vec3
	rotation state.Quat
}

// towards returns the transform a fraction of the way from a to b.
func (a transform) towards(b transform, fraction float64) transform {
	return transform{a.position.Add(b.position.Sub(a.position).Scale(fraction)), slerp(a.rotation, b.rotation, fraction)}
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
