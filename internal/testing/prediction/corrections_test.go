package prediction

import (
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
)

func TestWhatTheServerDoesIsCorrectedOnce(t *testing.T) {
	for name, c := range map[string]struct {
		do       func(h *hero) error
		cause    netclient.CorrectionCause
		distance float64
	}{
		"a knock-back": {func(h *hero) error { h.Push.Set(identity.Vec3{Z: 15}); return nil }, netclient.ChangedByServer, 0},
		"a shove":      {func(h *hero) error { return h.SetPosition(h.Position().Add(identity.Vec3{Z: 2})) }, netclient.ChangedByServer, 2},
		"a tiny shove": {func(h *hero) error { return h.SetPosition(h.Position().Add(identity.Vec3{Y: 1e-12})) }, netclient.ChangedByServer, 1e-12},
		"a tilt":       {func(h *hero) error { return h.SetRotation(identity.Quat{X: 0.6, W: 0.8}) }, netclient.ChangedByServer, 0},
		"a list":       {func(h *hero) error { h.Recent.Set([]int32{-7}); return nil }, netclient.ChangedByServer, 0},
		"a teleport":   {func(h *hero) error { return h.Teleport(h.Position().Add(identity.Vec3{Y: 50})) }, netclient.Teleported, 50},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGame(t, netserver.Config{})
			p := g.join(servertest.Options{Link: link(60*ms, 20*ms, 0.05)})
			p.sample = wander(1)
			for i := range 10 {
				g.Step(rate + i)
				g.Update = func(time.Duration) { fixture.Must(t, c.do(p.hero)); g.Update = nil }
				g.Step(rate)
				g.rest(p)
				require.Equal(t, []netclient.CorrectionCause{c.cause}, p.causes())
				assert.InDelta(t, c.distance, p.corrections[0].Distance, 1e-9)
				p.hero.Recent.Set(nil)
				g.rest(p)
				p.sample, p.corrections = wander(uint64(i)), nil
			}
		})
	}
}

func TestAChangeReachesTheOwnerInItsOwnTick(t *testing.T) {
	g := newGame(t, netserver.Config{})
	var seen []float64
	p := g.join(servertest.Options{Link: link(0, 0, 0), Setup: func(c *netclient.Client) {
		netclient.HandleRPC(c, func(h *hero, _ shot) { seen = append(seen, h.Position().Y) })
	}})
	for y := range 4 {
		fixture.Must(t, p.hero.SetPosition(identity.Vec3{Y: float64(y + 1)}), g.RPC(p.hero, shot{}))
		g.Step(1)
	}
	assert.Equal(t, []float64{1, 2, 3, 4}, seen, "a handler sees the writes of its tick")
}

func TestAMispredictionIsFoundWithinATenthOfASecond(t *testing.T) {
	g := newGame(t, netserver.Config{})
	p := g.join(servertest.Options{Link: link(0, 0, 0)})
	p.after = func(h *hero, _ input) { h.Jumps.Set(h.Jumps.Get() + 1) }
	g.Step(3 * rate)
	assert.Len(t, p.corrections, 30)
}

func TestAWallThatTheClientDidNotKnowOfIsCorrectedOnce(t *testing.T) {
	for ahead := range 6 {
		g := newGame(t, netserver.Config{})
		p := g.remote()
		netclient.OnSpawn(p.Client.Client, func(w *wall) { p.wallAt = w.Position().X })
		p.input.X = 1
		g.Step(rate + ahead)
		g.wallAt = math.Ceil(p.hero.Position().X*4+0.1) / 4 // so that the client's copy has it exactly
		fixture.SpawnAt(t, g.Server, new(wall), identity.Vec3{X: g.wallAt})
		require.Greater(t, p.own().Position().X, g.wallAt)
		g.Step(2 * rate)
		g.rest(p)
		assert.Equal(t, []netclient.CorrectionCause{netclient.Mispredicted}, p.causes())
		assert.Equal(t, g.wallAt, p.own().Position().X)
	}
}

func TestToleranceHidesSmallDifferencesAndLetsNoneAddUp(t *testing.T) {
	for tolerance, reported := range map[float64]bool{0: true, 1e-7: true, 1e-4: false} {
		g := newGame(t, netserver.Config{})
		p := g.join(servertest.Options{Link: link(60*ms, 0, 0), Config: netclient.Config{PredictionTolerance: tolerance}})
		p.after = func(h *hero, _ input) {
			_ = h.SetPosition(h.Position().Add(identity.Vec3{Y: 1e-6}))
			h.Push.Set(identity.Vec3{X: 1e-6})
		}
		g.Step(20 * rate)
		assert.Equal(t, reported, len(p.corrections) > 0, tolerance)
		assert.Less(t, p.own().Position().Y, 2e-5)

		p.corrections, p.after = nil, nil
		p.hero.Jumps.Set(1)
		g.rest(p)
		assert.Contains(t, p.causes(), netclient.ChangedByServer, "an integer has no tolerance")
	}
	for _, bad := range []float64{-1, math.NaN()} {
		_, err := netclient.New(newSchema(t), netclient.Config{PredictionTolerance: bad})
		assert.ErrorContains(t, err, "PredictionTolerance")
	}
}

func TestATeleportByTheStepIsNoCorrection(t *testing.T) {
	g := newGame(t, netserver.Config{})
	p := g.remote()
	g.after = func(h *hero, in input) {
		if in.Jump {
			_ = h.Teleport(h.Position().Add(identity.Vec3{Y: 10}))
		}
	}
	p.after, p.sample = g.after, wander(1)
	g.Step(10 * rate)
	g.rest(p)
	assert.Positive(t, p.hero.Position().Y)
	assert.Empty(t, p.corrections)
}

func TestAStallUnderTheLimitLosesNothing(t *testing.T) {
	g := newGame(t, netserver.Config{})
	p := g.remote()
	p.sample = wander(1)
	p.CutLink()
	steps, start := g.steps, g.TickNumber()
	g.Step(20)
	assert.Less(t, g.steps-steps, 5, "the server waits")
	p.RestoreLink()
	for range 2 * rate {
		before := g.steps
		g.Step(1)
		assert.LessOrEqual(t, g.steps-before, 2)
	}
	assert.EqualValues(t, g.TickNumber()-start, g.steps-steps, "and makes up for it")
	g.rest(p)
	assert.Empty(t, p.corrections)
}

// lag returns how many ticks an input takes to be run by the server.
func (g *game) lag(p *player) (ticks int) {
	p.sample, p.input = nil, input{}
	g.Step(rate / 2)
	p.input.Jump = true
	for jumps := p.hero.Jumps.Get(); p.hero.Jumps.Get() == jumps && ticks < 100; ticks++ {
		g.Step(1)
	}
	p.input.Jump = false
	return ticks
}

func TestAnOutageIsCorrectedOnceAndLeavesNoLag(t *testing.T) {
	for _, window := range []time.Duration{0, time.Minute} {
		for _, seconds := range []float64{1.3, 2, 4, 12} {
			g := newGame(t, netserver.Config{ResumeWindow: window})
			p := g.remote()
			lag := g.lag(p)
			p.input.X = 1
			g.Step(rate)
			p.CutLink()
			steps, samples, start := g.steps, p.samples, g.TickNumber()
			g.Step(int(seconds * rate))
			assert.LessOrEqual(t, p.samples-samples, 2*rate, "the client stops")
			assert.Greater(t, g.steps-steps, rate/3, "the server goes on without it")
			p.RestoreLink()
			for g.Step(1); p.IsInterrupted(); {
				g.Step(1)
			}
			g.Step(2 * rate)
			assert.InDelta(t, lag, g.lag(p), 2, "after %v s", seconds)
			g.rest(p)
			assert.Equal(t, []netclient.CorrectionCause{netclient.LateInputs}, p.causes(), "after %v s, window %v", seconds, window)
			assert.EqualValues(t, g.TickNumber()-start, g.steps-steps)
			assert.Equal(t, window > 0 && seconds > 10, g.Stats().Resumes > 0 && seconds > 10)
		}
	}
}

func TestLateInputsSetsHowLongAStepWaits(t *testing.T) {
	g := newGame(t, netserver.Config{Limits: netserver.Limits{LateInputs: 200 * ms}})
	p := g.join(servertest.Options{Link: link(0, 0, 0)})
	p.Paused = true
	p.hero.Push.Set(identity.Vec3{X: 9})
	g.Step(1)
	at := p.hero.Position()
	g.Step(6)
	assert.Equal(t, at, p.hero.Position())
	g.Step(1)
	assert.Greater(t, p.hero.Position().X, at.X)
	g.Step(5 * rate)
	samples := p.samples
	p.Paused = false
	g.Step(1)
	assert.LessOrEqual(t, p.samples-samples, 3, "a client that wakes does not make up for the pause")
	g.rest(p)
}

func TestTheClockFollowsAChangeOfLatency(t *testing.T) {
	g := newGame(t, netserver.Config{})
	p := g.remote()
	for _, latency := range []time.Duration{300 * ms, 20 * ms, 150 * ms} {
		p.SetLink(*link(latency, 0, 0))
		p.sample = wander(1)
		g.Step(6 * rate)
		g.rest(p)
		assert.InDelta(t, float64(latency)/float64(tick)+1.5, g.lag(p), 1.5, latency)
	}
	assert.Empty(t, p.corrections)
}

func TestAnObjectChangesHands(t *testing.T) {
	g := newGame(t, netserver.Config{})
	a, b := g.remote(), g.join(servertest.Options{Link: link(20*ms, 30*ms, 0.05)})
	cart := fixture.SpawnAt(t, g.Server, new(hero), identity.Vec3{X: 0.123456})
	a.sample, b.sample = wander(1), wander(2)
	for i, owner := range []*player{a, b, a, a, b, b, a, b} {
		fixture.Must(t, g.RemoveClientAuthority(cart))
		g.Step(i % 3)
		fixture.Must(t, g.AssignClientAuthority(cart, owner.Conn))
		g.Step(1 + 7*i)
	}
	g.rest(a)
	g.rest(b)
	requireSame(t, cart, servertest.Copy(b.Client, cart))
	former := servertest.Copy(a.Client, cart)
	assert.InDelta(t, 0, former.Position().Sub(cart.Position()).Len(), 0.02)
	assert.Equal(t, cart.Jumps.Get(), former.Jumps.Get())
	assert.Empty(t, former.Recent.Get())
	assert.Panics(t, func() { _ = former.SetPosition(identity.Vec3{}) })
	assert.NotContains(t, append(a.causes(), b.causes()...), netclient.Mispredicted)
}

func TestPredictionGoesOnInAnotherScene(t *testing.T) {
	g := newGame(t, netserver.Config{})
	spawned := map[*hero]bool{}
	p := g.join(servertest.Options{Link: link(60*ms, 20*ms, 0.02), Setup: func(c *netclient.Client) {
		netclient.OnSpawn(c, func(h *hero) { spawned[h] = true })
	}})
	p.after = func(h *hero, _ input) { assert.True(t, spawned[h], "no step comes before OnSpawn") }
	for i, change := range []func() error{
		func() error { return g.ChangeScene(p.Conn, "cave") },
		func() error { fixture.Must(t, g.SetClientNotReady(p.Conn)); return g.SetClientReady(p.Conn) },
		func() error {
			p.hero = new(hero)
			return g.ReplacePlayerForConnection(p.Conn, p.hero, netserver.DestroyPlayer)
		},
	} {
		p.sample = wander(uint64(i))
		g.Step(rate)
		fixture.Must(t, change())
		g.Step(rate)
		at := p.hero.Position()
		g.Step(rate)
		assert.NotEqual(t, at, p.hero.Position())
		g.rest(p)
	}
	assert.Len(t, spawned, 4)
	assert.Empty(t, p.corrections)
}

func TestAnObjectThatIsTakenAndGivenBackInOneTickIsNotMispredicted(t *testing.T) {
	g := newGame(t, netserver.Config{})
	p, cart := g.remote(), new(hero)
	fixture.Must(t, g.Spawn(cart), g.AssignClientAuthority(cart, p.Conn))
	p.input.X = 1
	g.Step(rate)
	require.NoError(t, g.RemoveClientAuthority(cart))
	g.after = func(*hero, input) { // the cart has missed this step
		g.after = nil
		require.NoError(t, g.AssignClientAuthority(cart, p.Conn))
	}
	g.rest(p)
	assert.Equal(t, []netclient.CorrectionCause{netclient.ChangedByServer}, p.causes())
}

func TestAnObjectThatIsTakenAndGivenBackInAnOutageIsChangedByTheServer(t *testing.T) {
	g := newGame(t, netserver.Config{ResumeWindow: time.Minute})
	p, cart := g.remote(), new(hero)
	fixture.Must(t, g.Spawn(cart), g.AssignClientAuthority(cart, p.Conn))
	g.Step(rate)
	p.CutLink()
	for i := 0; !p.Conn.IsInterrupted(); i++ {
		require.Less(t, i, 20*rate)
		g.Step(1)
	}
	g.Step(2)
	fixture.Must(t, g.RemoveClientAuthority(cart), cart.SetPosition(identity.Vec3{X: 5}))
	g.Step(2)
	require.NoError(t, g.AssignClientAuthority(cart, p.Conn))
	p.RestoreLink()
	g.rest(p)
	assert.Equal(t, []netclient.CorrectionCause{netclient.ChangedByServer}, p.causes())
}

func TestAStepThatAKickSkipsIsNoMisprediction(t *testing.T) {
	var causes []netclient.CorrectionCause
	for phase := range rate / 10 { // the last frame has an exact state in one of them
		g := newGame(t, netserver.Config{})
		p, second := g.remote(), new(hero)
		fixture.Must(t, g.Spawn(second), g.AssignClientAuthority(second, p.Conn))
		p.input = input{X: 1}
		g.Step(2*rate + phase)
		p.corrections, g.after = nil, func(*hero, input) { p.Conn.Kick(1, "too fast") }
		g.Step(rate)
		causes = append(causes, p.causes()...)
	}
	assert.Equal(t, []netclient.CorrectionCause{netclient.LateInputs}, causes)
}
