package history_test

import (
	"iter"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport/linksim"
)

func found(results iter.Seq[netserver.Rewound]) (objects []identity.Object, distances []float64) {
	for r := range results {
		objects, distances = append(objects, r.Object), append(distances, r.Distance)
	}
	return objects, distances
}

func TestTransformIsTheDrawnOneAndChangesNothing(t *testing.T) {
	g := newGame(t, netserver.Config{})
	o, plain := g.strafe(vec{Z: 10}), fixture.SpawnAt(t, g.Server, &crate{}, vec{Z: 5})
	cl := g.join(60 * ms)
	g.ask(cl, func(past netserver.Past, l look) {
		now := o.Position()
		at, _, ok := past.Transform(o)
		assert.True(t, ok)
		assert.InDelta(t, 0, miss(past, l, o), exact)
		// The update of this tick is still to come.
		assert.InDelta(t, 6*(past.Age()-tick).Seconds(), now.X-at.X, 0.02)
		assert.InDelta(t, 190*ms, past.Age(), float64(tick))
		assert.Len(t, everything(past), 2, "the target and the player")
		assert.Equal(t, now, o.Position())
		for _, lacking := range []identity.Object{plain, &target{}, nil} {
			_, _, ok = past.Transform(lacking)
			assert.False(t, ok)
		}
	})
}

func TestWithinAndAlong(t *testing.T) {
	g := newGame(t, netserver.Config{})
	at := func(x, z float64) identity.Object { return fixture.SpawnAt(t, g.Server, &target{}, vec{X: x, Z: z}) }
	far, near, grazed, wide, behind, around := at(0, 20), at(0, 5), at(0.3, 10), at(0.6, 7), at(0, -2), at(0, -0.25)
	cl := g.join(0)
	g.ask(cl, func(past netserver.Past, _ look) {
		objects, distances := found(past.Along(vec{}, vec{Z: 3}, math.Inf(1), 0.5))
		assert.Equal(t, []identity.Object{around, near, grazed, far}, objects, "not the player, who is at the origin too")
		assert.InDeltaSlice(t, []float64{0, 4.5, 9.6, 19.5}, distances, 1e-9)
		objects, _ = found(past.Along(vec{Z: 1}, vec{Z: 1e-300}, 8.65, 0.5))
		assert.Equal(t, []identity.Object{near, grazed}, objects)
		objects, _ = found(past.Along(vec{Z: -1}, vec{Z: -1}, 100, 0))
		assert.Equal(t, []identity.Object{behind}, objects)

		objects, distances = found(past.Within(vec{Z: 6.5}, 1.5))
		assert.Equal(t, []identity.Object{wide, near}, objects)
		assert.InDeltaSlice(t, []float64{math.Hypot(0.6, 0.5), 1.5}, distances, 1e-9)
		objects, _ = found(past.Within(vec{}, 0))
		assert.Equal(t, []identity.Object{cl.Conn.Player()}, objects)

		nan, inf := math.NaN(), math.Inf(1)
		for i, results := range []iter.Seq[netserver.Rewound]{
			past.Along(vec{}, vec{}, 50, 1), past.Along(vec{}, vec{X: nan, Z: 1}, 50, 1), past.Along(vec{}, vec{Z: inf}, 50, 1),
			past.Along(vec{X: nan}, vec{Z: 1}, 50, 1), past.Along(vec{}, vec{Z: 1}, -1, 1), past.Along(vec{}, vec{Z: 1}, nan, 1),
			past.Along(vec{}, vec{Z: 1}, 50, -1), past.Within(vec{X: inf}, inf), past.Within(vec{}, -1), past.Within(vec{}, nan),
			netserver.Past{}.Within(vec{}, 50),
		} {
			objects, _ = found(results)
			assert.Empty(t, objects, "query %d", i)
		}
	})
}

func TestALoopSkipsWhatItsBodyDespawns(t *testing.T) {
	g := newGame(t, netserver.Config{})
	first, second := fixture.SpawnAt(t, g.Server, &target{}, vec{Z: 2}), fixture.SpawnAt(t, g.Server, &target{}, vec{Z: 4})
	g.ask(g.join(0), func(past netserver.Past, _ look) {
		var hit []identity.Object
		for r := range past.Along(vec{}, vec{Z: 1}, 10, 0.5) {
			hit = append(hit, r.Object)
			fixture.Must(t, g.Unspawn(second), g.Spawn(second))
		}
		assert.Equal(t, []identity.Object{first}, hit)
	})
}

func TestChangesWhileACallIsOnItsWay(t *testing.T) {
	g := newGame(t, netserver.Config{})
	jumper, pooled, hider, lurker := g.strafe(vec{Z: 1}), g.strafe(vec{Z: 2}), g.strafe(vec{Z: 3}), g.strafe(vec{Z: 4})
	lurker.SetVisibility(identity.ForceHidden)
	cl, newborn := g.join(100*ms), &target{}

	require.NoError(t, cl.Send(lookOf(cl.Client)))
	fixture.Must(t, jumper.Teleport(vec{Z: 100}), g.Unspawn(pooled), g.Spawn(pooled), g.Spawn(newborn))
	hider.SetVisibility(identity.ForceHidden)
	lurker.SetVisibility(identity.ForceShown)
	g.await(func(past netserver.Past, l look) {
		assert.True(t, cl.Conn.Sees(lurker) && cl.Conn.Sees(newborn) && !cl.Conn.Sees(hider))
		assert.InDelta(t, 0, miss(past, l, jumper), exact, "it is where it was before its teleport")
		assert.InDelta(t, 0, miss(past, l, hider), exact, "it was in sight then")
		assert.Negative(t, miss(past, l, lurker), "it was hidden then")
		assert.Negative(t, miss(past, l, newborn))
		assert.Negative(t, miss(past, l, pooled), "its new life is not what was shot at")
	})
}

func TestWhatTheSenderMovesIsWhereItPutIt(t *testing.T) {
	g := newGame(t, netserver.Config{})
	pilot, watcher, d := g.join(50*ms), g.join(50*ms), fixture.SpawnAt(t, g.Server, &drone{}, vec{})
	require.NoError(t, g.AssignClientAuthority(d, pilot.Conn))
	g.Step(10)
	own, looks := servertest.Copy(pilot, d), 0
	g.onLook = func(c *netserver.Conn, l look) {
		looks++
		assert.InDelta(t, 0, miss(c.Rewind(), l, d), exact, "connection %d", c.ID())
	}
	for i := range 90 {
		turn := float64(i) / 10
		fixture.Must(t, own.SetPosition(vec{X: 2 * math.Sin(turn), Z: 2 * math.Cos(turn)}), pilot.Send(lookOf(pilot.Client)), watcher.Send(lookOf(watcher.Client)))
		g.Step(1)
	}
	assert.Greater(t, looks, 170)
}

func TestRequestsAndUnreliableCallsRewind(t *testing.T) {
	g := newGame(t, netserver.Config{ResumeWindow: time.Minute})
	netserver.HandleRequest(g.Server, func(c *netserver.Conn, l look, reply func(shot, error)) { g.onLook(c, l); reply(shot{}, nil) })
	o, cl := g.strafe(vec{}), g.join(50*ms)
	for _, send := range []func(look) error{
		func(l look) error { return cl.Send(glance(l)) },
		func(l look) error { return netclient.Request(cl.Client, l, func(shot, error) {}) },
	} {
		l := lookOf(cl.Client)
		cl.SetLink(linksim.Config{Latency: 120 * ms}) // so that the usual lag would be wrong
		require.NoError(t, send(l))
		g.await(func(past netserver.Past, l look) { assert.InDelta(t, 0, miss(past, l, o), exact) })
		cl.SetLink(linksim.Config{Latency: 50 * ms})
		g.Step(90)
	}
	require.NoError(t, cl.Tick(), "both sides count the same payloads")
}

func TestOutsideAHandlerTheUsualLagCounts(t *testing.T) {
	g := newGame(t, netserver.Config{})
	o, cl := g.strafe(vec{}), g.join(60*ms)
	var claimed time.Duration
	g.ask(cl, func(past netserver.Past, _ look) { claimed = past.Age() })
	g.Step(100)
	past := cl.Conn.Rewind()
	assert.InDelta(t, claimed, past.Age(), float64(tick))
	_, _, ok := past.Transform(o)
	assert.True(t, ok)

	g.Step(14)
	assert.Empty(t, everything(past), "it is older than the history")
	past = cl.Conn.Rewind()
	cl.Conn.Kick(0, "")
	g.Step(2)
	assert.Empty(t, everything(past))
}

func TestAcrossAResume(t *testing.T) {
	g := newGame(t, netserver.Config{ResumeWindow: time.Minute})
	o, hider := g.strafe(vec{}), g.strafe(vec{})
	require.NoError(t, g.SetRate(o, netserver.Rate{Every: 8}))
	cl := g.join(30 * ms)
	cl.CutLink()
	require.NoError(t, cl.Send(lookOf(cl.Client)))
	for !cl.Conn.IsInterrupted() {
		g.Step(1)
	}
	hider.SetVisibility(identity.ForceHidden)
	g.Step(60)
	cl.RestoreLink()
	g.await(func(past netserver.Past, _ look) {
		assert.LessOrEqual(t, past.Age(), 400*ms)
		assert.Empty(t, everything(past), "the client was sent nothing of that time")
	})
	g.Step(5)
	for range 10 {
		g.ask(cl, func(past netserver.Past, l look) {
			assert.InDelta(t, 0, miss(past, l, o), exact)
			assert.Negative(t, miss(past, l, hider))
		})
	}
}

func TestMisuse(t *testing.T) {
	world := fixture.NewWorld(t, newSchema(t), netserver.Config{})
	cl := world.Join()
	assert.PanicsWithValue(t, "kagami: Rewind needs a history: call KeepHistory for the types that it is to find", func() { cl.Conn.Rewind() })
	require.ErrorContains(t, netserver.KeepHistory[*target](world.Server), "after a client had connected")
	_, err := netserver.New(newSchema(t), netserver.Config{Limits: netserver.Limits{Rewind: time.Minute}})
	require.ErrorContains(t, err, "Config.Limits.Rewind is 1m0s")
}

func TestAnInterfaceKeepsEveryTypeThatHasIt(t *testing.T) {
	g := newGame(t, netserver.Config{})
	box := fixture.SpawnAt(t, g.Server, &crate{}, vec{X: 3})
	g.Step(5)
	require.NoError(t, netserver.KeepHistory[identity.Object](g.Server))
	g.ask(g.join(0), func(past netserver.Past, _ look) {
		objects, _ := found(past.Within(vec{X: 3}, 1))
		assert.Equal(t, []identity.Object{box}, objects)
	})
}

func TestMemoryStaysBounded(t *testing.T) {
	g := newGame(t, netserver.Config{})
	for range 20 {
		g.strafe(vec{})
	}
	g.join(0)
	pooled := make([]target, 10)
	churn := func(ticks int) {
		for range ticks {
			for i := range pooled {
				_ = g.Unspawn(&pooled[i]) // it is not spawned the first time
				fixture.Must(t, g.Spawn(&pooled[i]))
			}
			g.Step(1)
		}
	}
	churn(100)
	assert.Less(t, fixture.HeapGrowth(func() { churn(1000) }), int64(100<<10))
}
