package drawing

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

// inEachMode runs a test for a remote client and a host, with a timeline and without.
func inEachMode(t *testing.T, test func(*game, *player)) {
	for name, timeline := range map[string]bool{"as frames arrive": false, "on a timeline": true} {
		t.Run(name, func(t *testing.T) {
			fixture.RemoteAndHost(t, func(t *testing.T, host bool) {
				play(t, netserver.Config{}, func(g *game) {
					p := g.join(seat{host: host, link: jittery.link, config: netclient.Config{Timeline: timeline}})
					g.run(2 * time.Second)
					test(g, p)
				})
			})
		})
	}
}

func spawnThing(g *game) *thing { return fixture.SpawnAt(g.t, g.Server, new(thing), identity.Vec3{}) }

func TestMarkedFieldsAreDrawnAtTheSameMomentAsTransforms(t *testing.T) {
	inEachMode(t, func(g *game, p *player) {
		turret := func(at float64) identity.Quat { return identity.Quat{X: math.Sin(2 * at), W: math.Cos(2 * at)} }
		o := spawnThing(g)
		o.SetTeam(1)
		p.hero.SetTeam(1)
		g.update = func() {
			at := g.Time().Seconds()
			o.Glow.Set(at)
			o.Fuel.Set(float32(-at))
			o.Scale.Set(identity.Vec3{X: at, Y: 1, Z: -2 * at})
			q := turret(at)
			if g.TickNumber()%2 == 0 { // the same rotation
				q = identity.Quat{X: -q.X, W: -q.W}
			}
			o.Turret.Set(q)
		}
		g.run(time.Second)
		seen := copyOf(p, o)
		p.frame = func() {
			at := p.drawnTime().Seconds()
			require.InDelta(g.t, at, netclient.InterpolatedField(p.Client, seen, &seen.Glow), 1e-6)
			require.InDelta(g.t, -at, netclient.InterpolatedField(p.Client, seen, &seen.Fuel), 1e-5)
			require.Less(g.t, netclient.InterpolatedField(p.Client, seen, &seen.Scale).Sub(identity.Vec3{X: at, Y: 1, Z: -2 * at}).Len(), 1e-6)
			require.Less(g.t, angleBetween(netclient.InterpolatedField(p.Client, seen, &seen.Turret), turret(at)), 1e-5)
		}
		g.run(3 * time.Second)
	})
}

// valuesDuring returns the values that a field is drawn with, once each, when the server runs change.
func valuesDuring[V comparable](p *player, o identity.Object, field *identity.Var[V], change func()) (values []V) {
	p.frame = func() { values = append(values, netclient.InterpolatedField(p.Client, o, field)) }
	p.frame()
	p.game.inTick(change)
	p.game.run(500 * ms)
	p.frame = func() {}
	return slices.Compact(values)
}

func TestAFieldBlendsWithinOneTickAndJumpsWhereThereIsNothingBetween(t *testing.T) {
	inEachMode(t, func(g *game, p *player) {
		o := spawnThing(g)
		o.Fuel.Set(7)
		o.SetTeam(1)
		g.run(time.Second)
		seen, inf := copyOf(p, o), math.Inf(1)
		assert.InDelta(g.t, 2+144.0/30, len(valuesDuring(p, seen, &seen.Glow, func() { o.Glow.Set(1) })), 1)
		assert.Equal(g.t, []float64{1, 2}, valuesDuring(p, seen, &seen.Glow, func() {
			o.Glow.Set(2)
			g.ok(o.Teleport(identity.Vec3{X: 1}))
		}))
		assert.Equal(g.t, []float64{2, inf}, valuesDuring(p, seen, &seen.Glow, func() { o.Glow.Set(inf) }))
		assert.Equal(g.t, []float64{inf, 3}, valuesDuring(p, seen, &seen.Glow, func() { o.Glow.Set(3) }))
		assert.Equal(g.t, []identity.Quat{{}, {W: 1}}, valuesDuring(p, seen, &seen.Turret, func() { o.Turret.Set(identity.Quat{W: 1}) }))
		assert.Equal(g.t, []float32{0, 7}, valuesDuring(p, seen, &seen.Fuel, func() { p.hero.SetTeam(1) }), "a private field is shown")
		assert.Equal(g.t, []float32{7, 0}, valuesDuring(p, seen, &seen.Fuel, func() { p.hero.SetTeam(2) }), "and hidden")
	})
}

func TestAFieldThatTheClientWritesOrLacksIsDrawnAsItIs(t *testing.T) {
	inEachMode(t, func(g *game, p *player) {
		own := copyOf(p, p.hero)
		own.Aim.Set(4)
		assert.InDelta(g.t, 4, netclient.InterpolatedField(p.Client, own, &own.Aim), 0)
		stranger := new(thing)
		stranger.Glow.Set(5)
		assert.InDelta(g.t, 5, netclient.InterpolatedField(p.Client, stranger, &stranger.Glow), 0)

		assert.PanicsWithValue(g.t, "kagami: field Health of a hero is not tagged `sync:\"interpolate\"`", func() { netclient.InterpolatedField(p.Client, own, &own.Health) })
		assert.PanicsWithValue(g.t, "kagami: InterpolatedField was given a hero, and a field that is not one of its synced fields",
			func() { netclient.InterpolatedField(p.Client, own, &stranger.Glow) })
		assert.PanicsWithValue(g.t, "kagami: InterpolatedField was given a nil object or field", func() { netclient.InterpolatedField(p.Client, nil, &own.Aim) })
	})
}

func TestOnlyFloatsVectorsAndRotationsCanBeMarked(t *testing.T) {
	type count struct {
		identity.Identity
		N identity.Var[int32] `sync:"interpolate"`
	}
	type list struct {
		identity.Identity
		Path identity.List[float64] `sync:"interpolate"`
	}
	type whole struct {
		identity.Identity `sync:"interpolate"`
	}
	const want = `only a Var of a float, a Vec3 or a Quat takes the sync option "interpolate"`
	require.ErrorContains(t, identity.Register[count](message.NewSchema(), "count"), want)
	require.ErrorContains(t, identity.Register[list](message.NewSchema(), "list"), want)
	require.ErrorContains(t, identity.Register[whole](message.NewSchema(), "whole"), `an Identity takes only the sync option "client"`)
}
