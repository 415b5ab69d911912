// Package track turns the baselines that a client was sent into the transforms that it draws.
// A server that rewinds runs the same code over the same baselines, and so gets the same result.
package track

import (
	"math"
	"slices"
	"sort"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// A Track is an object's recent baselines, from which its transform at any recent tick follows.
type Track []Keyframe

// A Keyframe is the baseline that a frame has given an object.
type Keyframe struct {
	Tick uint64
	state.Baseline
	Spin     *wire.Motion // stands in for the baseline's rotation, unless it is nil
	Level    uint8
	Teleport bool

	// At a slow rate the baseline before has strayed, so the drawing joins this one over several
	// ticks: from where it was in the tick before, to exactly this baseline at the tick eased.
	easesTurn bool
	eased     uint64
	gap       identity.Vec3
	from      state.Quat
}

// MaxCatchUp is the most ticks that the drawing takes to join a faster rate.
const MaxCatchUp = 8

// Add appends k, in place of a keyframe of the same tick. It may drop those that no tick from
// oldest on needs.
func (t *Track) Add(k Keyframe, oldest uint64, w *state.World) {
	keys := *t
	if len(keys) == cap(keys) && len(keys) > 0 {
		keys = slices.Delete(keys, 0, keys.Index(min(oldest, k.Tick-1)))
	}
	if n := len(keys); n > 0 && keys[n-1].Tick == k.Tick {
		keys, k.Teleport = keys[:n-1], k.Teleport || keys[n-1].Teleport
	}
	keys = append(keys, k)
	if n := len(keys); n > 1 {
		keys[n-1].EaseFrom(&keys[n-2], w)
	}
	*t = keys
}

// Restart says that the last keyframe is in another space than those before, and is not to be joined to them.
func (t Track) Restart() { t[len(t)-1].eased = 0 }

// During returns the keyframes from one tick up to, and not including, another.
func (t Track) During(from, until uint64) Track {
	first := func(tick uint64) int { return sort.Search(len(t), func(i int) bool { return t[i].Tick >= tick }) }
	return t[first(from):first(until)]
}

// EaseFrom makes the drawing carry on without a jump from the keyframe before, unless k is a teleport.
func (k *Keyframe) EaseFrom(before *Keyframe, w *state.World) {
	last := k.Tick - 1
	if (k.Spin == nil) == (before.Spin == nil) && stated(k.Baseline) == stated(before.Baseline) && k.Level == before.Level && !k.Teleport {
		// The baseline is only stated again, or the spin corrected, so the easing goes on.
		k.eased, k.gap = before.eased, before.gap.Scale(before.left(last))
		if k.easesTurn = before.easesTurn && k.Spin == nil; k.easesTurn {
			k.from = before.At(last, w).Rotation
		}
		return
	}
	catchUp := min(max(before.eased, last+1<<before.Level), last+MaxCatchUp)
	k.eased = 0
	if eased := max(last+1<<k.Level, catchUp); eased > k.Tick && !k.Teleport {
		was, now, next := before.At(last, w), glide(&k.Motion, uint32(k.Tick), w.Quantum), glide(&k.Motion, uint32(k.Tick+1), w.Quantum)
		k.eased, k.gap, k.from = eased, was.Position.Sub(now.Sub(next.Sub(now))), was.Rotation
		// A spin comes at the full rate.
		k.easesTurn = k.Spin == nil || before.Spin == nil
	}
}

// stated returns a baseline without what a whole transform leaves out: since when an axis has stood still.
func stated(b state.Baseline) state.Baseline {
	for axis, v := range b.Motion.V {
		if v == 0 {
			b.Motion.Since[axis] = 0
		}
	}
	return b
}

// At returns the transform to draw at a tick that is not before the keyframe's.
func (k *Keyframe) At(tick uint64, w *state.World) Transform {
	rotation := state.RotationOf(k.Turn)
	if k.Spin != nil {
		rotation = state.SpinAt(k.Spin, uint32(tick), w.Plane)
	}
	t := Transform{glide(&k.Motion, uint32(tick), w.Quantum), rotation.Quat(w.Plane)}
	if tick < k.eased {
		left := k.left(tick)
		if t.Position = t.Position.Add(k.gap.Scale(left)); k.easesTurn {
			t.Rotation = Slerp(t.Rotation, k.from, left)
		}
	}
	return t
}

// left returns how much of its easing a keyframe has left at tick.
func (k *Keyframe) left(tick uint64) float64 {
	if tick >= k.eased {
		return 0
	}
	return float64(k.eased-tick) / float64(k.eased-k.Tick+1)
}

// Index returns the keyframe that stands at tick, or the first if tick is before them all.
func (t Track) Index(tick uint64) int {
	return sort.Search(len(t)-1, func(i int) bool { return t[i+1].Tick > tick })
}

// Teleports reports whether the object teleports after one tick, up to and including another.
func (t Track) Teleports(after, until uint64) bool {
	for i := t.Index(until); i >= 0 && t[i].Tick > after; i-- {
		if t[i].Teleport && t[i].Tick <= until {
			return true
		}
	}
	return false
}

// At returns the transform at a tick. Before the first keyframe, the object waits where that puts it.
func (t Track) At(tick uint64, w *state.World) Transform {
	k := &t[t.Index(tick)]
	return k.At(max(tick, k.Tick), w)
}

// Between returns the transform at a moment between two ticks. A teleport does not slide.
func (t Track) Between(moment float64, w *state.World) Transform {
	whole, fraction := math.Modf(moment)
	tick := uint64(whole)
	if t.Teleports(tick, tick+1) {
		fraction = 0
	}
	return t.At(tick, w).Towards(t.At(tick+1, w), fraction)
}

// glide is state.PositionAt without the rounding to whole quanta, which would make a slow object judder.
func glide(m *wire.Motion, tick uint32, quantum float64) identity.Vec3 {
	perUnit := 1 / quantum
	axis := func(i int) float64 { return (float64(m.Q[i]) + float64(m.V[i])*float64(tick-m.Since[i])/256) / perUnit }
	return identity.Vec3{X: axis(0), Y: axis(1), Z: axis(2)}
}
