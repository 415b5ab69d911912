package floor

import "math"

// A spec is one of the six worlds.
type spec struct {
	players, others int
	side            float64
	moveEvery       int
	spawnsPerTick   int
	weave           bool // every mover steers in every tick
}

var specs = map[string]spec{
	"field":   {1000, 9000, 1000, 2, 0, false},
	"field10": {10000, 90000, 3162, 2, 0, false},
	"town":    {1000, 0, 100, 1, 0, false},
	"idle":    {1000, 99000, 3162, 100, 0, false},
	"weave":   {1000, 9000, 1000, 2, 0, true},
	"churn":   {1000, 9000, 1000, 2, 100, false},
}

const (
	tickRate = 30
	stride   = 5.0 / tickRate
	lifetime = 30 // ticks that a churn object lives
)

type splitmix uint64

func (s *splitmix) rnd() float64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return float64((z^z>>31)>>11) / (1 << 53)
}

// A body is an object as the game sees it.
type body struct {
	i                     int
	x, z, heading, dx, dz float64
	health                int32
}

func (b *body) turn(heading float64) {
	b.heading, b.dx, b.dz = heading, math.Cos(heading)*stride, math.Sin(heading)*stride
}

// A world plays a spec and reports every change to a server.
type world struct {
	spec
	rng     splitmix
	next    int
	movers  []body // in order of i
	lasting int    // movers[:lasting] are never destroyed
	server  *server
}

func newWorld(sp spec, s *server) *world {
	w := &world{spec: sp, rng: 1, server: s}
	for i := range sp.players + sp.others {
		if b := w.spawn(); i < sp.players || i%sp.moveEvery == 0 {
			w.movers = append(w.movers, b)
		}
	}
	w.lasting = len(w.movers)
	return w
}

func (w *world) spawn() body {
	b := body{i: w.next, x: w.rng.rnd() * w.side, z: w.rng.rnd() * w.side, health: 100}
	b.turn(w.rng.rnd() * 2 * math.Pi)
	w.next++
	w.server.spawn(&b)
	return b
}

func (w *world) step(tick int) {
	for k := range w.movers {
		b := &w.movers[k]
		if w.weave {
			b.turn(b.heading + (w.rng.rnd()-.5)*.4)
		} else if (b.i+tick)%90 == 0 {
			b.turn(w.rng.rnd() * 2 * math.Pi)
		}
		b.x += b.dx
		b.z += b.dz
		if b.x < 0 || b.x > w.side || b.z < 0 || b.z > w.side {
			b.x, b.z = min(max(b.x, 0), w.side), min(max(b.z, 0), w.side)
			b.turn(b.heading + math.Pi)
		}
		if (b.i+tick)%100 == 0 {
			b.health = (b.health + 99) % 100
		}
		w.server.set(b)
	}
	if tick >= lifetime {
		old := w.movers[w.lasting : w.lasting+w.spawnsPerTick]
		for k := range old {
			w.server.destroy(old[k].i)
		}
		w.movers = append(w.movers[:w.lasting], w.movers[w.lasting+len(old):]...)
	}
	for range w.spawnsPerTick {
		w.movers = append(w.movers, w.spawn())
	}
}
