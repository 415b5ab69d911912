package playout

import (
	"math"
	"slices"

	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/track"
)

const (
	// However its owner times a move, it is drawn within the longer of these of its arrival.
	maxDelaySeconds, maxDelayTicks = 0.5, 3
	// Two moves that are further apart than both of these have a rest between them.
	restSeconds, restTicks = 0.15, 2.5

	// Drawing eases towards its delay within these bounds on its speed. It puts up with a little
	// more delay than it needs, so that its speed is exactly 1 on a steady link.
	minSpeed, maxSpeed = 0.5, 1.25
	slowDownTicks      = 8
	speedUpSeconds     = 1
	spareTicks         = 0.25

	// minStepTicks bounds the steps that a path keeps: a shorter one takes in the next.
	minStepTicks = 0.5
	// rounding is a distance that a change of space may add, and is not a move.
	rounding = 1e-6
)

// A Path is the part of one object's way that has yet to be drawn. Its zero value is empty.
type Path struct {
	steps []step  // the first gives only the pose that the second starts from
	left  float64 // how long it is from what is drawn to the end of the last step

	clock *Clock  // of whoever made the last step, or nil for the server
	made  float64 // that step's time on it

	open   bool // the last step ends wherever the object is
	starts bool // the object was at rest, so drawing may wait without slowing down
}

type step struct {
	ticks float64
	to    state.Pose
	age   float64 // how many ticks have been drawn since it was added
}

// Done reports whether the object is drawn where it is.
func (p *Path) Done() bool { return len(p.steps) == 0 }

// Clear makes the object be drawn where it is.
func (p *Path) Clear() { p.steps, p.left, p.open, p.starts = p.steps[:0], 0, false, false }

// Rebase takes the path of an object that has changed its parent to its new space, where it is at actual.
func (p *Path) Rebase(shift, actual state.Pose, plane state.Plane) {
	for i := range p.steps {
		to := &p.steps[i].to
		*to = shift.Compose(*to, plane)
		if i == len(p.steps)-1 && to.Position.Within(actual.Position, rounding) {
			*to = actual
		}
	}
}

// Move precedes an owner's move of an object that is at from.
func (p *Path) Move(from state.Pose, c *Clock, stamp uint16, arrived, tickRate float64) {
	made := c.read(stamp, arrived)
	ticks, rest := made-p.made, 0.0
	switch {
	case c != p.clock:
		ticks, p.starts = 1, p.starts || p.Done()
	case ticks > max(restSeconds*tickRate, restTicks):
		ticks, rest, p.starts = 1, ticks-1, p.starts || p.Done()
	case ticks < 0:
		ticks = 0
	}
	c.note(made-ticks, arrived)
	p.clock, p.made = c, made

	switch last := len(p.steps) - 1; {
	case p.Done():
		p.steps = append(p.steps, step{to: from})
	case rest == 0 && p.open && p.steps[last].ticks < minStepTicks:
		p.steps[last].ticks, p.left = p.steps[last].ticks+ticks, p.left+ticks
		return
	default:
		if p.steps[last].to = from; rest > 0 {
			p.add(rest, from)
		}
	}
	p.add(ticks, from)
	p.open = true
	p.trim(maxDelay(tickRate) + 1)
}

func (p *Path) add(ticks float64, to state.Pose) {
	p.steps, p.left = append(p.steps, step{ticks: ticks, to: to}), p.left+ticks
}

// Interrupt precedes the server's own move of an object that is at from, which is then a step of its own.
func (p *Path) Interrupt(from state.Pose) {
	if p.open {
		p.steps[len(p.steps)-1].to, p.open = from, false
	}
}

func maxDelay(tickRate float64) float64 { return max(maxDelaySeconds*tickRate, maxDelayTicks) }

// Advance returns the pose to draw at tick, for a path that is not done and an object that is at actual.
func (p *Path) Advance(actual state.Pose, tick, tickRate float64, plane state.Plane) state.Pose {
	if p.Interrupt(actual); p.steps[len(p.steps)-1].to != actual {
		p.add(1, actual)
		p.clock = nil
	}
	p.left, p.starts = min(p.leftAt(tick, tickRate), p.age(maxDelay(tickRate))), false
	if p.left <= 0 {
		p.Clear()
		return actual
	}
	ahead := p.trim(maxDelay(tickRate))
	from, next := p.steps[0].to, p.steps[1]
	if ahead >= next.ticks {
		return from
	}
	return between(from, next.to, 1-ahead/next.ticks, plane)
}

// leftAt returns how much of the path is to be left once tick is drawn.
func (p *Path) leftAt(tick, tickRate float64) float64 {
	if p.clock == nil { // the server's own moves need no delay
		return p.left - maxSpeed
	}
	wanted := p.made + p.clock.delay() - tick
	switch excess := p.left - 1 - wanted; {
	case excess < 0 && p.starts:
		return wanted
	case excess < 0:
		return p.left - max(1+excess/slowDownTicks, minSpeed)
	case excess > spareTicks:
		return p.left - min(1+(excess-spareTicks)/max(speedUpSeconds*tickRate, 1), maxSpeed)
	}
	return p.left - 1
}

// age counts a tick, and returns the most that may be left if each step is to end by the age limit.
func (p *Path) age(limit float64) float64 {
	most, after := limit, 0.0
	for i := len(p.steps) - 1; i > 0; i-- {
		s := &p.steps[i]
		s.age++
		most, after = min(most, after+limit-s.age), after+s.ticks
	}
	return most
}

// trim leaves at most limit to be drawn, and drops the steps before that. It returns how long it is
// from what is drawn to the end of the first step that remains.
func (p *Path) trim(limit float64) (ahead float64) {
	p.left = min(p.left, limit)
	i := len(p.steps) - 1
	for ahead = p.left; i > 1 && ahead > p.steps[i].ticks; i-- {
		ahead -= p.steps[i].ticks
	}
	p.steps = slices.Delete(p.steps, 0, i-1)
	return ahead
}

// between returns the pose a fraction of the way from a to b. Two yaws give a yaw, which is shorter to send.
func between(a, b state.Pose, fraction float64, plane state.Plane) state.Pose {
	mix := func(x, y float64) float64 { return x + (y-x)*fraction }
	p, q := a.Position, b.Position
	pose := state.Pose{Position: state.Vec3{X: mix(p.X, q.X), Y: mix(p.Y, q.Y), Z: mix(p.Z, q.Z)}, Rotation: b.Rotation}
	if a.Rotation.Tilted || b.Rotation.Tilted {
		pose.Rotation.Tilted, pose.Rotation.Tilt = true, track.Slerp(a.Rotation.Quat(plane), b.Rotation.Quat(plane), fraction)
	} else {
		pose.Rotation.Yaw -= (1 - fraction) * math.Remainder(b.Rotation.Yaw-a.Rotation.Yaw, 2*math.Pi)
	}
	return pose
}
