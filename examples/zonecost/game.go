package main

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/kagami/kagami/examples/internal/workload"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
)

// The density of the field workload, and its interest.
const (
	areaPerPlayer   = 1000
	othersPerPlayer = 9
	cell            = 50
)

// A walker is an entity of the field workload that carries its own state, so that any zone can move it.
type walker struct {
	identity.Identity
	Health identity.Var[int32]
	Name   identity.Var[string]
	Moves  identity.Var[bool] `sync:"save"`
}

func newSchema() *message.Schema {
	schema := message.NewSchema()
	if err := identity.Register[walker](schema, "walker"); err != nil {
		panic(err)
	}
	return schema
}

func serverConfig() netserver.Config { return netserver.Config{Interest: interest.SpatialHash(cell)} }

// A game plays field on one square of a world, which may have more squares.
type game struct {
	server      *netserver.Server
	corner      identity.Vec3
	side, world float64
	movers      []*walker
	at          map[*walker]int
}

func playersIn(side float64) int { return int(side * side / areaPerPlayer) }

func newGame(server *netserver.Server, corner identity.Vec3, side, world float64) *game {
	g := &game{server: server, corner: corner, side: side, world: world, at: map[*walker]int{}}
	server.OnJoin(func(c *netserver.Conn) error { return server.AddPlayerForConnection(c, g.newWalker(true)) })
	netserver.OnSpawn(server, func(w *walker) {
		if w.Moves.Get() {
			g.at[w], g.movers = len(g.movers), append(g.movers, w)
		}
	})
	netserver.OnDespawn(server, func(w *walker) {
		if i, ok := g.at[w]; ok {
			last := g.movers[len(g.movers)-1]
			g.movers[i], g.at[last], g.movers = last, i, g.movers[:len(g.movers)-1]
			delete(g.at, w)
		}
	})
	return g
}

func (g *game) newWalker(moves bool) *walker {
	w := &walker{}
	w.Health.Set(100)
	w.Name.Set(fmt.Sprint("e", rand.IntN(10_000)))
	w.Moves.Set(moves)
	must(w.SetPosition(g.corner.Add(identity.Vec3{X: rand.Float64() * g.side, Z: rand.Float64() * g.side})))
	must(w.SetYaw(rand.Float64() * 2 * math.Pi))
	return w
}

func (g *game) populate() (err error) {
	for i := range othersPerPlayer * playersIn(g.side) {
		err = errors.Join(err, g.server.Spawn(g.newWalker(i%2 == 0)))
	}
	return err
}

func (g *game) update(time.Duration) {
	tick := g.server.TickNumber()
	for _, w := range g.movers {
		heading, phase := w.Yaw(), uint64(w.NetID())+tick
		if phase%90 == 0 {
			heading = rand.Float64() * 2 * math.Pi
		}
		sin, cos := math.Sincos(heading)
		at := w.Position().Add(identity.Vec3{X: cos * workload.Stride, Z: sin * workload.Stride})
		if min(at.X, at.Z) < 0 || max(at.X, at.Z) > g.world {
			at, heading = w.Position(), math.Mod(heading+math.Pi, 2*math.Pi)
		}
		if must(w.SetPosition(at)); heading != w.Yaw() {
			must(w.SetYaw(heading))
		}
		if phase%100 == 0 {
			w.Health.Set((w.Health.Get() + 99) % 100)
		}
	}
}

// must is for setters, which refuse only what is not a number or is far out of range.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
