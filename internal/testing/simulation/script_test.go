package simulation

import (
	"math"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver"
)

// A script is a whole game, drawn before it is played so that it can be played again.
// A step is the seed of its own dice, so rapid can drop one and leave the others as they were.
type script struct {
	strategy      strategy
	plane         identity.Plane
	quantum       float64
	peers, things int // at the start
	crowd         bool
	bands         []netserver.Band
	restless      bool // most things weave from the start
	plain         bool // without prediction, timelines, transfers and ghosts
	salt          uint64
	ticks         [][]uint64
}

// A variant is a way to play a script that must make no difference to it.
type variant struct {
	workers int
	hosts   bool // the peers that could be hosts are
	metered bool // as while an inspector looks
}

func drawScript(t *rapid.T, strategies *rapid.Generator[strategy]) script {
	s := script{
		strategy: strategies.Draw(t, "strategy"),
		plane:    rapid.SampledFrom([]identity.Plane{identity.XZ, identity.XY}).Draw(t, "plane"),
		quantum:  rapid.SampledFrom([]float64{0.01, 0.25}).Draw(t, "quantum"),
		peers:    rapid.IntRange(2, 5).Draw(t, "peers"),
		things:   4 * rapid.IntRange(0, 5).Draw(t, "things"),
		bands:    rapid.SampledFrom(bandChoices).Draw(t, "bands"),
		salt:     rapid.Uint64().Draw(t, "salt"),
	}
	// Nesting gives long games without a least length, which would hinder shrinking.
	for _, ticks := range rapid.SliceOfN(rapid.SliceOf(rapid.SliceOf(rapid.SliceOf(rapid.Uint64()))), 1, -1).Draw(t, "steps") {
		for _, runs := range ticks {
			var steps []uint64
			for _, run := range runs {
				steps = append(steps, run...)
			}
			s.ticks = append(s.ticks, steps)
		}
	}
	// In a lull things walk on, and the server lets go of what it no longer needs.
	lull := make([][]uint64, rapid.SampledFrom([]int{0, 0, 5, 20}).Draw(t, "lull"))
	s.ticks = slices.Insert(s.ticks, len(s.ticks)/2, lull...)
	return s
}

// crowded starts the game with more objects in one cell, and more changes and observers in a
// tick, than fit one page of the index or two workers' shares. Its ticks are few and busy.
func (s script) crowded() script {
	const ticks, stepsInTick = 6, 12
	s.crowd, s.peers, s.things, s.ticks = true, 104, 20, make([][]uint64, ticks)
	for i := range ticks * stepsInTick {
		s.ticks[i%ticks] = append(s.ticks[i%ticks], uint64(i))
	}
	return s
}

type dice struct{ *rand.Rand }

func newDice(salt, seed uint64) dice { return dice{rand.New(rand.NewPCG(salt, seed))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// pick returns the zero T if there are no options.
func pick[T any](d dice, options ...T) (choice T) {
	if at := d.Float64(); len(options) > 0 {
		choice = options[int(at*float64(len(options)))]
	}
	return choice
}

func (d dice) scene() string { return pick(d, "", "", "", "cave") }

func (d dice) team() identity.Team { return pick[identity.Team](d, identity.NoTeam, 1, 1, -2) }

// reach returns a view range or a visible range, from unset to beyond any grid.
func (d dice) reach() float64 { return pick(d, 0, 0, 2.5, 10, 20, 40, 100, 500, math.Inf(1)) }

// offset returns a vector of at most size on each axis.
func (d dice) offset(size float64) identity.Vec3 {
	return identity.Vec3{X: 2*d.Float64() - 1, Y: 2*d.Float64() - 1, Z: 2*d.Float64() - 1}.Scale(size)
}

// onGround returns the point with those ground coordinates and that height.
func onGround(plane identity.Plane, a, b, up float64) identity.Vec3 {
	if plane == identity.XY {
		return identity.Vec3{X: a, Y: b, Z: up}
	}
	return identity.Vec3{X: a, Y: up, Z: b}
}

// place favours the corners and edges of cells.
func (d dice) place(plane identity.Plane) identity.Vec3 {
	lattice := func() float64 { return 2.5 * float64(d.IntN(13)-6) }
	switch d.IntN(16) {
	case 0:
		return d.offset(pick(d, 60, 400, identity.MaxCoordinate))
	case 1, 2, 3:
		return d.offset(15)
	case 4, 5, 6:
		return onGround(plane, lattice(), lattice(), lattice())
	}
	return onGround(plane, lattice(), lattice(), 0)
}

// rim returns a step that ends exactly on the edge of a range, or a hair to one side of it.
func (d dice) rim(plane identity.Plane) identity.Vec3 {
	way := pick(d, [3]float64{5, 0, 0}, [3]float64{0, 5, 0}, [3]float64{0, 0, 5}, [3]float64{3, -4, 0}, [3]float64{5, 5, 0})
	size := pick(d, sizes...) * pick(d, 1.0, -1) * pick(d, 1, 1, 1+1e-7, 1-1e-7)
	return onGround(plane, way[0], way[1], way[2]).Scale(size / 5)
}

// yawed returns the rotation that a yaw stands for.
func yawed(plane identity.Plane, yaw float64) identity.Quat {
	sin, cos := math.Sincos(yaw / 2)
	axis := onGround(plane, 0, 0, sin)
	return identity.Quat{X: axis.X, Y: axis.Y, Z: axis.Z, W: cos}
}

// turn returns a rotation, and the call that gives it to an object.
func (d dice) turn(plane identity.Plane) (identity.Quat, func(*identity.Identity) error) {
	if d.oneIn(3) {
		v, w := d.offset(1), 2*d.Float64()-1
		q, n := identity.Quat{X: v.X, Y: v.Y, Z: v.Z, W: w}, math.Sqrt(v.Dot(v)+w*w)
		return identity.Quat{X: q.X / n, Y: q.Y / n, Z: q.Z / n, W: w / n}, func(o *identity.Identity) error { return o.SetRotation(q) }
	}
	yaw := pick(d, float64(d.IntN(17)-8)*math.Pi/4, 20*d.Float64()-10)
	return yawed(plane, yaw), func(o *identity.Identity) error { return o.SetYaw(yaw) }
}
