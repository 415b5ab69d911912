// Package workload plays the nine deterministic worlds on which the project's speed and
// bandwidth are measured, through the public API. docs/performance.md defines them.
package workload

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
)

// TickRate is the rate at which the worlds are meant to be played.
const TickRate = 30

// Stride is how far a mover goes in a tick.
const Stride = 5.0 / TickRate

const (
	lifetime = 30 // ticks that a churn object lives
	// maxTurn is how far a mover that steers turns in a tick: 360° a second.
	maxTurn = 2 * math.Pi / TickRate
)

// A Motion is how a world's movers move.
type Motion int

// The motions. Each of the others is Straight with one change.
const (
	Straight Motion = iota // on flat ground, with a new heading every 90 ticks
	Weave                  // the heading changes at random in every tick
	Hills                  // the ground rises and falls
	Uneven                 // the time step varies by up to 5%
	Steer                  // a mover turns towards a goal heading, which it holds for 0.2 to 1 s
)

// A Spec describes a world.
type Spec struct {
	Name            string
	Players, Others int
	Side            float64
	MoveEvery       int // of the others, those whose number this divides move
	SpawnsPerTick   int
	Motion          Motion
}

// Specs are the nine worlds.
var Specs = []Spec{
	{"field", 1000, 9000, 1000, 2, 0, Straight},
	{"field10", 10000, 90000, 3162, 2, 0, Straight},
	{"town", 1000, 0, 100, 1, 0, Straight},
	{"idle", 1000, 99000, 3162, 100, 0, Straight},
	{"weave", 1000, 9000, 1000, 2, 0, Weave},
	{"churn", 1000, 9000, 1000, 2, 100, Straight},
	{"hills", 1000, 9000, 1000, 2, 0, Hills},
	{"uneven", 1000, 9000, 1000, 2, 0, Uneven},
	{"steer", 1000, 9000, 1000, 2, 0, Steer},
}

// Named returns one of the nine worlds.
func Named(name string) (Spec, error) {
	i := slices.IndexFunc(Specs, func(s Spec) bool { return s.Name == name })
	if i < 0 {
		return Spec{}, fmt.Errorf("there is no world %q: use field, field10, town, idle, weave, churn, hills, uneven or steer", name)
	}
	return Specs[i], nil
}

// An Entity is a player or any other object of a world.
type Entity struct {
	identity.Identity
	Health identity.Var[int32]
	Name   identity.Var[string]
	Number int // on the server only; players come first
}

// Register adds Entity to a schema.
func Register(schema *message.Schema) error { return identity.Register[Entity](schema, "entity") }

// A World is a Spec being played on a server.
type World struct {
	Spec
	// Avatars are the spawned objects that are meant to be given to connections as their players.
	Avatars []*Entity

	server  *netserver.Server
	random  splitmix
	tick    int
	next    int
	pace    float64 // this tick's stride, as a multiple of the usual one
	goals   []goal  // by number, if the movers steer
	movers  []body  // in order of number
	lasting int     // movers[:lasting] are never destroyed
}

// A body is an object as the game sees it.
type body struct {
	entity                *Entity
	number                int
	x, z, heading, dx, dz float64
}

// A goal is where a mover that steers is turning to.
type goal struct {
	left  float64 // the angle that it has yet to turn
	until int     // the tick in which it picks another
}

type splitmix uint64

func (s *splitmix) next() float64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return float64((z^z>>31)>>11) / (1 << 53)
}

// New spawns a world's objects on a server.
func New(server *netserver.Server, spec Spec) (*World, error) {
	w := &World{Spec: spec, server: server, random: 1, pace: 1}
	for i := range spec.Players + spec.Others {
		b, err := w.spawn()
		if err != nil {
			return nil, err
		}
		if i < spec.Players {
			w.Avatars = append(w.Avatars, b.entity)
		}
		if i < spec.Players || i%spec.MoveEvery == 0 {
			w.movers = append(w.movers, b)
		}
	}
	w.lasting = len(w.movers)
	return w, nil
}

func (w *World) spawn() (body, error) {
	e := &Entity{Number: w.next}
	b := body{entity: e, number: w.next, x: w.random.next() * w.Side, z: w.random.next() * w.Side}
	if w.next++; w.Motion == Steer {
		w.goals = append(w.goals, goal{})
	}
	e.Health.Set(100)
	e.Name.Set("e" + strconv.Itoa(b.number))
	return b, errors.Join(b.turn(w.random.next()*2*math.Pi), e.SetPosition(identity.Vec3{X: b.x, Z: b.z}), w.server.Spawn(e))
}

func (b *body) turn(heading float64) error {
	b.heading, b.dx, b.dz = heading, math.Cos(heading)*Stride, math.Sin(heading)*Stride
	return b.entity.SetYaw(heading)
}

// Step plays the game's part of one tick.
func (w *World) Step() error {
	if w.Motion == Uneven {
		w.pace = 0.95 + w.random.next()*0.1
	}
	for k := range w.movers {
		if err := w.move(&w.movers[k]); err != nil {
			return err
		}
	}
	if w.tick++; w.tick > lifetime {
		for _, b := range w.movers[w.lasting : w.lasting+w.SpawnsPerTick] {
			if err := w.server.Destroy(b.entity); err != nil {
				return err
			}
		}
		w.movers = slices.Delete(w.movers, w.lasting, w.lasting+w.SpawnsPerTick)
	}
	for range w.SpawnsPerTick {
		b, err := w.spawn()
		if err != nil {
			return err
		}
		w.movers = append(w.movers, b)
	}
	return nil
}

func (w *World) move(b *body) (err error) {
	switch {
	case w.Motion == Weave:
		err = b.turn(b.heading + (w.random.next()-.5)*.4)
	case w.Motion == Steer:
		err = w.steer(b)
	case (b.number+w.tick)%90 == 0:
		err = b.turn(w.random.next() * 2 * math.Pi)
	}
	b.x += b.dx * w.pace
	b.z += b.dz * w.pace
	if err == nil && (b.x < 0 || b.x > w.Side || b.z < 0 || b.z > w.Side) {
		b.x, b.z = min(max(b.x, 0), w.Side), min(max(b.z, 0), w.Side)
		err = b.turn(b.heading + math.Pi)
	}
	if err != nil {
		return err
	}
	if health := &b.entity.Health; (b.number+w.tick)%100 == 0 {
		health.Set((health.Get() + 99) % 100)
	}
	at := identity.Vec3{X: b.x, Z: b.z}
	if w.Motion == Hills {
		at.Y = 2 * math.Sin(b.x/10) * math.Cos(b.z/10)
	}
	return b.entity.SetPosition(at)
}

func (w *World) steer(b *body) error {
	g := &w.goals[b.number]
	if w.tick >= g.until {
		g.until = w.tick + int(math.Round((0.2+w.random.next()*0.8)*TickRate))
		g.left += (w.random.next() - .5) * math.Pi
	}
	if g.left == 0 {
		return nil
	}
	angle := min(max(g.left, -maxTurn), maxTurn)
	g.left -= angle
	return b.turn(b.heading + angle)
}

// Compare says how a client's copy differs from the server's entity by more than it may:
// 0.01 units on an axis, half a degree, or at all in the other fields. The transform counts only if asked.
func Compare(held, truth *Entity, transform bool) error {
	off := held.Position().Sub(truth.Position())
	turned := math.Abs(math.Remainder(held.Yaw()-truth.Yaw(), 2*math.Pi))
	if (!transform || max(math.Abs(off.X), math.Abs(off.Y), math.Abs(off.Z)) <= 0.01 && turned <= math.Pi/360) &&
		held.Health.Get() == truth.Health.Get() && held.Name.Get() == truth.Name.Get() {
		return nil
	}
	return fmt.Errorf("the client has %v, the server %v", held, truth)
}

func (e *Entity) String() string {
	return fmt.Sprintf("%q at %v, yaw %v, health %d", e.Name.Get(), e.Position(), e.Yaw(), e.Health.Get())
}

// Teleport puts a player somewhere else, from where it walks on.
func (w *World) Teleport(player *Entity, to identity.Vec3) error {
	b := &w.movers[player.Number]
	b.x, b.z = to.X, to.Z
	return player.Teleport(to)
}
