package prediction

import (
	"fmt"
	"math"
	"slices"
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

func TestAnInputAppliesAtOnceAndReachesTheServerLater(t *testing.T) {
	g := newGame(t, netserver.Config{})
	p := g.remote()
	p.input.X = 1
	g.Step(1)
	assert.InDelta(t, stride, p.own().Position().X, 1e-6)
	assert.Zero(t, p.hero.Position())
	g.rest(p)
	assert.InDelta(t, stride, p.hero.Position().X, 1e-6)
}

func TestBothSidesStepOnceATick(t *testing.T) {
	for _, l := range []*linksim.Config{link(0, 0, 0), link(60*ms, 0, 0), link(60*ms, 20*ms, 0), link(400*ms, 50*ms, 0)} {
		g := newGame(t, netserver.Config{})
		p := g.join(servertest.Options{Link: l})
		p.sample = wander(1)
		g.Step(5 * rate)
		samples, irregular := p.samples, 0
		for range 20 * rate {
			before := g.steps
			if g.Step(1); g.steps != before+1 {
				irregular++
			}
		}
		assert.LessOrEqual(t, irregular, 6, l)
		assert.InDelta(t, 20*rate, p.samples-samples, 2, l)
		assert.Equal(t, p.samples, p.steps)
		assert.Zero(t, p.replays)
	}
}

func TestAClientKeepsStepWithAServerThatIsFasterThanTheClock(t *testing.T) {
	g := newGame(t, netserver.Config{})
	p := g.join(servertest.Options{})
	p.input.X = 1
	g.Step(100)
	assert.Greater(t, p.hero.Position().X, 90*stride)
	g.rest(p)
	assert.Empty(t, p.corrections)
}

func TestNothingIsCorrectedUpToFivePercentLoss(t *testing.T) {
	fixture.SkipIfShort(t)
	for _, loss := range []float64{0, 0.01, 0.02, 0.05} {
		for _, config := range []netserver.Config{{}, {TickRate: 60, Workers: 3, ResumeWindow: time.Minute, Quantum: 0.5}} {
			g := newGame(t, config)
			var players []*player
			for seed := range uint64(4) {
				p := g.join(servertest.Options{Link: link(60*ms, 20*ms, loss)})
				p.sample, players = wander(seed), append(players, p)
			}
			g.Step(30 * players[0].TickRate())
			for _, p := range players {
				g.rest(p)
				assert.Empty(t, p.corrections, "loss %v", loss)
				assert.Zero(t, p.replays)
				assert.Greater(t, p.hero.Jumps.Get(), int32(15))
			}
		}
	}
}

func TestAWalkerTakesAtMost600BytesASecondEachWay(t *testing.T) {
	g := newGame(t, netserver.Config{ResumeWindow: time.Minute})
	p := g.join(servertest.Options{Link: link(60*ms, 20*ms, 0.05)})
	measure := func() (up, down float64) {
		before := g.Stats()
		g.Step(60 * rate)
		return float64(g.Stats().BytesReceived-before.BytesReceived) / 60, float64(g.Stats().BytesSent-before.BytesSent) / 60
	}
	up, down := measure()
	t.Logf("at rest: %.0f bytes a second up, %.0f down", up, down)
	p.sample = wander(1)
	up, down = measure()
	t.Logf("steering in every tick: %.0f bytes a second up, %.0f down", up, down)
	assert.LessOrEqual(t, up, 600.0)
	assert.LessOrEqual(t, down, 600.0, "with all else that its frames hold")
}

func TestBothSidesGetAnInputsFloatsRounded(t *testing.T) {
	g := newGame(t, netserver.Config{})
	p := g.remote()
	var server, client float64
	g.after, p.after = func(_ *hero, in input) { server = in.X }, func(_ *hero, in input) { client = in.X }
	p.input.X = 0.1
	g.Step(rate)
	assert.Equal(t, []float64{float64(float32(0.1)), float64(float32(0.1))}, []float64{server, client})
}

func TestAHandlerRunsRightAfterTheStepThatItsCallFollowed(t *testing.T) {
	for _, loss := range []float64{0, 0.05} {
		g := newGame(t, netserver.Config{})
		handled := 0
		netserver.HandleCommand(g.Server, func(_ *netserver.Conn, h *hero, s shot) error {
			handled++
			assert.Equal(t, s.From, h.Position())
			return nil
		})
		p := g.join(servertest.Options{Link: link(60*ms, 20*ms, loss)})
		p.sample = wander(1)
		sent := 0
		shoot := func(h *hero) { sent++; fixture.Must(t, p.Command(h, shot{h.Position()})) }
		p.after = func(h *hero, in input) {
			if in.Jump {
				shoot(h)
			}
		}
		for range 10 * rate {
			g.Step(1)
			shoot(p.own())
		}
		g.rest(p)
		assert.Equal(t, sent, handled)
	}
}

func TestWhatWasSentBeforeCloseIsStillHandled(t *testing.T) {
	g := newGame(t, netserver.Config{})
	var at []identity.Vec3
	netserver.HandleCommand(g.Server, func(_ *netserver.Conn, h *hero, s shot) error {
		at = append(at, h.Position(), s.From)
		return nil
	})
	p := g.join(servertest.Options{Link: link(60*ms, 60*ms, 0)})
	p.input.X = 1
	g.Step(rate)
	fixture.Must(t, p.Command(p.own(), shot{p.own().Position()}))
	p.Close()
	g.Step(rate)
	require.Len(t, at, 2)
	assert.Equal(t, at[1], at[0])
	assert.Zero(t, g.Stats().Connections)
}

func TestAHostSamplesAndTheServerAloneSteps(t *testing.T) {
	g := newGame(t, netserver.Config{})
	var heard []int32
	p := g.join(servertest.Options{Host: true, Setup: func(c *netclient.Client) {
		netclient.OnSpawn(c, func(h *hero) { netclient.OnChange(c, &h.Jumps, func(_, now int32) { heard = append(heard, now) }) })
	}})
	p.input = input{X: 1, Jump: true}
	samples := p.samples
	g.Step(3)
	assert.Equal(t, samples+3, p.samples)
	assert.InDelta(t, 2*stride, p.hero.Position().X, 1e-6, "the third is for the next tick")
	assert.Equal(t, []int32{1, 2}, heard)
	p.hero.Push.Set(identity.Vec3{Z: 9})
	g.rest(p)
	assert.Zero(t, p.steps+p.replays)
	assert.Empty(t, p.corrections)
}

func TestAClientThatDoesNotPredictIsNotStepped(t *testing.T) {
	g := newGame(t, netserver.Config{})
	plain := g.Join()
	g.Step(3 * rate)
	assert.Zero(t, g.steps)

	p := g.remote()
	p.sample = wander(1)
	g.Step(3 * rate)
	g.rest(p)
	seen := servertest.Copy(plain, p.hero)
	assert.InDelta(t, 0, seen.Position().Sub(p.hero.Position()).Len(), 0.02)
	assert.Equal(t, p.hero.Jumps.Get(), seen.Jumps.Get())
}

func TestAServerWithoutTheStepSaysSo(t *testing.T) {
	g := &game{t: t}
	g.World = servertest.New(t, newSchema(t), netserver.Config{Logger: g.log.Logger()})
	fixture.AddPlayers[hero](g.Server)
	assert.Zero(t, g.remote().samples)
	assert.Contains(t, g.log.String(), "the server has no step for it")
}

func TestHooksHearEachChangeOnceAndNoReplay(t *testing.T) {
	g := newGame(t, netserver.Config{})
	var server, client []string
	note := func(list *[]string) func(old, now int32) {
		return func(old, now int32) { *list = append(*list, fmt.Sprint(old, now)) }
	}
	p := g.remote()
	netserver.OnChange(g.Server, &p.hero.Jumps, note(&server))
	netclient.OnChange(p.Client.Client, &p.own().Jumps, note(&client))
	shots := 0
	netserver.Handle(g.Server, func(*netserver.Conn, shot) error { shots++; return nil })
	p.after = func(_ *hero, in input) {
		if in.Jump {
			fixture.Must(t, p.Send(shot{}))
		}
	}

	p.hero.Push.Set(identity.Vec3{X: 9}) // its correction replays the jumps
	p.input.Jump = true
	g.Step(1)
	assert.Equal(t, []string{"0 1"}, client, "at once")
	g.Step(2)
	g.rest(p)
	assert.Positive(t, p.replays)
	assert.Zero(t, g.replays)
	assert.Equal(t, []string{"0 1", "1 2", "2 3"}, client)
	assert.Equal(t, client, server)
	assert.Equal(t, 3, shots)

	p.hero.Jumps.Set(10)
	p.input.Jump = true
	g.Step(1)
	g.rest(p)
	assert.Equal(t, []string{"3 4", "4 11"}, client[3:], "a correction is one change")
}

func TestOnlyTheStepWritesWhatIsPredicted(t *testing.T) {
	g := newGame(t, netserver.Config{})
	p := g.remote()
	assert.PanicsWithValue(t, "kagami: a predicted hero was moved on a client outside its step", func() { _ = p.own().SetPosition(identity.Vec3{X: 1}) })
	assert.Panics(t, func() { p.own().Jumps.Set(1) })
	p.after = func(h *hero, _ input) {
		assert.PanicsWithValue(t, "kagami: field Health of a hero was written on a client: only the object's step may, and only if the field is tagged `sync:\"predicted\"`", func() { h.Health.Set(1) })
		p.after = nil
	}
	g.rest(p)
	assert.Nil(t, p.after)
}

func TestAClientGoesOnAfterAPanicInItsStepOrABadSample(t *testing.T) {
	g := newGame(t, netserver.Config{})
	p := g.remote()
	panics := func() (value any) {
		defer func() { value = recover() }()
		g.Step(2)
		return nil
	}
	p.input.X = math.NaN()
	assert.Contains(t, fmt.Sprint(panics()), "input.X is NaN")
	p.input.X, p.after = 1, func(*hero, input) { panic("boom") }
	assert.Equal(t, "boom", panics())
	p.after = nil
	g.rest(p)
	assert.Positive(t, p.hero.Position().X)
	assert.Empty(t, p.corrections)
}

func TestAPanicInTheServersStepClosesOneConnection(t *testing.T) {
	g := newGame(t, netserver.Config{})
	a, b := g.remote(), g.remote()
	g.after = func(_ *hero, in input) {
		if in.Jump {
			panic("boom")
		}
	}
	a.input.Jump = true
	g.rest(b)
	assert.False(t, a.IsConnected())
	assert.EqualValues(t, 1, g.Stats().Panics)
}

func TestAStepMayReturnItsOwnObjectToAPool(t *testing.T) {
	g := newGame(t, netserver.Config{})
	p := g.remote()
	bomb := new(hero)
	fixture.Must(t, g.Spawn(bomb), g.AssignClientAuthority(bomb, p.Conn))
	g.Step(rate)
	g.after = func(h *hero, _ input) {
		if h == bomb {
			require.NoError(t, g.Unspawn(h))
			*h = hero{}
		}
	}
	g.rest(p)
	assert.False(t, bomb.IsSpawned())
	assert.Zero(t, g.Stats().Panics)
}

func TestAClientPredictsEachOfItsObjectsUpToALimit(t *testing.T) {
	g := newGame(t, netserver.Config{})
	p := g.remote()
	heroes := []*hero{p.hero}
	for range 69 {
		h := new(hero)
		fixture.Must(t, g.Spawn(h), g.AssignClientAuthority(h, p.Conn))
		heroes = append(heroes, h)
	}
	p.sample = wander(1) // another input for each
	g.Step(2 * rate)
	g.rest(p)
	for _, h := range heroes[:64] {
		requireSame(t, h, servertest.Copy(p.Client, h))
	}
	assert.NotEqual(t, heroes[1].Position(), heroes[2].Position())
	assert.Equal(t, 64, slices.IndexFunc(heroes, func(h *hero) bool { return h.Position() == identity.Vec3{} }))
	assert.Contains(t, g.log.String(), "at most 64 objects")
	assert.Empty(t, p.corrections)
}
